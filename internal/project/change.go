package project

import (
	"context"
	"path"
	"slices"

	"sentinel/internal/config"
	"sentinel/internal/repo"
)

// NewChange is New for a snapshot that changes a base, which decides what is in scope: nothing
// that the change adds, such as a "generated" header or a vendor's folder, leaves a file out.
func NewChange(ctx context.Context, snapshot, base *repo.Snapshot, settings config.Repo, cacheDir string) (*Project, error) {
	return build(ctx, snapshot, base, settings, cacheDir)
}

// Changed lists the files that differ between two snapshots, deleted ones too.
func Changed(before, after *repo.Snapshot) []string {
	var changed []string
	for _, file := range after.Files() {
		if was, _ := before.Stat(file.Path); was.Hash != file.Hash {
			changed = append(changed, file.Path)
		}
	}
	for _, file := range before.Files() {
		if !existed(after, file.Path) {
			changed = append(changed, file.Path)
		}
	}
	slices.Sort(changed)
	return changed
}

// nearestHeld is the innermost of a folder and its parents that the snapshot has.
func nearestHeld(s *repo.Snapshot, dir string) string {
	for dir != "." && !s.HoldsUnder(dir) {
		dir = path.Dir(dir)
	}
	return dir
}

func existed(s *repo.Snapshot, file string) bool { _, there := s.Stat(file); return there }

// Tooling is the snapshot that ruff's and semgrep's settings are read from.
func (p *Project) Tooling() *repo.Snapshot {
	if p.tooling != nil {
		return p.tooling
	}
	return p.Snapshot
}

// WithTooling returns the project under another snapshot's settings for those tools.
func (p *Project) WithTooling(s *repo.Snapshot) *Project {
	next := *p
	next.tooling = s
	return &next
}
