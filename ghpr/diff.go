package ghpr

import (
	"context"
	"regexp"
	"strconv"
	"sync"

	"github.com/google/go-github/v60/github"
)

// Diff is a pull request's change as GitHub shows it. A comment must lie within one of its hunks.
type Diff struct {
	MergeBase string
	hunks     map[string][]lines // by file, in the head's line numbers
}

// lines is a range of them, with both ends.
type lines struct{ first, last int }

func (l lines) holds(inner lines) bool { return l.first <= inner.first && inner.last <= l.last }

var hunkHeader = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^@@ -[\d,]+ \+(\d+)(?:,(\d+))? @@`) })

// Compare reads the change from a base commit to a head. GitHub gives the hunks of at most 300 files, and none of a large one.
func (r *Repo) Compare(ctx context.Context, base, head string) (Diff, error) {
	comparison, _, err := r.api.Repositories.CompareCommits(ctx, r.owner, r.name, base, head, &github.ListOptions{PerPage: 1})
	if err != nil {
		return Diff{}, explain("compare the pull request with its base", err)
	}
	d := Diff{MergeBase: comparison.GetMergeBaseCommit().GetSHA(), hunks: map[string][]lines{}}
	for _, file := range comparison.Files {
		d.hunks[file.GetFilename()] = hunksOf(file.GetPatch())
	}
	return d, nil
}

func hunksOf(patch string) (hunks []lines) {
	for _, header := range hunkHeader().FindAllStringSubmatch(patch, -1) {
		first, _ := strconv.Atoi(header[1])
		count, err := strconv.Atoi(header[2])
		if err != nil {
			count = 1
		}
		if count > 0 {
			hunks = append(hunks, lines{first, first + count - 1})
		}
	}
	return hunks
}

// shows reports whether the lines are in one hunk.
func (d Diff) shows(file string, l lines) bool {
	for _, hunk := range d.hunks[file] {
		if hunk.holds(l) {
			return true
		}
	}
	return false
}

// nearest is the line of the diff that is closest to one in the file, or 0.
func (d Diff) nearest(file string, line int) (best int) {
	distance := func(to int) int { return max(to-line, line-to) }
	for _, hunk := range d.hunks[file] {
		if near := min(max(line, hunk.first), hunk.last); best == 0 || distance(near) < distance(best) {
			best = near
		}
	}
	return best
}
