package service

import (
	"context"
	"errors"
	"path/filepath"
	"slices"

	"sentinel/audit"
	"sentinel/graph"
	"sentinel/internal/store"
	"sentinel/internal/toolchain"
)

// graph puts the service behind the graph's interfaces.
func (r *run) graph(ctx context.Context) (g *graph.Graph, err error) {
	if err := r.findRepository(ctx); err != nil {
		return nil, err
	}
	if g, err = r.commonGraph(ctx, true); err != nil {
		return nil, err
	}
	r.index = &indexer{run: r, alive: ctx}
	g.History, g.Scoped, g.Finished = r, r.index.scoped, r.index.finish
	g.GitHub, err = r.gitHub(ctx)
	g.AllFixes = g.GitHub == nil // without PRs, every fix is wanted as a patch
	return g, err
}

// commonGraph is what an audit and a review share.
func (r *run) commonGraph(ctx context.Context, withModel bool) (g *graph.Graph, err error) {
	dir, err := r.copyOf(r.repository.ID)
	if err != nil {
		return nil, err
	}
	g = &graph.Graph{
		Settings: r.Settings, Build: r.Build, Tools: toolchain.New(r.Settings.Tools, r.Settings.Offline),
		Switch: r, Budget: r.lease.Budget(r.caps()), Answers: r.lease, CacheDir: filepath.Join(dir, "cache"),
		Checkpoints: r,
	}
	if g.Only, err = r.checks(); err != nil {
		return nil, err
	}
	if r.Settings.Model != "" && withModel {
		if g.NoModel, err = r.lease.Ration(ctx, r.caps()); err != nil {
			return nil, err
		}
	}
	if r.app != nil {
		g.Secrets = r.app.Credentials.Secrets()
	}
	g.Source, err = r.source(ctx, r.repository, r.lease.Audit)
	return g, err
}

func (s *Service) caps() store.Caps {
	return store.Caps{Audit: s.Settings.MaxCost, Day: s.Settings.MaxDailyCost}
}

// Check is the kill switch for this run. Once it has said no, the whole run stops,
// so that a moment without Redis is not recorded as one failed check.
func (r *run) Check(ctx context.Context) error {
	err := r.Service.Check(ctx)
	if err != nil && !errors.Is(err, errSwitchUnread) {
		err = halt{}
	}
	if err != nil && ctx.Err() == nil {
		r.lease.stop(err)
	}
	return err
}

// Load implements graph.Checkpoints.
func (r *run) Load(ctx context.Context) ([]graph.Checkpoint, error) {
	checkpoints, err := r.checkpoints(ctx, r.lease.Audit.ID)
	r.pin = graph.StateOf(checkpoints).Ingested().Pin
	return checkpoints, err
}

// Save implements graph.Checkpoints.
func (r *run) Save(ctx context.Context, c graph.Checkpoint) error {
	if ingested, ok := c.Output.(*graph.Ingested); ok {
		r.pin = ingested.Pin
		if err := r.lease.Pinned(ctx, r.pin.Commit, r.began); err != nil {
			return err
		}
	}
	// A resumed run may begin at any later node.
	if nodes := audit.Nodes(); r.index != nil && c.Done && (c.Node == audit.NodeSecurity || slices.Index(nodes, c.Node) >= slices.Index(nodes, audit.NodeDiagnose)) {
		r.index.start()
	}
	body, traces, err := c.WithoutTraces()
	if err != nil {
		return err
	}
	return r.lease.SaveCheckpoint(ctx, c.Node, body, traces)
}
