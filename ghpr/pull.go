package ghpr

import (
	"context"
	"net/http"
	"time"

	"github.com/google/go-github/v60/github"
)

// Pull is anyone's pull request, as a review needs it.
type Pull struct {
	Number             int
	Title, URL, Author string
	Head               string // a commit
	Base               string // a branch
	Open, Merged       bool
	// Stranger is set for one from a fork, or opened by someone who may not push.
	Stranger bool
	// Fixes has the IDs of the findings that one of Sentinel's own PRs fixes.
	Fixes   []string
	Updated time.Time
}

// Pull reads one pull request.
func (r *Repo) Pull(ctx context.Context, number int) (Pull, error) {
	pull, _, err := r.api.PullRequests.Get(ctx, r.owner, r.name, number)
	if err != nil {
		return Pull{}, explain("read the pull request", err)
	}
	p, s := pullOf(pull), State{Repository: repositoryOf(pull.GetBase().GetRepo())}
	if s.trusts(pull) {
		p.Fixes = prOf(pull).Findings
	}
	if p.Stranger = !s.fromInside(pull); p.Stranger && pull.GetHead().GetRepo().GetID() == s.Repository.ID {
		may, err := r.MayPush(ctx, p.Author) // GitHub reports a hidden member as nobody
		p.Stranger = !may
		return p, err
	}
	return p, nil
}

func pullOf(pull *github.PullRequest) Pull {
	return Pull{
		Number: pull.GetNumber(), Title: pull.GetTitle(), URL: pull.GetHTMLURL(), Author: pull.GetUser().GetLogin(),
		Head: pull.GetHead().GetSHA(), Base: pull.GetBase().GetRef(),
		Open: pull.GetState() == "open", Merged: pull.MergedAt != nil, Updated: pull.GetUpdatedAt().Time,
	}
}

// UpdatedPulls gives, by number, when each pull request was last updated, if that was since a time. It stops at 300.
func (r *Repo) UpdatedPulls(ctx context.Context, since time.Time) (map[int]time.Time, error) {
	updated := map[int]time.Time{}
	options := &github.PullRequestListOptions{State: "all", Sort: "updated", Direction: "desc"}
	for options.Page = 1; options.Page <= 10; options.Page++ {
		pulls, response, err := r.api.PullRequests.List(ctx, r.owner, r.name, options)
		if status(err) == http.StatusNotFound { // they are turned off
			break
		} else if err != nil {
			return nil, explain("list the pull requests", err)
		}
		for _, pull := range pulls {
			if pull.GetUpdatedAt().Before(since.Truncate(time.Second)) {
				return updated, nil
			}
			updated[pull.GetNumber()] = pull.GetUpdatedAt().Time
		}
		if response.NextPage == 0 {
			break
		}
	}
	return updated, nil
}

// MayPush asks whether a user may push to the repository. A comment's author_association does not say.
func (r *Repo) MayPush(ctx context.Context, login string) (bool, error) {
	level, _, err := r.api.Repositories.GetPermissionLevel(ctx, r.owner, r.name, login)
	if status(err) == http.StatusNotFound {
		return false, nil
	}
	return level.GetPermission() == "admin" || level.GetPermission() == "write", explain("read "+login+"'s permission", err)
}
