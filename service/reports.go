package service

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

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
	state := graph.StateOf(checkpoints)
	r := state.Report()
	for i := range r.Findings {
		r.Findings[i].Confidence = cmp.Or(r.Findings[i].Confidence, audit.HighConfidence)
	}
	if a.State == store.Halted {
		cutShort(r.Checks, state.Interrupted(), a.Reason)
	}
	r.Target, r.CostUSD, r.Complete = a.Repository, a.CostUSD, r.Complete && a.State == store.Done
	return a, r, err
}

// cutShort marks the checks that a halt ended, which did not fail.
func cutShort(checks, interrupted []audit.Check, reason string) {
	for i, c := range checks {
		if c.Status == audit.Failed && slices.ContainsFunc(interrupted, func(o audit.Check) bool { return o.Name == c.Name }) {
			checks[i].Status, checks[i].Reason = audit.Stopped, reason
		}
	}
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

// Patches gives an audit's patches, named as `sentinel audit --patches` names them. They hold the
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
