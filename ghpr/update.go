package ghpr

import (
	"context"

	"github.com/google/go-github/v60/github"

	"sentinel/audit"
	"sentinel/internal/inert"
)

// rebuild gives a conflicting PR the new fix in a commit that has both the old
// tip and the base as parents. The branch then only moves forwards, so GitHub
// itself refuses the move if a person has pushed meanwhile.
func (w *writer) rebuild(ctx context.Context, step Step) error {
	p, pr := step.Proposal, step.PR.PullRequest
	if err := w.base.matches(ctx, w.in, p.files()); err != nil {
		return err
	}
	if err := w.addOwners(ctx, &p); err != nil {
		return err
	}
	commit, err := w.commit(ctx, p, pr.Head, w.in.State.Head)
	if err != nil {
		return err
	}
	was, err := w.unchanged(ctx, step.PR)
	if err != nil {
		return err
	}
	// The text goes first: if the move is then lost, the PR still conflicts and is rebuilt again.
	if err := w.edit(ctx, pr.Number, &github.PullRequest{Title: &p.Title, Body: new(p.Marker.above(p.Text))}); err != nil {
		return err
	}
	_, _, err = w.api.Git.UpdateRef(ctx, w.owner, w.name, reference(pr.Branch, commit.GetSHA()), false)
	if rejected(err) { // the branch still has the old fix, so its text must come back
		if err := w.edit(ctx, pr.Number, &github.PullRequest{Title: was.Title, Body: was.Body}); err != nil {
			return err
		}
		if _, moved := w.unchanged(ctx, step.PR); moved != nil {
			return moved
		}
		return declined{about(AlreadyOpen, pr.Number, "PR #%d conflicts, and GitHub refused to move its branch: %s", said(err))}
	} else if err != nil {
		return err
	}
	pr.Title, pr.Head, pr.Findings = p.Title, commit.GetSHA(), p.Marker.ids()
	if err := w.record(ctx, step, pr, rebuilt(pr.Number)); err != nil {
		return err
	}
	had := step.PR.Marker
	_, err = w.decorate(ctx, pr.Number, without(p.Marker.Labels, without(had.Labels, step.PR.LacksLabels)),
		without(p.Marker.Reviewers, without(had.Reviewers, step.PR.LacksReviewers)))
	return err
}

func (w *writer) withdraw(ctx context.Context, step Step) error {
	if err := w.base.matches(ctx, w.in, step.Files); err != nil {
		return err
	}
	pull, err := w.unchanged(ctx, step.PR)
	if err != nil {
		return err
	}
	marker, text := cutMarker(pull.GetBody())
	marker.Withdrawn = true
	body := inert.Clip(marker.above("> [!NOTE]\n> **Sentinel closed this PR.** "+step.Reason+"\n\n"+text), maxBody)
	if err := w.edit(ctx, step.PR.Number, &github.PullRequest{State: new("closed"), Body: &body}); err != nil {
		return err
	}
	pr := step.PR.PullRequest
	pr.State = audit.PRWithdrawn
	if err := w.record(ctx, step, pr, Outcome{}); err != nil {
		return err
	}
	_, err = w.deleteBranch(ctx, pr.Branch)
	return err
}

// unchanged reads a PR again just before a write, and declines if a person has acted on it since the plan.
func (w *writer) unchanged(ctx context.Context, planned PR) (*github.PullRequest, error) {
	pull, _, err := w.api.PullRequests.Get(ctx, w.owner, w.name, planned.Number)
	if err != nil {
		return nil, err
	}
	now := prOf(pull)
	w.prs[now.Number] = now.PullRequest
	// A PR's head trails its branch by a moment.
	tip, err := w.tip(ctx, now.Branch)
	switch {
	case err != nil:
		return nil, err
	case now.State == audit.PRRefused:
		return nil, declined{refusedIn(now.Number)}
	case now.State != audit.PROpen:
		return nil, declined{stale(w.in.State.Base)}
	case tip != planned.Head:
		return nil, declined{takenOver(now.Number)}
	}
	return pull, nil
}

func (w *writer) edit(ctx context.Context, number int, change *github.PullRequest) error {
	_, _, err := w.api.PullRequests.Edit(ctx, w.owner, w.name, number, change)
	return err
}
