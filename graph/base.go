package graph

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"sentinel/audit"
	"sentinel/internal/config"
	"sentinel/internal/memo"
	"sentinel/internal/project"
	"sentinel/internal/repo"
)

// ErrReviewsOff ends a review whose base turns reviews off.
var ErrReviewsOff = errors.New("reviews are turned off in " + config.RepoFile)

// openTip takes a snapshot of Job.Since itself, which has the settings. They do not come
// from the merge base, since a change can choose that.
func (r *run) openTip(ctx context.Context) (err error) {
	if r.tip == nil {
		r.tip, err = r.at(ctx, r.Since)
	}
	return err
}

func (r *run) at(ctx context.Context, revision string) (*repo.Snapshot, error) {
	snapshot, err := r.Source.At(ctx, revision)
	if err != nil {
		return nil, fmt.Errorf("--since: %w", err)
	}
	r.closers = append(r.closers, func() { _ = snapshot.Close() })
	return snapshot, nil
}

// settingsFor gives the settings that a snapshot is audited under. A change's own are only checked.
func (r *run) settingsFor(ctx context.Context, snapshot *repo.Snapshot) (config.Repo, error) {
	own, ownErr := r.readConfig(ctx, snapshot)
	if r.Since == "" {
		return own, ownErr
	}
	if err := r.openTip(ctx); err != nil {
		return own, err
	}
	settings, err := r.readConfig(ctx, r.tip)
	if _, broken := errors.AsType[ConfigError](err); broken { // the change that mends them must be able to pass
		settings, err = r.Settings.Defaults, nil
	}
	if r.Reviewer != nil && settings.Review == config.ReviewOff {
		return settings, ErrReviewsOff
	}
	if settings.MinConfidence == audit.Confirmed {
		settings.MinConfidence = audit.HighConfidence // a change can keep its own witness from running
	}
	return settings, cmp.Or(err, ownErr)
}

// buildChange indexes the audited snapshot, and the merge base that it is a change of.
func (r *run) buildChange(ctx context.Context, settings config.Repo) error {
	err := r.openTip(ctx)
	if err == nil {
		r.base, err = r.Source.MergeBase(ctx, r.Since, r.pin)
	}
	base := r.tip
	if err == nil && r.base != r.Since {
		base, err = r.at(ctx, r.base)
	}
	if err != nil {
		return err
	}
	r.changed = project.Changed(base, r.snapshot)
	if r.earlier, err = project.New(ctx, base, settings, r.scratchCache()); err != nil {
		return err
	}
	if r.project, err = project.NewChange(ctx, r.snapshot, base, settings, r.CacheDir); err != nil {
		return err
	}
	r.earlier, r.project = r.earlier.WithTooling(r.tip), r.project.WithTooling(r.tip)
	return nil
}

// scratchCache is the base's, for this run. A cache holds one version of a repository, and two would evict each other.
func (r *run) scratchCache() string {
	if r.CacheDir == "" || os.MkdirAll(filepath.Join(r.CacheDir, "bases"), 0o700) != nil {
		return ""
	}
	memo.Sweep(filepath.Join(r.CacheDir, "bases"), 24*time.Hour)
	dir, err := os.MkdirTemp(filepath.Join(r.CacheDir, "bases"), "base-")
	if err != nil {
		return ""
	}
	r.closers = append(r.closers, func() { _ = os.RemoveAll(dir) })
	memo.Seed(dir, cmp.Or(r.BaseCacheDir, r.CacheDir))
	return dir
}

// focus has a detector that reads one file at a time read only the changed ones.
func (r *run) focus(d project.Detector, p *project.Project) *project.Project {
	if r.earlier == nil || d.Name() == audit.CheckFlow || d.Name() == audit.CheckTests {
		return p
	}
	return p.Focused(r.changed)
}
