package githubtest

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
)

// Comment is a comment on a PR's lines, or with no Path in its conversation.
type Comment struct {
	ID, Review, ReplyTo int64
	Author, Body, Path  string
	// Start and Line are the lines that it is on in Commit. Once a push has changed them, both are 0.
	Start, Line int
	Commit      string

	original string
	created  time.Time
}

// Comments lists a PR's comments of both kinds, oldest first.
func (r *Repo) Comments(number int) (comments []Comment) {
	r.act(number, func(p *pull, _ *user) {
		for _, c := range p.comments {
			comments = append(comments, *c)
		}
	})
	return comments
}

// Say comments on a PR as a user: in reply to a comment on its lines, or for 0 in its conversation.
func (r *Repo) Say(number int, replyTo int64, login, body string) {
	r.act(number, func(p *pull, _ *user) {
		c := &Comment{}
		if parent := first(p.comments, func(c *Comment) bool { return c.ID == replyTo }); parent != nil {
			*c = *parent
		}
		c.ReplyTo, c.Author, c.Body = replyTo, login, body
		r.add(p, c)
	})
}

// Lock locks a PR's conversation, also to Apps.
func (r *Repo) Lock(number int) {
	r.act(number, func(p *pull, _ *user) { p.locked = true })
}

// refuseReview lists its cause as a bare string, as GitHub does for reviews.
func refuseReview(cause string) reply {
	r := invalid("Unprocessable Entity")
	r.body.(object)["errors"] = []string{cause}
	return r
}

func (r *Repo) add(p *pull, c *Comment) {
	c.ID, c.created = r.server.nextID(), time.Now()
	p.comments, p.updated = append(p.comments, c), c.created
	payload := object{"action": "created", "comment": r.commentJSON(p, c)}
	if c.Path == "" {
		r.notify("issue_comment", r.server.user(c.Author), with(payload, object{"issue": object{"number": p.Number, "pull_request": links(r.apiURL(), "html")}}))
	} else {
		r.notify("pull_request_review_comment", r.server.user(c.Author), with(payload, object{"pull_request": r.pullJSON(p)}))
	}
}

// CommitSuggestion presses "Commit suggestion" on a comment, and returns the commit.
func (r *Repo) CommitSuggestion(number int, id int64) (commit string) {
	r.act(number, func(p *pull, _ *user) {
		c := first(p.comments, func(c *Comment) bool { return c.ID == id })
		_, text, found := strings.Cut(c.Body, "```suggestion\n")
		if text, _, _ = strings.Cut(text, "```"); !found || c.Line == 0 {
			r.check(fmt.Errorf("comment %d is outdated, or has no suggestion: %s", id, c.Body))
			return
		}
		lines := slices.Collect(strings.Lines(r.content(p.Head, c.Path)))
		commit = r.pushTo(p, map[string]string{c.Path: strings.Join(slices.Replace(lines, c.Start-1, c.Line, text), "")})
	})
	return commit
}

// follow carries the comments on lines that a push left alone over to its commit.
func (r *Repo) follow(p *pull) {
	for _, c := range filter(p.comments, func(c *Comment) bool { return c.Line > 0 }) {
		shift := 0
		for _, h := range hunksOf(r.diff(c.Commit, p.Head, c.Path, 0)) {
			if h.from+max(h.removed, 1) <= c.Start {
				shift += h.added - h.removed
			} else if h.from < c.Line || h.from == c.Line && h.removed > 0 {
				c.Start, c.Line = 0, 0
			}
		}
		if c.Line > 0 {
			c.Start, c.Line, c.Commit = c.Start+shift, c.Line+shift, p.Head
		}
	}
}

