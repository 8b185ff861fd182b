package graph

import (
	"cmp"
	"context"
	"fmt"
	"maps"

	"sentinel/audit"
)

// diagnose settles the list of findings, and learns which of them a fix would be wasted on.
func (r *run) diagnose(ctx context.Context, s State) (Diagnosed, error) {
	if err := r.prepare(ctx, s); err != nil {
		return Diagnosed{}, err
	}
	out := Diagnosed{Findings: s.candidates(), Notes: Notes{Outcomes: map[string]string{}}}
	for i := range out.Findings {
		f := &out.Findings[i]
		f.Tier = audit.TierOf(f.Analyst, f.Tier)
		f.Confidence = cmp.Or(f.Confidence, audit.HighConfidence)
	}
	var withheld map[string]string
	var err error
	if r.History != nil {
		if err := r.History.Record(ctx, r.pin, r.masked(out.Findings), r.look(s, out.Findings).Standing); err != nil {
			return out, fmt.Errorf("record the findings: %w", err)
		}
		if withheld, err = r.decided(ctx, out.Findings); err != nil {
			return out, fmt.Errorf("read earlier decisions: %w", err)
		}
	}
	if r.GitHub != nil {
		if err := r.readRoom(ctx, &out); err != nil {
			return out, err
		}
	}
	maps.Copy(out.Outcomes, withheld)
	return out, nil
}

func (r *run) readRoom(ctx context.Context, out *Diagnosed) error {
	state, err := r.readGitHub(ctx)
	if err != nil {
		return err
	}
	out.Room = &Room{Waiting: map[string]bool{}}
	for _, f := range out.Findings {
		if state.Waits(f, r.GitHub.consent()) {
			out.Room.Waiting[f.ID] = true
		}
		if reason, blocked := state.Blocks(f); blocked {
			out.Outcomes[f.ID] = reason
		}
	}
	out.Room.PRs, out.Room.Bumps = state.Room(r.GitHub.Limits)
	return nil
}
