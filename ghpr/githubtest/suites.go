package githubtest

import "time"

// suite holds the App's check runs on one commit.
type suite struct {
	id     int64
	commit string
	queued bool // from "Re-run" until there is a new run
}

func (r *Repo) suiteOn(commit string) *suite {
	if r.suites[commit] == nil {
		r.suites[commit] = &suite{id: r.server.nextID(), commit: commit}
	}
	return r.suites[commit]
}

// Rerun presses "Re-run" on the App's checks of a commit.
func (r *Repo) Rerun(commit string) {
	defer r.server.lock()()
	s := r.suiteOn(commit)
	s.queued = true
	r.notify("check_suite", r.server.user(Maintainer), object{"action": "rerequested", "check_suite": r.suiteJSON(s)})
}

// Queued reports whether the App's checks of a commit still wait for a re-run.
func (r *Repo) Queued(commit string) bool {
	defer r.server.lock()()
	return r.suiteOn(commit).queued
}

// suiteJSON names no branch for a commit from a fork.
func (r *Repo) suiteJSON(s *suite) object {
	o := with(identity(s.id), links(r.apiURL(), "check_runs"), nulls("head_branch conclusion before after app"), each("created_at updated_at", stamp(time.Now())), object{
		"head_sha": s.commit, "status": map[bool]string{true: "queued", false: "completed"}[s.queued], "pull_requests": []object{},
		"repository": r.json(), "latest_check_runs_count": 1,
		"head_commit": with(nulls("author committer"), object{"id": s.commit, "tree_id": r.commits[s.commit].tree, "message": "", "timestamp": stamp(time.Now())}),
	})
	for branch, commit := range r.refs {
		if commit == s.commit {
			o["head_branch"] = branch
		}
	}
	return o
}

func (c *call) getSuite() reply {
	for _, s := range c.repo.suites {
		if s.id == c.number("check_suite_id") {
			return ok(c.repo.suiteJSON(s))
		}
	}
	return notFound()
}
