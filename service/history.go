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
	return r.lease.Record(ctx, store.Sighting{Branch: pin.Branch, Commit: pin.Commit, Findings: findings,
		MinConfidence: r.index.project.Config.MinConfidence, Gone: gone, Silenced: silenced})
}

// recordOutcomes adds to the history each finding's fix, and why it has or has no PR.
func (r *run) recordOutcomes(ctx context.Context, state graph.State) error {
	if !r.followed() {
		return nil
	}
	report, outcomes, judgements := state.Report(), state.Outcomes(), map[string]store.Judgement{}
	for _, f := range report.Findings {
		o := outcomes[f.ID]
		judgements[f.ID] = store.Judgement{Standing: r.judged(f, o.Kind), PR: o.PR, Written: o.Kind == ghpr.Opened || o.Kind == ghpr.Rebuilt}
	}
	return r.lease.Record(ctx, store.Sighting{Branch: report.Branch, Commit: report.Commit, Findings: report.Findings,
		MinConfidence: report.MinConfidence, Gone: func(audit.Finding) bool { return false },
		Final: true, Changes: report.Changes, Judgements: judgements, Merged: r.merged})
}

// judged keeps of an outcome what the store cannot tell from a finding's PR, its decisions and its repository.
func (r *run) judged(f audit.Finding, kind ghpr.Kind) store.Standing {
	if f.Fix != nil && f.Fix.Suggested {
		return store.Suggested
	}
	switch kind {
	case ghpr.Withheld, ghpr.Refused:
		if f.Fix == nil {
			return store.Dismissed
		}
	case ghpr.AlreadyOpen, ghpr.TakenOver:
		return store.Overlaps // which its own open PR outranks
	case ghpr.OtherPR:
		return store.OtherPR
	case ghpr.NoFix:
		return store.NoFix
	case ghpr.Capped:
		return store.Capped
	case ghpr.NotProven, ghpr.NoDrafts, ghpr.Differs, ghpr.Unwritable:
		return store.Blocked
	case ghpr.Held:
		if r.released[f.ID] || f.Analyst != audit.Security {
			return store.SharesHold
		}
	case ghpr.Unasked:
		if f.Fix.Result == audit.Refused || f.Fix.Result == audit.Regressed && f.Tier != audit.Risky {
			return store.Blocked
		}
	}
	return store.Pending
}
