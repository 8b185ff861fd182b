package githubtest

import (
	"fmt"
	"maps"
	"net/url"
	"strings"
	"time"
)

// with merges objects into the first. The helpers below it fill in the many
// fields that GitHub's description requires and no test reads.
func with(o object, more ...object) object {
	for _, m := range more {
		maps.Copy(o, m)
	}
	return o
}

func each(keys string, value any) object {
	o := object{}
	for key := range strings.FieldsSeq(keys) {
		o[key] = value
	}
	return o
}

func nulls(keys string) object { return each(keys, nil) }

// links gives "url", and a "<name>_url" below it for each name.
func links(base, names string) object {
	o := object{"url": base}
	for name := range strings.FieldsSeq(names) {
		o[name+"_url"] = base + "/" + name
	}
	return o
}

func identity(id int64) object { return object{"id": id, "node_id": fmt.Sprint("N_", id)} }

// stamp is null for the zero time.
func stamp(t time.Time) any {
	if t.IsZero() {
		return nil
	}
	return t.UTC().Format(time.RFC3339)
}

func (s *Server) userJSON(u *user) object {
	kind := "User"
	if u.isBot() {
		kind = "Bot"
	}
	return with(identity(u.id), object{"login": u.login, "type": kind, "site_admin": false, "gravatar_id": ""},
		links(s.URL+apiRoot+"/users/"+url.PathEscape(u.login),
			"avatar events followers following gists html organizations received_events repos starred subscriptions"))
}

func (r *Repo) apiURL() string { return r.server.URL + apiRoot + "/repos/" + r.name() }

func (r *Repo) webURL() string { return r.server.URL + "/" + r.name() }

// brief is a repository as installation webhooks have it.
func (r *Repo) brief() object {
	_, name, _ := strings.Cut(r.name(), "/")
	return with(identity(r.ID), object{"name": name, "full_name": r.name(), "private": r.private})
}

func (r *Repo) json() object {
	return with(r.brief(),
		links(r.apiURL(), `archive assignees blobs branches collaborators comments commits compare contents contributors deployments
			downloads events forks git git_commits git_refs git_tags hooks issue_comment issue_events issues keys labels languages merges
			milestones notifications pulls releases ssh stargazers statuses subscribers subscription svn tags teams trees`),
		nulls("description homepage language mirror_url license"),
		each("fork disabled has_issues has_projects has_wiki has_pages has_discussions has_downloads", false),
		each("forks forks_count open_issues open_issues_count size stargazers_count watchers watchers_count network_count subscribers_count", 0),
		each("created_at updated_at pushed_at", stamp(r.pushed)),
		object{"owner": r.server.userJSON(r.owner()), "html_url": r.webURL(), "clone_url": r.webURL() + ".git", "default_branch": r.defaultBranch, "archived": r.archived,
			"custom_properties": object{"teams": []string{"payments", "platform"}}})
}

func (r *Repo) pullJSON(p *pull) object {
	self := fmt.Sprintf("%s/pulls/%d", r.apiURL(), p.Number)
	labels := []object{}
	for _, name := range p.Labels {
		labels = append(labels, r.labelJSON(name))
	}
	head := r.end(p.Branch, p.Head)
	if p.Fork {
		with(head["repo"].(object), identity(-r.ID), object{"fork": true, "full_name": p.Author + "/fork"})
	}
	return with(identity(p.id), links(self, "comments commits diff issue patch review_comment review_comments statuses"),
		nulls("assignee milestone merge_commit_sha auto_merge"),
		object{
			"_links": each("comments commits statuses html issue review_comments review_comment self", object{"href": self}),
			"number": p.Number, "html_url": fmt.Sprintf("%s/pull/%d", r.webURL(), p.Number), "title": p.Title, "body": p.Body,
			"state": p.apiState(), "draft": p.Draft, "locked": false, "labels": labels, "head": head, "base": r.end(p.Base, r.refs[p.Base]),
			"user": r.server.userJSON(r.server.user(p.Author)), "author_association": r.association(p.Author),
			"created_at": stamp(p.created), "updated_at": stamp(p.updated), "closed_at": stamp(p.closed), "merged_at": stamp(p.merged),
		})
}

// fullPullJSON leaves mergeable null the first time after either branch moves, as GitHub does while it works that out.
func (r *Repo) fullPullJSON(p *pull, asked bool) object {
	o := with(r.pullJSON(p), each("additions changed_files comments commits deletions review_comments", 0), nulls("mergeable merged_by"),
		object{"mergeable_state": "unknown", "merged": p.State == Merged, "maintainer_can_modify": false})
	tips := r.refs[p.Base] + p.Head
	if !asked || p.State != Open || p.Fork {
		return o
	}
	if p.tried != tips {
		_, p.mergeable = r.mergeTree(r.refs[p.Base], p.Head)
		p.tried = tips
		return o
	}
	return with(o, object{"mergeable": p.mergeable, "mergeable_state": map[bool]string{true: "clean", false: "dirty"}[p.mergeable]})
}

func (r *Repo) end(branch, commit string) object {
	return object{"label": r.owner().login + ":" + branch, "ref": branch, "sha": commit, "repo": r.json(), "user": r.server.userJSON(r.owner())}
}

func (r *Repo) association(login string) string {
	if r.team[login] {
		return "COLLABORATOR"
	}
	return "NONE"
}

func (r *Repo) labelJSON(name string) object {
	return with(identity(1), nulls("archived_at archived_by"),
		object{"url": r.apiURL() + "/labels/" + url.PathEscape(name), "name": name, "description": "", "color": "ededed", "default": false})
}

func (s *Server) appJSON(a *app) object {
	return with(identity(a.ID), each("created_at updated_at", stamp(a.created)), object{
		"slug": a.Slug, "name": a.manifest.Name, "description": "", "owner": s.userJSON(s.user(a.Owner)), "external_url": a.manifest.URL,
		"html_url": a.URL, "permissions": a.manifest.Permissions, "events": append([]string{}, a.manifest.Events...),
	})
}

func (s *Server) installationJSON(i *installation) object {
	// The description wants an account to be a user and an enterprise at once.
	account := with(s.userJSON(i.account), object{"type": "Organization"}, each("name slug", i.account.login), nulls("created_at updated_at"))
	return with(each("access_tokens_url html_url repositories_url", fmt.Sprintf("%s%s/app/installations/%d", s.URL, apiRoot, i.id)),
		nulls("single_file_name suspended_by"), each("created_at updated_at", stamp(s.app.created)), object{
			"id": i.id, "app_id": s.app.ID, "app_slug": s.app.Slug, "account": account, "target_id": i.account.id,
			"target_type": "Organization", "repository_selection": "selected", "permissions": s.app.manifest.Permissions,
			"events": append([]string{}, s.app.manifest.Events...), "suspended_at": stamp(i.suspended),
		})
}