// createReview takes all of the comments or none, as GitHub does.
func (c *call) createReview() reply {
	commit, id := cmp.Or(c.text("commit_id"), c.pull.Head), c.nextID()
	if c.text("event") != "COMMENT" {
		c.check(fmt.Errorf("a review's event is %q", c.text("event")))
	}
	if c.text("body") == "" || !c.repo.descends(c.pull.Head, commit) {
		return invalid("The review has no body, or its commit is not part of the pull request")
	}
	if c.pull.locked {
		return refuseReview("lock prevents review")
	}
	var comments []*Comment
	for _, asked := range c.body.Get("comments").Array() {
		start, line, path := int(asked.Get("start_line").Int()), int(asked.Get("line").Int()), asked.Get("path").Str
		shown := func(h hunk) bool { return h.to <= cmp.Or(start, line) && line < h.to+h.added }
		switch {
		case start >= line:
			return refuseReview("Pull request review thread start line must precede the end line.")
		case tooLong(asked.Get("body").Str, 65_536):
			return invalid("Body is too long (maximum is 65536 characters)")
		case !slices.ContainsFunc(hunksOf(c.repo.diff(c.repo.mergeBase(c.repo.refs[c.pull.Base], commit), commit, path, 3)), shown):
			return refuseReview("Pull request review thread line must be part of the diff, and its start line part of the same hunk")
		}
		comments = append(comments, &Comment{Review: id, Author: c.actor.user.login, Body: asked.Get("body").Str,
			Path: path, Start: cmp.Or(start, line), Line: line, Commit: commit, original: commit})
	}
	for _, comment := range comments {
		c.repo.add(c.pull, comment)
	}
	if commit != c.pull.Head {
		c.repo.follow(c.pull)
	}
	return ok(with(identity(id), each("html_url pull_request_url", c.repo.webURL()), object{
		"user": c.userJSON(c.actor.user), "body": c.text("body"), "state": "COMMENTED", "commit_id": commit, "author_association": "NONE",
		"_links": each("html pull_request", object{"href": c.repo.webURL()}),
	}))
}

func (c *call) listComments() reply {
	onLines := c.request.PathValue("pull_number") != ""
	return ok(page(c, filter(c.pull.comments, func(comment *Comment) bool { return (comment.Path != "") == onLines }),
		func(comment *Comment) object { return c.repo.commentJSON(c.pull, comment) }))
}

func (c *call) editComment() reply {
	for _, p := range c.repo.pulls {
		if comment := first(p.comments, func(comment *Comment) bool { return comment.ID == c.number("comment_id") }); comment != nil {
			if p.locked {
				return refuse(http.StatusForbidden, "Unable to create comment because issue is locked.")
			}
			comment.Body = c.text("body")
			return ok(c.repo.commentJSON(p, comment))
		}
	}
	return notFound()
}

func (r *Repo) commentJSON(p *pull, c *Comment) object {
	o := with(identity(c.ID), each("created_at updated_at", stamp(c.created)), object{"body": c.Body,
		"user": r.server.userJSON(r.server.user(c.Author)), "author_association": r.association(c.Author)})
	if c.Path == "" {
		return with(o, links(r.apiURL(), "html issue"))
	}
	with(o, links(fmt.Sprintf("%s/pulls/%d", r.apiURL(), p.Number), "html pull_request"), object{
		"pull_request_review_id": c.Review, "path": c.Path, "diff_hunk": "@@", "commit_id": c.Commit, "original_commit_id": c.original,
		"start_line": nil, "_links": each("self html pull_request", object{"href": r.webURL()}),
	})
	for name, value := range map[string]int64{"line": int64(c.Line), "in_reply_to_id": c.ReplyTo} {
		if value > 0 {
			o[name] = value
		}
	}
	if c.Start < c.Line {
		o["start_line"] = c.Start
	}
	return o
}

func (c *call) getPermission() reply {
	login, level := c.request.PathValue("username"), "read"
	if c.repo.team[login] {
		level = "write"
	}
	return ok(object{"permission": level, "role_name": level, "user": with(c.userJSON(c.user(login)), object{"role_name": level})})
}
