package githubtest

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"
)

func (c *call) listPulls() reply {
	state, head := cmp.Or(c.query("state"), Open), c.query("head")
	pulls := filter(c.repo.pulls, func(p *pull) bool {
		// GitHub ignores a head that names no owner.
		return (state == "all" || state == p.apiState()) && (c.query("base") == "" || c.query("base") == p.Base) &&
			(!strings.Contains(head, ":") || !p.Fork && head == c.repo.owner().login+":"+p.Branch)
	})
	byUpdate := c.query("sort") == "updated"
	if byUpdate {
		slices.SortStableFunc(pulls, func(a, b *pull) int { return a.updated.Compare(b.updated) })
	}
	if c.query("direction") == "desc" || c.query("direction") == "" && !byUpdate {
		slices.Reverse(pulls)
	}
	return ok(page(c, pulls, c.repo.pullJSON))
}

func (c *call) getPull() reply { return ok(c.repo.fullPullJSON(c.pull, true)) }

func tooLong(text string, limit int) bool { return utf8.RuneCountInString(text) > limit }

func (c *call) overLimit() bool {
	return tooLong(c.text("body"), 65_536) || tooLong(c.text("title"), 256)
}

func (c *call) createPull() reply {
	r := c.repo
	pr := PR{Title: c.text("title"), Body: c.text("body"), Branch: c.text("head"), Base: c.text("base"), Draft: c.body.Get("draft").Bool(), Author: c.actor.user.login}
	switch {
	case pr.Title == "" || r.refs[pr.Branch] == "" || r.refs[pr.Base] == "":
		return failedValidation("PullRequest", "title, head or base is invalid")
	case c.overLimit():
		return failedValidation("Issue", "body or title is too long")
	case pr.Draft && r.noDrafts:
		return failedValidation("PullRequest", "Draft pull requests are not supported in this repository.")
	case r.descends(r.refs[pr.Base], r.refs[pr.Branch]):
		return failedValidation("PullRequest", "No commits between "+pr.Base+" and "+pr.Branch)
	case slices.ContainsFunc(r.pulls, func(p *pull) bool { return p.State == Open && !p.Fork && p.Branch == pr.Branch && p.Base == pr.Base }):
		return failedValidation("PullRequest", "A pull request already exists for "+r.owner().login+":"+pr.Branch+".")
	}
	return created(r.fullPullJSON(r.open(pr), false))
}

func (c *call) editPull() reply {
	p, state := c.pull, c.text("state")
	if c.overLimit() || state == Open && (p.State == Merged || c.repo.refs[p.Branch] == "") {
		return failedValidation("PullRequest", "the text is too long, or the state cannot be changed")
	}
	p.Title, p.Body = cmp.Or(c.text("title"), p.Title), cmp.Or(c.text("body"), p.Body)
	if state != "" && state != p.apiState() {
		c.repo.setState(p, state, c.actor.user)
	} else {
		c.repo.changed(p, "edited", c.actor.user)
	}
	return ok(c.repo.fullPullJSON(p, false))
}

// mergePull is here because any token that can write contents can merge, as on GitHub.
func (c *call) mergePull() reply {
	if c.pull.Draft || !c.repo.merge(c.pull, c.actor.user) {
		return refuse(http.StatusMethodNotAllowed, "Pull Request is not mergeable")
	}
	return ok(object{"sha": c.repo.refs[c.pull.Base], "merged": true, "message": "Pull Request successfully merged"})
}

func (c *call) texts(key string) []string {
	var texts []string
	for _, item := range c.body.Get(key).Array() {
		texts = append(texts, item.String())
	}
	return texts
}

func (c *call) addLabels() reply {
	names := c.texts("labels")
	if slices.ContainsFunc(names, func(name string) bool { return name == "" || tooLong(name, 50) }) {
		return failedValidation("Label", "name is too long (maximum is 50 characters)")
	}
	for _, name := range names {
		if !slices.Contains(c.pull.Labels, name) {
			c.pull.Labels = append(c.pull.Labels, name)
			c.repo.note(c.pull, "labeled", c.actor.user, object{"label": object{"name": name, "color": "ededed"}})
		}
	}
	return ok(page(c, c.pull.Labels, c.repo.labelJSON))
}

func (c *call) requestReviewers() reply {
	names := c.texts("reviewers")
	for _, team := range c.texts("team_reviewers") {
		names = append(names, c.repo.owner().login+"/"+team)
	}
	if slices.Contains(names, c.pull.Author) {
		return invalid("Review cannot be requested from pull request author.")
	} else if slices.ContainsFunc(names, func(name string) bool { return !c.repo.team[name] }) {
		return invalid("Reviews may only be requested from collaborators.")
	} else if len(c.texts("team_reviewers")) > 0 && c.actor.installation != nil && c.actor.permissions["members"] == "" {
		r := invalid("Validation Failed")
		r.body.(object)["errors"] = []string{"Could not resolve to a node with the global id of 'T_1'."}
		return r
	}
	for _, name := range filter(names, func(name string) bool { return !slices.Contains(c.pull.Reviewers, name) }) {
		c.pull.Reviewers = append(c.pull.Reviewers, name)
		c.repo.note(c.pull, "review_requested", c.actor.user, with(c.reviewerJSON(name), object{"review_requester": c.userJSON(c.actor.user)}))
	}
	return created(c.repo.pullJSON(c.pull))
}

func (c *call) reviewerJSON(name string) object {
	if _, team, isTeam := strings.Cut(name, "/"); isTeam {
		return object{"requested_team": with(identity(1), links(c.URL, "members html repositories"), nulls("description parent"),
			object{"name": team, "slug": team, "permission": "push", "type": "organization"})}
	}
	return object{"requested_reviewer": c.userJSON(c.user(name))}
}

func (c *call) listEvents() reply {
	return ok(page(c, c.pull.events, func(event object) object { return event }))
}

// search knows only the qualifiers that find a repository's PRs by state and branch.
func (c *call) search() reply {
	terms := strings.Fields(c.query("q"))
	r := first(c.repos, func(r *Repo) bool {
		return slices.Contains(terms, "repo:"+r.name()) && c.actor.may(r, "pull_requests:read")
	})
	if r == nil || !slices.Contains(terms, "is:pr") {
		return failedValidation("Search", "The listed repositories cannot be searched, or the query lacks is:pr.")
	}
	found := filter(r.pulls, func(p *pull) bool {
		return !slices.ContainsFunc(terms, func(term string) bool {
			head, byHead := strings.CutPrefix(term, "head:")
			return byHead && !strings.HasPrefix(p.Branch, head) || term == "is:closed" && p.State == Open || term == "is:unmerged" && p.State == Merged
		})
	})
	return ok(object{"total_count": len(found), "incomplete_results": false, "search_type": "lexical", "items": page(c, found, func(p *pull) object {
		issue := with(r.pullJSON(p), links(r.apiURL(), "events labels repository"), object{"comments": 0, "score": 1})
		delete(issue, "head")
		delete(issue, "base")
		return issue
	})})
}
