package ghpr

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/google/go-github/v60/github"
)

// EventKind says what a webhook reports.
type EventKind string

// The kinds of event, each with the fields that it sets besides Installation and Sender.
const (
	Ignored          EventKind = ""
	Installed        EventKind = "installed" // also when a suspension ends or permissions are accepted
	Uninstalled      EventKind = "uninstalled"
	Suspended        EventKind = "suspended"
	ReposChanged     EventKind = "repositories-changed" // some were added to the installation or removed from it
	RepoChanged      EventKind = "repository-changed"   // Repository: renamed, transferred, archived, made public or private
	RepoDeleted      EventKind = "repository-deleted"   // Repository
	Pushed           EventKind = "pushed"               // Repository, Branch; never a tag, a deletion or one of our branches
	PRChanged        EventKind = "pr-changed"           // Repository, Number; only for one of Sentinel's PRs
	PROffered        EventKind = "pr-offered"           // Repository, Number; anyone else's PR has a new commit, base or state
	Commanded        EventKind = "commanded"            // Repository, Number; a comment on a PR reads like a command
	MergeQueued      EventKind = "merge-queued"         // Repository, Number, Commit: the one that the merge queue made for the PR
	CIEnded          EventKind = "ci-ended"             // Repository, Commit; only on our branches
	CheckRerequested EventKind = "check-rerequested"    // Repository, Commit, and Branch unless it is a fork's
	SignInRevoked    EventKind = "sign-in-revoked"
)

// Event is the little that Sentinel keeps of a webhook. Webhooks can come
// out of order, so it is only a reason to ask GitHub how things stand.
type Event struct {
	Kind EventKind `json:"kind"`
	// Installation has only its ID, except in events about the installation itself.
	Installation Installation `json:"installation,omitzero"`
	Sender       string       `json:"sender,omitempty"`
	Repository   Repository   `json:"repository,omitzero"`
	Branch       string       `json:"branch,omitempty"`
	Commit       string       `json:"commit,omitempty"`
	Number       int          `json:"number,omitempty"`
}

// payload holds the fields that we read from any event. Its repository is
// ours, since its other fields differ in type from one event to the next.
type payload struct {
	Action       string               `json:"action"`
	Installation *github.Installation `json:"installation"`
	Sender       struct{ Login string }
	Repository   Repository `json:"repository"`

	Ref, After string
	Comment    struct{ Body string }
	Issue      struct {
		Number      int
		PullRequest *struct{} `json:"pull_request"`
	}
	Deleted     bool
	PullRequest *github.PullRequest `json:"pull_request"`
	CheckSuite  suite               `json:"check_suite"`
	CheckRun    struct {
		CheckSuite suite `json:"check_suite"`
	} `json:"check_run"`
	SHA, State string
	Branches   []struct{ Name string }
}

type suite struct {
	Branch string `json:"head_branch"`
	Commit string `json:"head_sha"`
}

// Parse reads a delivery. One that Sentinel has no use for is Ignored.
func (d Delivery) Parse() (Event, error) {
	read, ok := map[string]func(*payload, *Event){
		"installation": (*payload).installation, "installation_repositories": func(_ *payload, e *Event) { e.Kind = ReposChanged },
		"repository": (*payload).repository, "push": (*payload).push, "pull_request": (*payload).pullRequest,
		"issue_comment": (*payload).comment, "pull_request_review_comment": (*payload).comment,
		"check_suite": (*payload).check, "check_run": (*payload).check, "status": (*payload).status,
		"github_app_authorization": func(_ *payload, e *Event) { e.Kind = SignInRevoked },
	}[d.Event]
	if !ok {
		return Event{}, nil
	}
	var p payload
	if err := json.Unmarshal(pruned(d.Payload), &p); err != nil {
		return Event{}, fmt.Errorf("the %s payload is not GitHub's JSON: %w", d.Event, err)
	}
	e := Event{Installation: installationOf(p.Installation), Sender: p.Sender.Login, Repository: p.Repository}
	if read(&p, &e); e.Kind == Ignored {
		return Event{}, nil
	}
	return e, nil
}

func (p *payload) installation(e *Event) {
	switch p.Action {
	case "created", "unsuspend", "new_permissions_accepted":
		e.Kind = Installed
	case "deleted":
		e.Kind = Uninstalled
	case "suspend":
		e.Kind = Suspended
	}
}

func (p *payload) repository(e *Event) {
	if e.Kind = RepoChanged; p.Action == "deleted" {
		e.Kind = RepoDeleted
	}
}

var queueBranch = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^refs/heads/gh-readonly-queue/.+/pr-(\d+)-\w+$`) })

func (p *payload) push(e *Event) {
	if queued := queueBranch().FindStringSubmatch(p.Ref); queued != nil && !p.Deleted && p.Sender.Login == "github-merge-queue[bot]" {
		e.Kind, e.Commit = MergeQueued, p.After
		e.Number, _ = strconv.Atoi(queued[1])
	} else if branch, ok := strings.CutPrefix(p.Ref, "refs/heads/"); ok && !p.Deleted && !strings.HasPrefix(branch, BranchPrefix) {
		e.Kind, e.Branch = Pushed, branch
	}
}

func (p *payload) pullRequest(e *Event) {
	switch e.Number = p.PullRequest.GetNumber(); {
	case p.PullRequest.GetUser() == nil:
	case (State{Repository: p.Repository}).trusts(p.PullRequest):
		e.Kind = PRChanged
	case slices.Contains([]string{"opened", "reopened", "synchronize", "ready_for_review", "edited", "closed"}, p.Action):
		e.Kind = PROffered
	}
}

func (p *payload) comment(e *Event) {
	if e.Number = p.PullRequest.GetNumber(); p.Issue.PullRequest != nil {
		e.Number = p.Issue.Number
	}
	if to, _ := parseCommand(p.Comment.Body); to != "" && e.Number != 0 && p.Action != "deleted" {
		e.Kind = Commanded
	}
}

func (p *payload) check(e *Event) {
	s := p.CheckSuite
	if s.Commit == "" {
		s = p.CheckRun.CheckSuite
	}
	switch ours := strings.HasPrefix(s.Branch, BranchPrefix); {
	case p.Action == "completed" && ours && p.CheckSuite.Commit != "": // once for a suite, not for each of its runs
		e.Kind, e.Commit = CIEnded, s.Commit
	case p.Action == "rerequested":
		e.Kind, e.Branch, e.Commit = CheckRerequested, s.Branch, s.Commit
	}
}

func (p *payload) status(e *Event) {
	for _, branch := range p.Branches {
		if strings.HasPrefix(branch.Name, BranchPrefix) && p.State != "pending" {
			e.Kind, e.Commit = CIEnded, p.SHA
		}
	}
}
