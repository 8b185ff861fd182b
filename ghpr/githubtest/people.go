package githubtest

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// The states of a PR.
const (
	Open   = "open"
	Closed = "closed" // without merging
	Merged = "merged"
)

// PR is a pull request.
type PR struct {
	Number       int
	Title, Body  string
	Author       string // ends in "[bot]" for an App
	Branch, Base string
	Head         string
	Fork         bool // Branch is in the author's fork
	State        string
	Draft        bool
	Labels       []string
	Reviewers    []string // logins, and "org/team"
}

type pull struct {
	PR
	id                               int64
	created, updated, closed, merged time.Time
	comments                         []*Comment
	events                           []object
	tried                            string // the two tips that mergeable is about
	mergeable, locked                bool
}

func (p *pull) apiState() string {
	if p.State == Open {
		return Open
	}
	return Closed
}

// PRs lists the pull requests by number, which starts at 1.
func (r *Repo) PRs() []PR {
	defer r.server.lock()()
	var prs []PR
	for _, p := range r.pulls {
		pr := p.PR
		pr.Labels, pr.Reviewers = slices.Clone(pr.Labels), slices.Clone(pr.Reviewers)
		prs = append(prs, pr)
	}
	return prs
}

// OpenPR opens a PR as its Author, by default Maintainer, and returns its number. Its branch need not exist.
func (r *Repo) OpenPR(pr PR) int {
	defer r.server.lock()()
	pr.Author, pr.Base = cmp.Or(pr.Author, Maintainer), cmp.Or(pr.Base, Main)
	return r.open(pr).Number
}

func (r *Repo) open(pr PR) *pull {
	pr.Number, pr.State, pr.Head = len(r.pulls)+1, Open, cmp.Or(pr.Head, r.refs[pr.Branch], r.refs[pr.Base])
	p := &pull{PR: pr, id: r.server.nextID(), created: time.Now()}
	r.pulls = append(r.pulls, p)
	r.changed(p, "opened", r.server.user(pr.Author))
	return p
}

func (r *Repo) find(number int) *pull {
	if number < 1 || number > len(r.pulls) {
		return nil
	}
	return r.pulls[number-1]
}

// act does something to a PR as Maintainer.
func (r *Repo) act(number int, do func(*pull, *user)) {
	defer r.server.lock()()
	if p := r.find(number); p != nil {
		do(p, r.server.user(Maintainer))
	} else {
		r.check(fmt.Errorf("%s has no PR %d", r.name(), number))
	}
}

// Close closes a PR without merging it.
func (r *Repo) Close(number int) {
	r.act(number, func(p *pull, by *user) { r.setState(p, Closed, by) })
}

// Reopen restores a PR's branch if need be, and reopens it.
func (r *Repo) Reopen(number int) {
	r.act(number, func(p *pull, by *user) {
		if r.refs[p.Branch] == "" {
			r.move(p.Branch, p.Head, by)
		}
		r.setState(p, Open, by)
	})
}

// Merge merges a PR, which must not conflict, and leaves its branch.
func (r *Repo) Merge(number int) {
	r.act(number, func(p *pull, by *user) {
		if !r.merge(p, by) {
			r.check(fmt.Errorf("PR %d of %s cannot be merged", number, r.name()))
		}
	})
}

// Edit changes a PR's title, body, draft flag, labels or reviewers.
func (r *Repo) Edit(number int, edit func(*PR)) {
	r.act(number, func(p *pull, by *user) {
		edit(&p.PR)
		r.changed(p, "edited", by)
	})
}

// DeleteBranch deletes a branch, and so closes its PR.
func (r *Repo) DeleteBranch(branch string) {
	defer r.server.lock()()
	r.move(branch, "", r.server.user(Maintainer))
}

// Age moves the opening of every PR so far back in time.
func (r *Repo) Age(by time.Duration) {
	defer r.server.lock()()
	for _, p := range r.pulls {
		p.created = p.created.Add(-by)
	}
}

func (r *Repo) merge(p *pull, by *user) bool {
	tree, clean := r.mergeTree(r.refs[p.Base], p.Head)
	if !clean || p.State != Open {
		return false
	}
	r.learn(tree)
	id := r.putCommit(commit{tree: tree, parents: []string{r.refs[p.Base], p.Head}, author: by.login, message: "Merge " + p.Branch})
	p.merged, p.Draft = time.Now(), false
	r.setState(p, Merged, by)
	r.move(p.Base, id, by)
	return true
}

func (r *Repo) setState(p *pull, state string, by *user) {
	if p.State == state {
		return
	}
	action := "closed"
	if p.State, p.closed = state, time.Now(); state == Open {
		action, p.closed = "reopened", time.Time{}
	}
	r.note(p, action, by, nil)
	r.changed(p, action, by)
}

// note adds to a PR's list of events.
func (r *Repo) note(p *pull, event string, by *user, details object) {
	p.events = append(p.events, with(identity(r.server.nextID()), nulls("commit_id commit_url performed_via_github_app"), details,
		object{"url": r.apiURL(), "event": event, "actor": r.server.userJSON(by), "created_at": stamp(time.Now())}))
}

func (r *Repo) changed(p *pull, action string, by *user) {
	if p.updated = time.Now(); r.installation() != nil {
		r.notify("pull_request", by, object{"action": action, "number": p.Number, "pull_request": r.fullPullJSON(p, false)})
	}
}
