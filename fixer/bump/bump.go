// Package bump raises vulnerable pins to the smallest version that clears their
// advisories, with the pins that must move too, in manifests and lock files alike.
//
// It resolves from the published metadata on the operator's indexes and writes
// the files itself. No package manager runs, so no repository code or build
// back end does either, and no index that a repository names is contacted.
package bump

import (
	"context"
	"errors"
	"net/http"
	"slices"

	"sentinel/audit"
	"sentinel/internal/config"
	"sentinel/internal/osv"
	"sentinel/internal/project"
	"sentinel/internal/python/manifest"
	"sentinel/internal/python/simple"
	"sentinel/internal/toolchain"
)

// Bumper proposes dependency bumps.
type Bumper struct {
	tools    *toolchain.Tools
	settings config.Settings
}

// New returns a bumper that uses the indexes that tools does.
func New(tools *toolchain.Tools, settings config.Settings) *Bumper { return &Bumper{tools, settings} }

// Changes proposes one change for each project and package among the findings,
// in their order. Each finding that no change fixes has a reason, by its ID.
func (b *Bumper) Changes(ctx context.Context, p *project.Project, findings []audit.Finding) ([]audit.Change, map[string]string) {
	j := b.newJob(p)
	defer j.client.CloseIdleConnections()
	var changes []audit.Change
	declined := map[string]string{}
	for _, group := range j.group(findings) {
		change, left, err := j.bump(ctx, group)
		for _, f := range group {
			if err != nil {
				declined[f.ID] = err.Error()
			} else if !slices.Contains(change.Findings, f.ID) {
				declined[f.ID] = left
			}
		}
		if err == nil {
			changes = append(changes, change)
		}
	}
	return changes, declined
}

// job is one call of Changes.
type job struct {
	project    *project.Project
	set        *manifest.Set
	offline    bool
	client     *http.Client
	index      *simple.Client
	advisories osv.Client
}

func (b *Bumper) newJob(p *project.Project) job {
	j := job{
		project: p, set: manifest.Read(p.Snapshot, manifest.InUse(p.Files)), offline: b.settings.Offline,
		client: b.tools.Client(), advisories: osv.New(b.settings.Scanners, p.CacheDir),
	}
	j.index = simple.New(j.client, b.tools.Indexes(), p.CacheDir)
	for _, f := range j.set.Files {
		f.Requirements = slices.DeleteFunc(f.Requirements, manifest.Requirement.IsFloor)
	}
	return j
}

// group gathers the findings on one package in one project, or in projects that share a lock file.
func (j job) group(findings []audit.Finding) [][]audit.Finding {
	var groups [][]audit.Finding
	place := map[[2]string]int{}
	for _, f := range findings {
		if f.Facts.Advisory == nil {
			continue
		}
		owner, _ := j.set.ProjectOf(f.File)
		key := [2]string{home(owner), f.Facts.Advisory.Package}
		if _, ok := place[key]; !ok {
			place[key], groups = len(groups), append(groups, nil)
		}
		groups[place[key]] = append(groups[place[key]], f)
	}
	return groups
}

// bump also gives the reason for any finding that the change leaves.
func (j job) bump(ctx context.Context, findings []audit.Finding) (change audit.Change, left string, err error) {
	if j.offline {
		return change, "", errors.New("offline: a bump needs the package index")
	}
	s, err := j.newSolver(ctx, findings[0].File)
	if err != nil {
		return change, "", err
	}
	outcome, err := s.clear(ctx, findings)
	if err != nil {
		return change, "", err
	}
	fixed := slices.DeleteFunc(slices.Clone(findings), func(f audit.Finding) bool { return mentions(outcome.remaining, f) })
	left = outcome.reason()
	if len(fixed) == 0 {
		return change, "", errors.New(left)
	}
	w := writer{solver: s}
	if change.Edits, err = w.edits(ctx); err != nil {
		return change, "", err
	}
	w.describe(ctx, &change, outcome, fixed)
	return change, left, nil
}

func mentions(records []osv.Record, f audit.Finding) bool {
	names := append([]string{f.Facts.Advisory.ID}, f.Facts.Advisory.Aliases...)
	return slices.ContainsFunc(records, func(r osv.Record) bool { return r.Is(names) })
}
