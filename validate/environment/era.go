package environment

import (
	"context"
	"errors"
	"path"
	"regexp"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"

	"sentinel/internal/memo"
	"sentinel/internal/python/manifest"
	"sentinel/internal/repo"
)

const (
	month = 30 * 24 * time.Hour
	// maxDated bounds the packages whose dates are looked up for one project.
	maxDated = 60
	// pytestDay is the earliest day from which pytest is taken, since older releases do not run on the oldest Python.
	pytestDay   = "2021-01-01"
	pytestParts = "pytest pluggy iniconfig py toml"
)

// released gives the month in which a Python 3 came out: each October, since 3.8.
func released(minor int) time.Time {
	return time.Date(2011+minor, time.October, 1, 0, 0, 0, 0, time.UTC)
}

// pythonOf gives the newest Python 3 that libraries had caught up with on a day.
func pythonOf(day string) int {
	then, _ := time.Parse(time.DateOnly, day)
	minor := oldestMinor
	for minor < newestMinor && released(minor+1).Add(6*month).Before(then) {
		minor++
	}
	return minor
}

// Era gives the next day, as 2021-03-04, up to which a project's releases may be taken: that of its commit, and
// then a quarter after the latest date that its files show. It gives "" if neither is well before the plan's.
func (b *Builder) Era(ctx context.Context, snapshot *repo.Snapshot, plan Plan) string {
	if b.Ready != "" {
		return ""
	}
	now, err := time.Parse(time.DateOnly, plan.Before)
	if committed := snapshot.Committed(ctx); err != nil && !committed.IsZero() && time.Since(committed) > month {
		return committed.AddDate(0, 0, 1).Format(time.DateOnly)
	} else if err != nil {
		now = time.Now()
	}
	return b.dated(ctx, snapshot, plan, now.Add(-9*month))
}

// dated gives "" for files that are recent, and where nothing dates them or the indexes date no file.
func (b *Builder) dated(ctx context.Context, snapshot *repo.Snapshot, plan Plan, recent time.Time) string {
	latest := statedDate(snapshot, plan)
	if latest.After(recent) {
		return ""
	}
	named := slices.DeleteFunc(plan.requirements(), func(r manifest.Requirement) bool { return floor(r) == "" })
	named = append(named[:min(len(named), maxDated)], manifest.Requirement{Name: "pytest"})
	entry := memo.In(b.Cache, "builds", "era", lines(named), latest.String())
	if !entry.Load(&latest, memo.Forever) {
		if b.Tools.Offline() {
			return ""
		}
		dates, err := b.uploads(ctx, named)
		if err != nil {
			return ""
		}
		latest = slices.MaxFunc(append(dates, latest), time.Time.Compare)
		entry.Save(latest)
	}
	if latest.IsZero() || latest.After(recent) {
		return ""
	}
	return latest.Add(3 * month).Format(time.DateOnly)
}

// uploads gives the time at which the oldest release that each requirement allows came out, or zero.
func (b *Builder) uploads(ctx context.Context, named []manifest.Requirement) ([]time.Time, error) {
	dates := make([]time.Time, len(named))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(8)
	for i, r := range named {
		group.Go(func() error {
			files, err := b.Tools.Files(ctx, r.Name)
			dated := false
			for _, file := range files {
				at, bad := time.Parse(time.RFC3339, file.Uploaded)
				dated = dated || bad == nil
				if bad == nil && floor(r) != "" && manifest.Compare(file.Version, floor(r)) == 0 && (dates[i].IsZero() || at.Before(dates[i])) {
					dates[i] = at
				}
			}
			if err == nil && r.Name == "pytest" && !dated {
				return errors.New("the index gives no dates")
			}
			return err
		})
	}
	return dates, group.Wait()
}

var lowerBound = regexp.MustCompile(`[=>~]=(\d+(?:\.\d+)*)`)

// floor is the version that a requirement names as its oldest, or "".
func floor(r manifest.Requirement) string {
	if match := lowerBound.FindStringSubmatch(r.Specifier); r.Version == "" && match != nil {
		return match[1]
	}
	return r.Version
}

// statedDate gives the latest date in the project's changelogs and generated migrations, or of a Python that it names.
func statedDate(snapshot *repo.Snapshot, plan Plan) (latest time.Time) {
	note := func(at time.Time) {
		if at.After(latest) && at.Before(time.Now()) {
			latest = at
		}
	}
	history := regexp.MustCompile(`(?i)(^|/)(change(s|log)|history|news|release[-_s]?(notes)?)(\.\w+)?$|/(migrations|versions)/\w+\.py$|^(setup\.py|setup\.cfg|pyproject\.toml)$`)
	date := regexp.MustCompile(`(?m)^(?:#|Create Date|\W*v?\d|\W*Version|\W*Release).{0,50}?\b(20\d\d-\d\d-\d\d)|^\W*(20\d\d-\d\d-\d\d)|Python :: 3\.(\d+)`)
	for _, file := range snapshot.Files() {
		if file.Size > repo.MaxSourceSize || repo.IsTest(file.Path) || !history.MatchString(file.Path) {
			continue
		}
		content, _ := snapshot.Read(file.Path)
		if path.Ext(file.Path) == ".py" && file.Path != "setup.py" {
			content = content[:min(len(content), 400)] // where a migration says when it was made
		}
		for _, match := range date.FindAllStringSubmatch(repo.Text(content), -1) {
			if minor, err := strconv.Atoi(match[3]); err == nil && minor >= oldestMinor {
				note(released(minor))
			} else if at, err := time.Parse(time.DateOnly, match[1]+match[2]); err == nil {
				note(at)
			}
		}
	}
	plan.Before = ""
	for _, minor := range plan.named() {
		if minor > oldestMinor {
			note(released(minor))
		}
	}
	return latest
}
