package githubtest

import (
	"cmp"
	"fmt"
)

// Offer commits changes on top of the base and opens a PR of them, from a new branch or a fork. It returns the PR's number.
func (r *Repo) Offer(pr PR, files map[string]string) int {
	defer r.server.lock()()
	pr.Author, pr.Base = cmp.Or(pr.Author, Maintainer), cmp.Or(pr.Base, Main)
	pr.Title, pr.Branch = cmp.Or(pr.Title, "Change files"), cmp.Or(pr.Branch, fmt.Sprint("change-", len(r.pulls)+1))
	if pr.Head = r.commitOn(cmp.Or(pr.Head, r.refs[pr.Base]), files); !pr.Fork {
		r.move(pr.Branch, pr.Head, r.server.user(pr.Author))
	}
	return r.open(pr).Number
}

// PushTo commits changes to a PR, wherever its branch is, and returns the commit.
func (r *Repo) PushTo(number int, files map[string]string) (commit string) {
	r.act(number, func(p *pull, _ *user) { commit = r.pushTo(p, files) })
	return commit
}

func (r *Repo) pushTo(p *pull, files map[string]string) string {
	if !p.Fork {
		return r.push(p.Branch, files)
	}
	r.advance(p, r.commitOn(p.Head, files), r.server.user(p.Author))
	return p.Head
}

func (r *Repo) advance(p *pull, commit string, by *user) {
	p.Head = commit
	r.follow(p)
	r.changed(p, "synchronize", by)
}

// Enqueue puts a PR into the merge queue, and returns the commit that the queue wants checked.
func (r *Repo) Enqueue(number int) (id string) {
	r.act(number, func(p *pull, _ *user) {
		by := r.server.user("github-merge-queue[bot]")
		tree, _ := r.mergeTree(r.refs[p.Base], p.Head)
		r.learn(tree)
		id = r.putCommit(commit{tree: tree, parents: []string{r.refs[p.Base], p.Head}, author: by.login, message: "Merge " + p.Branch})
		r.move(fmt.Sprintf("gh-readonly-queue/%s/pr-%d-%s", p.Base, number, r.refs[p.Base]), id, by)
	})
	return id
}
