package ghpr

import (
	"context"
	"slices"

	"github.com/google/go-github/v60/github"
)

// CIState is how a repository's own CI has judged a commit.
type CIState string

// The states of CI, each outranking those before it.
const (
	CINone    CIState = "none"
	CIPassed  CIState = "passed"
	CIPending CIState = "pending"
	CIFailed  CIState = "failed"
)

// CI is the verdict of a commit's check runs and statuses, without Sentinel's own.
type CI struct {
	State  CIState  `json:"state"`
	Failed []string `json:"failed,omitempty"` // names
}

// CI reads how the repository's own CI judged a commit, such as a PR's head.
func (r *Repo) CI(ctx context.Context, commit string) (CI, error) {
	runs, err := r.checkRuns(ctx, commit, github.ListCheckRunsOptions{})
	if err != nil {
		return CI{}, explain("read the commit's checks", err)
	}
	statuses, err := pages(func(page github.ListOptions) ([]*github.RepoStatus, *github.Response, error) {
		combined, response, err := r.api.Repositories.GetCombinedStatus(ctx, r.owner, r.name, commit, &page)
		if err != nil {
			return nil, nil, err
		}
		return combined.Statuses, response, nil
	})
	if err != nil {
		return CI{}, explain("read the commit's statuses", err)
	}
	ci := CI{State: CINone}
	for _, run := range runs {
		if run.GetApp().GetID() != r.appID {
			ci.count(run.GetName(), run.GetConclusion())
		}
	}
	for _, status := range statuses {
		ci.count(status.GetContext(), status.GetState())
	}
	return ci, nil
}

func (ci *CI) count(name, conclusion string) {
	state := CINone // skipped, neutral, cancelled and stale runs judge nothing
	switch conclusion {
	case "success":
		state = CIPassed
	case "", "pending", "action_required":
		state = CIPending
	case "failure", "error", "timed_out", "startup_failure":
		state, ci.Failed = CIFailed, append(ci.Failed, name)
	}
	if order := []CIState{CINone, CIPassed, CIPending, CIFailed}; slices.Index(order, state) > slices.Index(order, ci.State) {
		ci.State = state
	}
}

func (r *Repo) checkRuns(ctx context.Context, commit string, filter github.ListCheckRunsOptions) ([]*github.CheckRun, error) {
	return pages(func(page github.ListOptions) ([]*github.CheckRun, *github.Response, error) {
		filter.ListOptions = page
		found, response, err := r.api.Checks.ListCheckRunsForRef(ctx, r.owner, r.name, commit, &filter)
		if err != nil {
			return nil, nil, err
		}
		return found.CheckRuns, response, nil
	})
}
