package ghpr

import (
	"context"
	"slices"
	"strings"

	"github.com/google/go-github/v60/github"

	"sentinel/audit"
)

// inspect adds what a PR's listing does not say: what people have done to it, and whether it conflicts.
func (r *Repo) inspect(ctx context.Context, s *State, pull *github.PullRequest) (PR, error) {
	pr := prOf(pull)
	if pr.State != audit.PRWithdrawn && (pr.State != audit.PROpen || pr.Base != s.Base || !s.wrote(pull)) {
		return pr, nil
	}
	past, err := r.history(ctx, pr.Number)
	if err != nil {
		return pr, err
	}
	if pr.State == audit.PRWithdrawn {
		if past.reopened {
			pr.State = audit.PRRefused // we never close a PR twice
		}
		return pr, nil
	}
	tip, _, err := r.api.Git.GetCommit(ctx, r.owner, r.name, pr.Head)
	if err != nil {
		return pr, err
	}
	pr.Pushed = !sealed(tip)
	if pr.Ours = !pr.Pushed && !past.reopened && len(pr.Findings) > 0; !pr.Ours {
		return pr, nil
	}
	pr.LacksLabels, pr.LacksReviewers = without(pr.Marker.Labels, past.labels), without(pr.Marker.Reviewers, past.reviewers)
	pr.Conflicts, err = r.conflicts(ctx, pr.Number)
	return pr, err
}

// history is what has ever happened to a PR.
type history struct {
	reopened          bool
	labels, reviewers []string
}

func (r *Repo) history(ctx context.Context, number int) (history, error) {
	events, err := pages(func(page github.ListOptions) ([]*github.IssueEvent, *github.Response, error) {
		return r.api.Issues.ListIssueEvents(ctx, r.owner, r.name, number, &page)
	})
	var past history
	for _, event := range events {
		switch event.GetEvent() {
		case "reopened":
			past.reopened = true
		case "labeled":
			past.labels = append(past.labels, event.GetLabel().GetName())
		case "review_requested":
			past.reviewers = append(past.reviewers, event.GetRequestedReviewer().GetLogin(), r.owner+"/"+event.GetRequestedTeam().GetSlug())
		}
	}
	return past, err
}

// conflicts gives GitHub a moment to work the answer out, which the first request sets off.
func (r *Repo) conflicts(ctx context.Context, number int) (bool, error) {
	for try := 1; ; try++ {
		pull, _, err := r.api.PullRequests.Get(ctx, r.owner, r.name, number)
		if err != nil {
			return false, err
		}
		if pull.Mergeable != nil || try == attempts-1 {
			return pull.Mergeable != nil && !*pull.Mergeable, nil
		}
		if err := r.server.backOff(ctx, try); err != nil {
			return false, err
		}
	}
}

// without compares as GitHub does labels and logins, in any letter case.
func without(names, others []string) []string {
	var rest []string
	for _, name := range names {
		same := func(other string) bool { return strings.EqualFold(name, other) }
		if name != "" && !slices.ContainsFunc(others, same) && !slices.ContainsFunc(rest, same) {
			rest = append(rest, name)
		}
	}
	return rest
}
