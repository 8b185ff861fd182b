package ghpr

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/google/go-github/v60/github"

	"sentinel/audit"
)

func (w *writer) open(ctx context.Context, step Step) error {
	p := step.Proposal
	if err := w.mayOpen(ctx, p); err != nil {
		return err
	}
	if earlier, err := w.pullFrom(ctx, p.Branch); err != nil {
		return err
	} else if earlier != nil {
		return w.adopt(step, prOf(earlier))
	}
	if err := w.addOwners(ctx, &p); err != nil {
		return err
	}
	if err := w.pushBranch(ctx, p); err != nil {
		return err
	}
	pull, err := w.createPull(ctx, p)
	if status(err) == http.StatusUnprocessableEntity {
		return w.turnedDown(ctx, p, err)
	} else if err != nil {
		return err
	}
	pr := prOf(pull)
	if err := w.record(ctx, step, pr.PullRequest, about(Opened, pr.Number, "opened %[2]s #%[1]d", p.kind())); err != nil {
		return err
	}
	_, err = w.decorate(ctx, pr.Number, p.Marker.Labels, p.Marker.Reviewers)
	return err
}

func (w *writer) mayOpen(ctx context.Context, p Proposal) error {
	if err := w.base.matches(ctx, w.in, p.files()); err != nil || w.hooks.Reserve == nil {
		return err
	}
	room, err := w.hooks.Reserve(ctx, p.Branch)
	if err == nil && !room {
		return declined{dailyCap(w.in.Limits)}
	}
	return err
}

// pullFrom finds a PR from the branch that the state did not have.
func (w *writer) pullFrom(ctx context.Context, branch string) (*github.PullRequest, error) {
	pulls, _, err := w.api.PullRequests.List(ctx, w.owner, w.name, &github.PullRequestListOptions{
		State: "all", Head: w.owner + ":" + branch, ListOptions: github.ListOptions{PerPage: pageSize},
	})
	for _, pull := range pulls {
		known := slices.ContainsFunc(w.in.State.PRs, func(pr PR) bool { return pr.Number == pull.GetNumber() })
		// A PR merged before the audited commit may be too old for the state.
		if !known && w.in.State.trusts(pull) && pull.MergedAt == nil {
			return pull, nil
		}
	}
	return nil, err
}

// adopt takes note of a PR that another run opened since the state was read. It keeps its place under the caps.
func (w *writer) adopt(step Step, pr PR) error {
	w.prs[pr.Number] = pr.PullRequest
	switch pr.State {
	case audit.PROpen:
		w.done[step.key()] = about(AlreadyOpen, pr.Number, "PR #%d is open")
	case audit.PRRefused:
		w.done[step.key()] = refusedIn(pr.Number)
	default:
		return declined{stale(w.in.State.Base)}
	}
	return nil
}

func (w *writer) createPull(ctx context.Context, p Proposal) (pull *github.PullRequest, err error) {
	err = w.server.once(ctx, func() (err error) {
		pull, _, err = w.api.PullRequests.Create(ctx, w.owner, w.name, &github.NewPullRequest{
			Title: &p.Title, Head: &p.Branch, Base: &w.in.State.Base, Body: new(p.Marker.above(p.Text)), Draft: &p.Draft,
		})
		return err
	}, func() (there bool, err error) {
		pull, err = w.pullFrom(ctx, p.Branch)
		return pull != nil, err
	})
	return pull, err
}

// turnedDown clears up after a PR that GitHub will not have. It never tries a draft again as a normal PR.
func (w *writer) turnedDown(ctx context.Context, p Proposal, refusal error) error {
	words := strings.ToLower(said(refusal))
	if !strings.Contains(words, "already exists") {
		if _, err := w.deleteBranch(ctx, p.Branch); err != nil {
			return err
		}
	}
	if p.Draft && strings.Contains(words, "draft") {
		w.account.noteNoDrafts(w.in.State.Repository.ID)
		w.in.State.NoDrafts = true
		return declined{noDrafts()}
	}
	return declined{because(Unwritable, "no PR: GitHub answered %s", said(refusal))}
}
