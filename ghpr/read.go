package ghpr

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/google/go-github/v60/github"

	"sentinel/audit"
)

// recentPages is how many pages of closed PRs are read before search takes over.
const recentPages = 3

// State reads what a plan for the base branch needs. An empty base means the default branch.
func (r *Repo) State(ctx context.Context, base string) (State, error) {
	info, err := r.Info(ctx)
	if err != nil {
		return State{}, err
	}
	s := State{Repository: info, Base: cmp.Or(base, info.DefaultBranch), Prefix: r.prefix, NoDrafts: r.account.refusesDrafts(info.ID)}
	r = r.named(info)
	if s.Login, err = r.login(ctx); err != nil {
		return State{}, explain("read the token's account", err)
	}
	if err := r.readPRs(ctx, &s); err != nil {
		return State{}, explain("read the pull requests of "+info.FullName, err)
	}
	// The head is read last, so that a PR merged meanwhile makes the audit stale.
	if s.Head, err = r.Head(ctx, s.Base); err != nil {
		return State{}, err
	}
	return s, nil
}

// named returns the handle under the repository's present name.
func (r *Repo) named(info Repository) *Repo {
	named := *r
	named.owner, named.name, _ = strings.Cut(info.FullName, "/")
	return &named
}

func (r *Repo) readPRs(ctx context.Context, s *State) error {
	pulls, err := r.listPulls(ctx)
	// The repository itself has just been read, so what is not found is the feature.
	if s.NoPRs = status(err) == http.StatusNotFound; s.NoPRs {
		return nil
	} else if err != nil {
		return err
	}
	for _, number := range slices.Sorted(maps.Keys(pulls)) {
		pull := pulls[number]
		if !s.trusts(pull) {
			s.Bumps = append(s.Bumps, s.bumpsIn(pull)...)
			continue
		}
		pr, err := r.inspect(ctx, s, pull)
		if err != nil {
			return err
		}
		s.PRs = append(s.PRs, pr)
		if time.Since(pull.GetCreatedAt().Time) < day {
			s.OpenedToday++
		}
	}
	return nil
}

// listPulls reads the open PRs before the closed ones, so that one closed meanwhile is not missed.
func (r *Repo) listPulls(ctx context.Context) (map[int]*github.PullRequest, error) {
	open, err := pages(func(page github.ListOptions) ([]*github.PullRequest, *github.Response, error) {
		return r.api.PullRequests.List(ctx, r.owner, r.name, &github.PullRequestListOptions{State: "open", ListOptions: page})
	})
	if err != nil {
		return nil, err
	}
	more := false
	closed, err := pages(func(page github.ListOptions) ([]*github.PullRequest, *github.Response, error) {
		found, response, err := r.api.PullRequests.List(ctx, r.owner, r.name,
			&github.PullRequestListOptions{State: "closed", Sort: "updated", Direction: "desc", ListOptions: page})
		if err == nil && response.NextPage > recentPages {
			more, response.NextPage = true, 0
		}
		return found, response, err
	})
	pulls := map[int]*github.PullRequest{}
	for _, pull := range slices.Concat(open, closed) {
		pulls[pull.GetNumber()] = pull
	}
	if more {
		err = r.addOldRefusals(ctx, pulls)
	}
	return pulls, err
}

// addOldRefusals spares a busy repository hundreds of pages. Search lags, but not by that many PRs.
func (r *Repo) addOldRefusals(ctx context.Context, pulls map[int]*github.PullRequest) error {
	query := "repo:" + r.owner + "/" + r.name + " is:pr is:closed is:unmerged head:" + strings.TrimSuffix(BranchPrefix, "/")
	issues, err := pages(func(page github.ListOptions) ([]*github.Issue, *github.Response, error) {
		found, response, err := r.api.Search.Issues(ctx, query, &github.SearchOptions{ListOptions: page})
		if err != nil {
			return nil, nil, err
		} else if found.GetIncompleteResults() {
			return nil, nil, errSearchCutShort
		}
		return found.Issues, response, nil
	})
	for _, issue := range issues {
		if number := issue.GetNumber(); pulls[number] == nil && err == nil {
			pulls[number], _, err = r.api.PullRequests.Get(ctx, r.owner, r.name, number)
		}
	}
	return err
}

// trusts reports whether a PR is Sentinel's: from a sentinel/ branch of the
// repository itself, by us or by someone on its team who runs Sentinel too.
// Anyone can open a PR from an existing branch, so the branch alone proves nothing.
func (s State) trusts(pull *github.PullRequest) bool {
	return strings.HasPrefix(pull.GetHead().GetRef(), BranchPrefix) && s.fromInside(pull)
}

// fromInside takes everyone in a private repository for one of its team, since GitHub reports a hidden member as nobody.
func (s State) fromInside(pull *github.PullRequest) bool {
	return pull.GetHead().GetRepo().GetID() == s.Repository.ID && (s.wrote(pull) || s.Repository.Private ||
		pull.GetUser().GetType() == "Bot" || slices.Contains([]string{"OWNER", "MEMBER", "COLLABORATOR"}, pull.GetAuthorAssociation()))
}

func (s State) wrote(pull *github.PullRequest) bool {
	return strings.EqualFold(pull.GetUser().GetLogin(), s.Login)
}

// prOf reads all that a PR says of itself.
func prOf(pull *github.PullRequest) PR {
	marker, _ := cutMarker(pull.GetBody())
	pr := PR{Base: pull.GetBase().GetRef(), Marker: marker, PullRequest: audit.PullRequest{
		Number: pull.GetNumber(), URL: pull.GetHTMLURL(), Title: pull.GetTitle(), Draft: pull.GetDraft(),
		Branch: pull.GetHead().GetRef(), Head: pull.GetHead().GetSHA(), Findings: marker.ids(),
	}}
	switch {
	case pull.GetState() == "open":
		pr.State = audit.PROpen
	case pull.MergedAt != nil:
		pr.State = audit.PRMerged
	case marker.Withdrawn:
		pr.State = audit.PRWithdrawn
	default:
		pr.State = audit.PRRefused
	}
	return pr
}

func (m Marker) ids() []string {
	ids := []string{}
	for _, record := range m.Findings {
		ids = append(ids, record.ID)
	}
	return ids
}
