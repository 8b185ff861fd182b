package service

import (
	"context"
	"encoding/json"
	"fmt"

	"sentinel/audit"
	"sentinel/graph"
	"sentinel/internal/repo"
	"sentinel/internal/report"
	"sentinel/internal/store"
)

// Report gives an audit's record and its report so far.
func (s *Service) Report(ctx context.Context, scope store.Scope, id string) (store.Audit, audit.Report, error) {
	a, err := s.Store.Audit(ctx, scope, id)
	if err != nil {
		return a, audit.Report{}, err
	}
	checkpoints, err := s.checkpoints(ctx, id)
	r := graph.StateOf(checkpoints).Report()
	r.Target, r.CostUSD, r.Complete = a.Repository, a.CostUSD, r.Complete && a.State == store.Done
	return a, r, err
}

func (s *Service) checkpoints(ctx context.Context, id string) ([]graph.Checkpoint, error) {
	bodies, err := s.Store.Checkpoints(ctx, store.Everything(), id)
	checkpoints := make([]graph.Checkpoint, len(bodies))
	for i, body := range bodies {
		if err := json.Unmarshal(body, &checkpoints[i]); err != nil {
			return nil, fmt.Errorf("read a checkpoint of audit %s: %w", id, err)
		}
	}
	return checkpoints, err
}

// Patches gives a patch for each validated change, and last one with them all. They hold the
// repository's raw bytes, so they are made from the audited commit each time and never stored.
func (s *Service) Patches(ctx context.Context, scope store.Scope, id string) ([]report.Patch, error) {
	a, r, err := s.Report(ctx, scope, id)
	if err != nil || len(r.Changes) == 0 {
		return nil, err
	}
	repository, err := s.Store.Repository(ctx, scope, a.RepositoryID)
	if err != nil {
		return nil, err
	}
	source, err := s.source(ctx, repository, a)
	if err != nil {
		return nil, err
	}
	snapshot, _, err := source.Open(ctx, repo.Pin{Commit: r.Commit})
	if err != nil {
		return nil, fmt.Errorf("%w: the audited commit cannot be read (%w): run the audit again", store.ErrConflict, err)
	}
	defer snapshot.Close()
	patches, err := report.Patches(snapshot, r.Changes)
	if err != nil {
		return nil, fmt.Errorf("%w: the files have changed since the audit: run it again", store.ErrConflict)
	}
	return patches, nil
}
