package ghpr

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/google/go-github/v60/github"

	"sentinel/internal/inert"
)

// Verb is what a command asks for.
type Verb string

// The verbs.
const (
	Dismiss Verb = "dismiss" // with a reason
	Vouch   Verb = "review"  // review again, trusting a stranger's present commit
)

// Command is a comment that starts with the App's name and a verb. Anyone can write one.
type Command struct {
	ID     string // the same in every reading
	Verb   Verb
	Reason string
	By     string
	At     time.Time
	// Findings has the IDs of those in the comment that it replies to. It is nil in the conversation.
	Findings []string
}

var commandLine = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?is)^\s*@([\w-]+)(?:\[bot\])?[\s,:]+(dismiss|review)\b[\s,:.!]*(.*)`)
})

// parseCommand gives the name that a comment addresses, which is empty if it is no command.
func parseCommand(body string) (to string, c Command) {
	words := commandLine().FindStringSubmatch(body)
	if words == nil {
		return "", c
	}
	c = Command{Verb: Verb(strings.ToLower(words[2])), Reason: inert.Clip(inert.Line(words[3]), 500)}
	if c.Verb == Dismiss && c.Reason == "" {
		c.Reason = "no reason given"
	}
	return words[1], c
}

// Commands lists those to the App on a pull request, oldest first.
func (r *Repo) Commands(ctx context.Context, number int) ([]Command, error) {
	t, err := r.threads(ctx, number)
	if err != nil {
		return nil, explain("read the review's comments", err)
	}
	conversation, err := pages(func(page github.ListOptions) ([]*github.IssueComment, *github.Response, error) {
		return r.api.Issues.ListComments(ctx, r.owner, r.name, number, &github.IssueListCommentsOptions{ListOptions: page})
	})
	var commands []Command
	note := func(id, body string, by *github.User, at github.Timestamp, findings []string) {
		if to, c := parseCommand(body); strings.EqualFold(to+"[bot]", t.login) && by.GetType() != "Bot" {
			c.ID, c.By, c.At, c.Findings = id, by.GetLogin(), at.Time, findings
			commands = append(commands, c)
		}
	}
	for _, c := range conversation {
		note(fmt.Sprint("comment/", c.GetID()), c.GetBody(), c.GetUser(), c.GetCreatedAt(), nil)
	}
	for _, c := range t.others {
		if i := slices.IndexFunc(t.ours, func(ours posted) bool { return ours.GetID() == c.GetInReplyTo() }); i >= 0 {
			note(fmt.Sprint("reply/", c.GetID()), c.GetBody(), c.GetUser(), c.GetCreatedAt(), t.ours[i].marker.ids())
		}
	}
	slices.SortStableFunc(commands, func(a, b Command) int { return a.At.Compare(b.At) })
	return commands, explain("read the conversation", err)
}

// CloseDismissed closes one of Sentinel's PRs, whose findings a person has dismissed, unless someone has pushed to it.
func (r *Repo) CloseDismissed(ctx context.Context, pull Pull, c Command, gate Gate) error {
	state, err := r.State(ctx, pull.Base)
	i := slices.IndexFunc(state.PRs, func(pr PR) bool { return pr.Number == pull.Number && state.writable(pr) })
	if err != nil || i < 0 {
		return err
	}
	step := Step{Action: Withdraw, PR: state.PRs[i], Reason: quoter{}.code(c.By) + " dismissed what it fixes."}
	_, err = r.Apply(ctx, Plan{Steps: []Step{step}, input: Input{State: state, Consent: Consent{Disclose: true}}}, Hooks{Gate: gate})
	return err
}
