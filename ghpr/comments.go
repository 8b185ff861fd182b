package ghpr

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/google/go-github/v60/github"

	"sentinel/audit"
	"sentinel/internal/track"
)

// maxComments is how many comments of ours may stand on a pull request's findings.
const maxComments = 10

// remark is the findings that share a comment, worst first: one, or the advisories of one pin.
type remark []audit.Finding

// posted is one of our comments.
type posted struct {
	*github.PullRequestComment
	marker Marker
	text   string
}

// threads is the comments on a pull request's lines.
type threads struct {
	login  string
	ours   []posted
	others []*github.PullRequestComment
}

// threads believes a marker only in a comment by the App.
func (r *Repo) threads(ctx context.Context, number int) (t threads, err error) {
	if t.login, err = r.login(ctx); err != nil {
		return t, err
	}
	all, err := pages(func(page github.ListOptions) ([]*github.PullRequestComment, *github.Response, error) {
		return r.api.PullRequests.ListComments(ctx, r.owner, r.name, number, &github.PullRequestListCommentsOptions{ListOptions: page})
	})
	for _, c := range all {
		if marker, text := cutMarker(c.GetBody()); len(marker.Findings) > 0 && strings.EqualFold(c.GetUser().GetLogin(), t.login) {
			t.ours = append(t.ours, posted{c, marker, text})
		} else {
			t.others = append(t.others, c)
		}
	}
	return t, err
}

// remarks groups the findings that get a comment, and then the dismissed ones, which may have one.
func (w *reviewer) remarks() (all []remark) {
	for _, f := range slices.DeleteFunc(w.shown(), func(f audit.Finding) bool { return !w.Remarks(f) }) {
		if i := slices.IndexFunc(all, func(r remark) bool {
			return f.Facts.Advisory != nil && r[0].Facts.Advisory != nil && r[0].File == f.File && r[0].Line == f.Line && r[0].Facts.Advisory.Package == f.Facts.Advisory.Package
		}); i >= 0 {
			all[i] = append(all[i], f)
		} else {
			all = append(all, remark{f})
		}
	}
	for _, d := range w.Dismissed {
		all = append(all, remark{d.Finding})
	}
	return all
}

func (w *reviewer) markerOf(r remark, settled Settlement) Marker {
	return Marker{Findings: convert(r, w.Look.Record), Settled: settled}
}

// claims pairs our comments with remarks, by their indexes: by ID and code, then by code alone, then by ID alone.
func (w *reviewer) claims(ours []posted, remarks []remark) map[int]int {
	claims, claimed := map[int]int{}, map[int]bool{}
	sameID := func(a, b track.Record) bool { return a.ID == b.ID }
	for _, same := range []func(a, b track.Record) bool{func(a, b track.Record) bool { return sameID(a, b) && a.SameCode(b) }, track.Record.SameCode, sameID} {
		for j, r := range remarks {
			records := w.markerOf(r, "").Findings
			for i, c := range ours {
				if _, taken := claims[i]; !taken && !claimed[j] && slices.ContainsFunc(c.marker.Findings, func(old track.Record) bool {
					return slices.ContainsFunc(records, func(now track.Record) bool { return same(old, now) })
				}) {
					claims[i], claimed[j] = j, true
				}
			}
		}
	}
	return claims
}

