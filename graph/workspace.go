package graph

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"sentinel/audit"
	"sentinel/internal/agent"
	"sentinel/internal/config"
	"sentinel/internal/llm"
	"sentinel/internal/project"
	"sentinel/internal/repo"
	"sentinel/validate"
)

// workspace holds what no checkpoint does. It is built by the first node that needs it.
type workspace struct {
	snapshot *repo.Snapshot
	pin      repo.Pin
	config   *config.Repo // nil unless ingest has run here
	closers  []func()

	prepared  sync.Once
	unready   error
	project   *project.Project
	detectors map[audit.Analyst][]project.Detector
	search    agent.Finder
	pattern   agent.Finder
	client    *llm.Client // nil on rules alone
	overseer  agent.Overseer

	// These are set with Job.Since.
	tip     *repo.Snapshot   // of that revision
	base    string           // the merge base
	earlier *project.Project // at the merge base
	changed []string

	validator *validate.Validator
}

func (w *workspace) close() {
	for _, closer := range slices.Backward(w.closers) {
		closer()
	}
}

func (r *run) scope(ctx context.Context, s State) (Scoped, error) {
	if err := r.prepare(ctx, s); err != nil {
		return Scoped{}, err
	}
	audit.Emit(ctx, audit.Event{Kind: audit.Progress, Text: fmt.Sprintf("%d files in scope, %d of them Python", len(r.project.Files), len(r.project.Index.Modules()))})
	out := Scoped{MinConfidence: r.project.Config.MinConfidence, LeftOut: r.project.LeftOut(), Since: r.comparison()}
	if len(r.project.Index.Modules()) == 0 {
		out.Checks = append(out.Checks, audit.Check{Name: "python", Status: audit.Skipped, Reason: "there is no Python file in scope"})
	}
	if why := r.whyNoModel(); why != "" {
		out.Checks = append(out.Checks, audit.Check{Name: "model", Status: audit.Skipped, Reason: why})
	}
	return out, nil
}

func (r *run) prepare(ctx context.Context, s State) error {
	r.prepared.Do(func() {
		defer recoverTo(&r.unready)
		r.unready = r.build(ctx, s)
	})
	return r.unready
}

func (r *run) build(ctx context.Context, s State) error {
	settings, err := r.ingestedConfig(ctx, s.Ingested().ConfigAt)
	if err != nil {
		return err
	}
	settings.MinConfidence = cmp.Or(r.MinConfidence, settings.MinConfidence, audit.HighConfidence)
	if r.Since != "" {
		err = r.buildChange(ctx, settings)
	} else {
		r.project, err = project.New(ctx, r.snapshot, settings, r.CacheDir)
	}
	if err != nil {
		return err
	}
	if _, err := r.masker.Learn(ctx, r.snapshot, r.CacheDir); err != nil {
		return err
	}
	r.learnSecrets(s.findings())
	r.chooseDetectors()
	if err := r.connect(s.Usage()); err != nil {
		return err
	}
	if r.Scoped != nil {
		r.search = r.Scoped(ctx, r.project, r.masker)
	}
	return nil
}
