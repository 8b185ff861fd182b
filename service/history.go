package service

import (
	"cmp"
	"context"

	"sentinel/audit"
	"sentinel/ghpr"
	"sentinel/graph"
	"sentinel/internal/repo"
	"sentinel/internal/store"
	"sentinel/internal/track"
)

// followed reports whether the audit reads the branch that the repository's history and index follow.
func (r *run) followed() bool {
	return r.lease.Audit.Branch == "" || r.pin.Branch == cmp.Or(r.repository.Branch, r.repository.DefaultBranch)
}

// Decided implements graph.History.
func (r *run) Decided(ctx context.Context, _ repo.Pin, findings []audit.Finding) (map[string]string, error) {
	return r.lease.Decided(ctx, findings)
}

// Record implements graph.History.
func (r *run) Record(ctx context.Context, pin repo.Pin, findings []audit.Finding, standing func(audit.Finding) track.Standing) error {
	if !r.followed() {
		return nil
	}
	gone := func(f audit.Finding) bool { return standing(f).Gone() }
	silenced := func(f audit.Finding) bool { return standing(f) == track.Silenced }
	return r.lease.Record(ctx, store.Sighting{Branch: pin.Branch, Commit: pin.Commit, Findings: findings, Gone: gone, Silenced: silenced})
}

// recordOutcomes adds to the history each finding's fix, and why it has or has no PR.
func (r *run) recordOutcomes(ctx context.Context, state graph.State) error {
	if !r.followed() {
		return nil
	}
	report := state.Report()
	seen := store.Sighting{Branch: report.Branch, Commit: report.Commit, Findings: report.Findings, Changes: report.Changes,
		Gone: func(audit.Finding) bool { return false }, Final: true}
	for id, kind := range state.Published().Kinds {
		if kind == ghpr.Held {
			seen.Held = append(seen.Held, id)
		}
	}
	return r.lease.Record(ctx, seen)
}
