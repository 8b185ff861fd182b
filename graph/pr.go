package graph

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"sentinel/audit"
	"sentinel/ghpr"
	"sentinel/internal/track"
)

// pullRequests brings GitHub in line with the changes.
func (r *run) pullRequests(ctx context.Context, s State) (Published, error) {
	if r.GitHub == nil && r.Reviewer == nil {
		return Published{}, nil
	}
	if err := r.prepare(ctx, s); err != nil {
		return Published{}, err
	}
	if r.Reviewer != nil {
		report := s.Report()
		look := r.look(s, report.Findings)
		look.Scope, look.Unreported = r.project.Files, nil
		return Published{}, r.Reviewer(ctx, Review{Report: report, Project: r.project, Look: look})
	}
	if r.GitHub.Lock != nil {
		unlock, err := r.GitHub.Lock(ctx)
		if err != nil {
			return Published{}, fmt.Errorf("lock the repository's PRs: %w", err)
		}
		defer unlock()
	}
	state, err := r.readGitHub(ctx)
	if err != nil {
		return Published{}, err
	}
	plan, err := r.plan(ctx, s, state)
	if err != nil {
		return Published{}, err
	}
	result, err := r.GitHub.Repo.Apply(ctx, plan, r.hooks())
	out := Published{PullRequests: result.PullRequests, Notes: Notes{Outcomes: map[string]string{}}, Kinds: map[string]ghpr.Kind{}, About: map[string]int{}}
	for id, outcome := range result.Outcomes {
		out.Outcomes[id], out.Kinds[id] = outcome.Text, outcome.Kind
		if outcome.PR != 0 {
			out.About[id] = outcome.PR
		}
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
	return ghpr.NewPlan(ghpr.Input{
		Look: r.look(s, report.Findings), Consent: r.GitHub.consent(), State: state, Limits: r.GitHub.Limits,
		Commit: r.pin.Commit, Folder: r.GitHub.Folder, Changes: report.Changes, Withheld: withheld,
	}), nil
}

func (g *GitHub) consent() ghpr.Consent {
	return ghpr.Consent{Disclose: g.Disclose, Released: g.Released}
}

// look is what the audit saw and where it looked.
func (r *run) look(s State, findings []audit.Finding) track.Look {
	scope := r.project.Files
	if r.earlier != nil {
		scope = r.project.Focused(r.changed).Focus()
	}
	return track.Look{
		Snapshot: r.snapshot, Config: r.project.Config, Scope: scope, Checks: s.checks(),
		Findings: findings, Unreported: s.analysed().Unreported, Mask: r.masker.Mask,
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
