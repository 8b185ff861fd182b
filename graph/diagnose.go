package graph

import (
	"cmp"
	"context"
	"fmt"
	"maps"

	"sentinel/audit"
	"sentinel/ghpr"
)

// diagnose settles the list of findings, and learns which of them a fix would be wasted on.
func (r *run) diagnose(ctx context.Context, s State) (Output, error) {
	if err := r.prepare(ctx, s); err != nil {
		return Output{}, err
	}
	out := Output{Findings: s.candidates(), Outcomes: map[string]string{}}
	for i := range out.Findings {
		f := &out.Findings[i]
		f.Tier = audit.TierOf(f.Analyst, f.Tier)
		f.Confidence = cmp.Or(f.Confidence, audit.HighConfidence)
	}
	var err error
	if r.History != nil {
		if err := r.History.Record(ctx, r.pin, r.masked(out.Findings), r.planInput(s, out.Findings).Gone); err != nil {
			return out, fmt.Errorf("record the findings: %w", err)
		}
		if out.Withheld, err = r.decided(ctx, out.Findings); err != nil {
			return out, fmt.Errorf("read earlier decisions: %w", err)
		}
	}
	if r.GitHub != nil {
		if err := r.readRoom(ctx, &out); err != nil {
			return out, err
		}
	}
	maps.Copy(out.Outcomes, out.Withheld)
	return out, nil
}

func (r *run) readRoom(ctx context.Context, out *Output) error {
	state, err := r.readGitHub(ctx)
	if err != nil {
		return err
	}
	out.Room = &Room{Waiting: map[string]bool{}}
	rules := ghpr.Input{State: state, Config: r.project.Config, Disclose: r.GitHub.Disclose, Released: r.GitHub.Released}
	for _, f := range out.Findings {
		if rules.Waits(f) {
			out.Room.Waiting[f.ID] = true
		}
		if reason, blocked := state.Blocks(f); blocked {
			out.Outcomes[f.ID] = reason
		}
	}
	out.Room.PRs, out.Room.Bumps = state.Room(r.GitHub.Limits)
	return nil
}
