package dashboard

import (
	"cmp"
	"fmt"
	"net/url"
	"strings"

	"sentinel/audit"
	"sentinel/graph"
	"sentinel/internal/store"
	"sentinel/service"
)

func (d dashboard) findings(v visit) (page, error) {
	filter, at, err := d.FindingQuery(v.Request, v.Viewer)
	if err != nil {
		return page{}, err
	}
	if !v.URL.Query().Has("state") {
		filter.State = store.FindingOpen
	}
	p := page{title: "Findings", section: "/findings"}
	switch by := store.Grouping(strings.ToLower(v.param("group"))); by {
	case "":
		list, err := d.Store.Findings(v.Context(), v.Scope, filter, at)
		paging := v.paging(at, list.Total)
		paging.more = filter.Text != "" && list.Total == store.MaxTextMatches
		p.body = findingsPage(v, filter, by, findingRows(list.Items, filter, paging))
		return p, err
	case store.ByRule, store.ByAdvisory:
		list, err := d.Store.Groups(v.Context(), v.Scope, filter, by, at)
		if by == store.ByRule {
			nameRules(list.Items)
		}
		p.body = findingsPage(v, filter, by, groupRows(v, by, list.Items, v.paging(at, list.Total)))
		return p, err
	}
	return p, service.BadRequest{Reason: "group must be rule or advisory"}
}

// nameRules gives each group its rule's title, since one finding's may name a package or a function.
func nameRules(groups []store.Group) {
	titles := map[string]string{}
	for _, rule := range graph.Catalogue() {
		titles[rule.ID] = rule.Title
	}
	for i, g := range groups {
		groups[i].Title = cmp.Or(titles[g.Name], g.Title)
	}
}

// findingData is a finding as an audit reported it, and for one in the history its record too.
type findingData struct {
	audit.Finding
	change  *audit.Change
	pull    *audit.PullRequest
	ci      string
	record  *store.FindingDetail
	number  int64  // of its record, when it is shown as part of an audit
	auditID string // then, that audit
	source  string // the address of the audited files on GitHub; empty for a folder
}

func (d dashboard) finding(v visit) (page, error) {
	f, err := d.Store.Finding(v.Context(), v.Scope, v.id())
	if err != nil {
		return page{}, err
	}
	r, err := d.Store.Repository(v.Context(), v.Scope, f.RepositoryID)
	data := findingData{Finding: f.Detail, change: f.Change, record: &f}
	data.Severity = f.Severity
	if f.State != store.FindingFixed {
		data.source = d.treeURL(r, r.Head)
	}
	if f.PR != nil {
		data.pull, data.ci = &f.PR.PullRequest, f.PR.CI
	}
	return page{title: f.Title, section: "/findings", body: findingPage(r, data)}, err
}

func (d dashboard) treeURL(r store.Repository, commit string) string {
	if r.Local || commit == "" {
		return ""
	}
	return d.Settings.GitHubURL + "/" + r.Name + "/blob/" + commit
}

func (f findingData) lineURL(file string, line int) string {
	return fmt.Sprintf("%s/%s#L%d", f.source, (&url.URL{Path: file}).EscapedPath(), line)
}

// outcome is why there is no PR. A person's decision since the last audit is newer than that audit's words.
func (f findingData) outcome() string {
	switch r := f.record; {
	case r == nil:
	case r.State == store.FindingFixed && len(r.History) > 0 && r.History[len(r.History)-1].Note == store.SilencedNote:
		return "The code is still there, but an ignore comment has silenced this."
	case r.State == store.FindingFixed:
		return "The latest audit no longer finds this."
	case r.State == store.FindingDismissed:
		return "It is dismissed, so it gets no new PR."
	case r.ReleasedBy != "" && !r.Held && f.pull == nil:
		return "Released by " + r.ReleasedBy + ". Its PR opens with the next audit that has room for one."
	}
	return sentence(cmp.Or(f.Outcome, "the audit that found this has not reached its last step"))
}

// narrowed reports whether the filter asks for less than every open finding.
func narrowed(f store.FindingFilter) bool { return f != store.FindingFilter{State: store.FindingOpen} }
