// Package project is a repository as the detectors, agents, fixers and
// validation see it: a snapshot, its settings, the files in scope and their
// index. It writes only to the cache folder that it is given.
package project

import (
	"context"
	"slices"

	"sentinel/audit"
	"sentinel/internal/config"
	"sentinel/internal/python/index"
	"sentinel/internal/repo"
)

// Project is immutable and safe for concurrent use.
type Project struct {
	Snapshot *repo.Snapshot
	Config   config.Repo
	Files    []string     // those in scope, sorted
	Index    *index.Index // of the Python files among them
	CacheDir string       // this repository's own; empty for no cache

	scope   *scope
	focus   []string
	tooling *repo.Snapshot
}

// Detector is a model-free check. Validation calls it again on an overlay.
type Detector interface {
	Name() audit.CheckName
	// Detect reports at least on the project's Focus. Its text is not yet masked.
	Detect(ctx context.Context, p *Project) audit.Detection
}

// New scopes and indexes a snapshot.
func New(ctx context.Context, snapshot *repo.Snapshot, settings config.Repo, cacheDir string) (*Project, error) {
	return build(ctx, snapshot, snapshot, settings, cacheDir)
}

// build leaves out the files that base, which may be the snapshot itself, gives a reason to.
func build(ctx context.Context, snapshot, base *repo.Snapshot, settings config.Repo, cacheDir string) (*Project, error) {
	s := newScope(snapshot, base, settings.Ignore)
	x, err := index.Build(ctx, snapshot, s.files, cacheDir)
	if err != nil {
		return nil, err
	}
	if unused := x.Unimported(s.generated); len(unused) > 0 {
		s.dropGenerated(unused)
		if x, err = index.Build(ctx, snapshot, s.files, cacheDir); err != nil {
			return nil, err
		}
	}
	return &Project{Snapshot: snapshot, Config: settings, Files: s.files, Index: x, CacheDir: cacheDir, scope: s, focus: s.files}, nil
}

// With returns the project with edits laid over it. Only edited files are parsed again.
func (p *Project) With(ctx context.Context, edits []audit.Edit) (*Project, error) {
	patched, err := p.Snapshot.With(edits)
	if err != nil {
		return nil, err
	}
	next := *p
	if next.Index, err = p.Index.With(ctx, patched); err != nil {
		return nil, err
	}
	next.Snapshot = patched
	return next.Focused(patched.Edited()), nil
}

// Focused returns the project with its focus on those of the files that are in scope.
func (p *Project) Focused(files []string) *Project {
	next := *p
	next.focus = slices.DeleteFunc(slices.Sorted(slices.Values(files)), func(file string) bool { return !p.InScope(file) })
	return &next
}

// Focus lists the files that a detector must report on: Files, or for an overlay the edited ones.
func (p *Project) Focus() []string { return p.focus }

// InScope reports whether a path is one of Files.
func (p *Project) InScope(file string) bool {
	_, found := slices.BinarySearch(p.Files, file)
	return found
}
