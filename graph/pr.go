package graph

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"sentinel/audit"
	"sentinel/ghpr"
)

// pullRequests brings GitHub in line with the changes.
func (r *run) pullRequests(ctx context.Context, s State) (Output, error) {
	if r.GitHub == nil {
		return Output{}, nil
	}
	if err := r.prepare(ctx, s); err != nil {
		return Output{}, err
	}
	if r.GitHub.Lock != nil {
		unlock, err := r.GitHub.Lock(ctx)
		if err != nil {
			return Output{}, fmt.Errorf("lock the repository's PRs: %w", err)
		}
		defer unlock()
	}
	state, err := r.readGitHub(ctx)
	if err != nil {
		return Output{}, err
	}
	plan, err := r.plan(ctx, s, state)
	if err != nil {
		return Output{}, err
	}
	result, err := r.GitHub.Repo.Apply(ctx, plan, r.hooks())
	out := Output{PullRequests: result.PullRequests, Outcomes: map[string]string{}, Kinds: map[string]ghpr.Kind{}}
	for id, outcome := range result.Outcomes {
		out.Outcomes[id], out.Kinds[id] = outcome.Text, outcome.Kind
	}
	if err == nil {
		out.Checks = []audit.Check{{Name: audit.CheckName(audit.NodePR), Status: audit.OK, Reason: strings.Join(result.Warnings, "; ")}}
	}
	return out, err
}

func (r *run) plan(ctx context.Context, s State, state ghpr.State) (ghpr.Plan, error) {
	report := s.Report()
	withheld, err := r.decided(ctx, report.Findings) // again, since a person may have dismissed one meanwhile
	if err != nil {
		return ghpr.Plan{}, fmt.Errorf("read earlier decisions: %w", err)
	}
	in, to := r.planInput(s, report.Findings), r.GitHub
	in.State, in.Changes, in.Withheld = state, report.Changes, withheld
	in.Folder, in.Limits, in.Disclose, in.Released = to.Folder, to.Limits, to.Disclose, to.Released
	return ghpr.NewPlan(in), nil
}

// planInput is what the audit saw and where it looked.
func (r *run) planInput(s State, findings []audit.Finding) ghpr.Input {
	return ghpr.Input{
		Snapshot: r.snapshot, Commit: r.pin.Commit, Findings: findings, Unreported: s.unreported(),
		Checks: s.checks(), Scope: r.project.Files, Config: r.project.Config, Mask: r.masker.Mask,
	}
}

func (r *run) hooks() ghpr.Hooks {
	hooks := r.GitHub.Hooks
	hooks.Gate = func(ctx context.Context) error {
		if err := r.gate(ctx); err != nil || r.GitHub.Hooks.Gate == nil {
			return err
		}
		return r.GitHub.Hooks.Gate(ctx)
	}
	return hooks
}

func (r *run) readGitHub(ctx context.Context) (ghpr.State, error) {
	state, err := r.GitHub.Repo.State(ctx, cmp.Or(r.GitHub.Base, r.pin.Branch, r.project.Config.BaseBranch))
	if err != nil {
		return state, fmt.Errorf("read the pull requests: %w", err)
	}
	if r.GitHub.Observe != nil {
		err = r.GitHub.Observe(ctx, &state)
	}
	return state, err
}