// postComments writes one review with the comments that are missing, and then brings the earlier ones up to date.
func (w *reviewer) postComments(ctx context.Context) error {
	t, err := w.threads(ctx, w.Number)
	if err != nil {
		return err
	}
	remarks := w.remarks()
	claims, room := w.claims(t.ours, remarks), maxComments
	missing, bodies := slices.Clone(remarks), make([]string, len(t.ours))
	for i, c := range t.ours {
		var r remark
		if j, ok := claims[i]; ok {
			r, missing[j] = remarks[j], nil
		}
		bodies[i] = w.revised(c, r)
		if marker, _ := cutMarker(bodies[i]); marker.Settled == "" {
			room--
		}
	}
	missing = slices.DeleteFunc(missing, func(r remark) bool { return r == nil || w.dismissal(r) != nil })
	if err := w.create(ctx, missing, room, len(t.ours)); err != nil {
		return err
	}
	for i, c := range t.ours {
		if strings.TrimSpace(bodies[i]) != strings.TrimSpace(c.GetBody()) {
			_, _, err := w.api.PullRequests.EditComment(ctx, w.owner, w.name, c.GetID(), &github.PullRequestComment{Body: &bodies[i]})
			if err = unlessRefused(ctx, err); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *reviewer) dismissal(r remark) *audit.Dismissal {
	if i := slices.IndexFunc(w.Dismissed, func(d audit.Dismissal) bool { return d.Finding.ID == r[0].ID }); i >= 0 {
		return &w.Dismissed[i]
	}
	return nil
}

// revised is what an earlier comment should say now. r is nil if none of the present findings is its own.
func (w *reviewer) revised(c posted, r remark) string {
	standing := w.Look.StandingOf(c.marker.Findings[0])
	switch {
	case r == nil && c.marker.Settled == "" && standing == track.Fixed:
		return settle(c, Mended, fmt.Sprintf("✅ **Mended** as of %.12s.", w.Commit))
	case r == nil && c.marker.Settled == "" && standing == track.Silenced:
		return settle(c, Silenced, fmt.Sprintf("🔕 **Silenced by an ignore comment** as of %.12s.", w.Commit))
	case r == nil || w.dismissal(r) != nil && c.marker.Settled == Dismissed:
		return c.GetBody()
	case w.dismissal(r) != nil:
		return settle(c, Dismissed, "**Dismissed** by "+w.code(w.dismissal(r).By)+": "+w.prose(w.dismissal(r).Reason))
	case !w.Final && c.marker.String() == w.markerOf(r, "").String():
		return c.GetBody()
	}
	var on anchor
	if c.GetCommitID() == w.Commit && c.GetLine() > 0 { // GitHub has carried it over to this commit
		on = anchor{c.GetPath(), lines{cmp.Or(c.GetStartLine(), c.GetLine()), c.GetLine()}}
	}
	return w.comment(r, on)
}

// settle keeps only a comment's heading, so that no suggestion is left to click.
func settle(c posted, how Settlement, words string) string {
	heading := c.text[max(strings.Index(c.text, "### "), 0):]
	title, _, _ := strings.Cut(strings.TrimPrefix(heading, "### "), "\n")
	c.marker.Settled = how
	return c.marker.above(words + "\n\n### " + title)
}

// create posts at most room comments, as one review. had is how many of ours there were before.
func (w *reviewer) create(ctx context.Context, remarks []remark, room, had int) error {
	var comments []*github.DraftReviewComment
	for _, r := range remarks {
		if on, ok := w.anchorFor(r[0]); ok && len(comments) < room {
			c := &github.DraftReviewComment{Path: &on.file, Line: &on.last, Side: new("RIGHT"), Body: new(w.comment(r, on))}
			if on.first < on.last { // GitHub refuses a range of one line
				c.StartLine, c.StartSide = &on.first, c.Side
			}
			comments = append(comments, c)
		}
	}
	if len(comments) == 0 {
		return nil
	}
	body := fmt.Sprintf("Sentinel reviewed %.12s. Its check has the verdict.", w.Commit)
	if more := len(remarks) - len(comments); more > 0 {
		body += fmt.Sprintf(" It also lists the findings that have no comment here: %d.", more)
	}
	err := w.server.once(ctx, func() error {
		_, _, err := w.api.PullRequests.CreateReview(ctx, w.owner, w.name, w.Number,
			&github.PullRequestReviewRequest{CommitID: &w.Commit, Event: new("COMMENT"), Body: &body, Comments: comments})
		return err
	}, func() (bool, error) {
		t, err := w.threads(ctx, w.Number)
		return len(t.ours) > had, err
	})
	return unlessRefused(ctx, err)
}

// unlessRefused lets the verdict stand when GitHub will not have a comment: the conversation is
// locked, a push has changed the diff, or someone has just deleted it. The check run has every finding.
func unlessRefused(ctx context.Context, err error) error {
	if rejected(err) || status(err) == http.StatusNotFound || status(err) == http.StatusForbidden && strings.Contains(said(err), "locked") {
		audit.Emit(ctx, audit.Event{Kind: audit.Progress, Text: "GitHub refused the review's comments: " + said(err)})
		return nil
	}
	return err
}
