package dashboard

import (
	"cmp"
	"fmt"
	"net/url"
	"strings"
	"sync"

	"github.com/a-h/templ"
	"golang.org/x/sync/errgroup"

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
	data := findingsData{filter: filter, by: store.Grouping(strings.ToLower(v.param("group")))}
	if data.by != "" && data.by != store.ByRule && data.by != store.ByAdvisory {
		return page{}, service.BadRequest{Reason: "group must be rule or advisory"}
	}
	reads, ctx := errgroup.WithContext(v.Context())
	if filter.Confidence == "" && filter.Counted == nil {
		rest := filter
		filter.Counted, rest.Counted = new(true), new(false)
		reads.Go(func() (err error) {
			data.doubted, err = d.Store.CountFindings(ctx, v.Scope, rest)
			return err
		})
	}
	reads.Go(func() (err error) {
		data.repositories, err = d.Store.RepositoryNames(ctx, v.Scope)
		return err
	})
	data.rows, err = d.findingList(v, filter, data.by, at)
	if err := cmp.Or(reads.Wait(), err); err != nil {
		return page{}, err
	}
	return page{title: "Findings", section: "/findings", body: findingsPage(v, data)}, nil
}

type findingsData struct {
	filter       store.FindingFilter // as it was asked for
	by           store.Grouping
	rows         templ.Component
	doubted      int // findings that match, and are left out for their confidence
	repositories []string
}

func (d dashboard) findingList(v visit, filter store.FindingFilter, by store.Grouping, at store.Page) (templ.Component, error) {
	if by != "" {
		list, err := d.Store.Groups(v.Context(), v.Scope, filter, by, ruleTitles(), at)
		return groupRows(v, by, list.Items, v.paging(at, list.Total)), err
	}
	list, err := d.Store.Findings(v.Context(), v.Scope, filter, at)
	paging := v.paging(at, list.Total)
	paging.more = filter.Text != "" && list.Total == store.MaxTextMatches
	return findingRows(list.Items, filter, paging), err
}

// ruleTitles names groups, since one finding's title may name a package or a function.
var ruleTitles = sync.OnceValue(func() map[string]string {
	titles := map[string]string{}
	for _, rule := range graph.Catalogue() {
		titles[rule.ID] = rule.Title
	}
	return titles
})

// findingData is a finding as an audit reported it, and for one in the history its record too.
type findingData struct {
	audit.Finding
	change     *audit.Change
	pull       *audit.PullRequest
	ci         string
	record     *store.FindingDetail
	number     int64  // of its record, when it is shown as part of an audit
	auditID    string // then, that audit
	patchAudit string // the audit that serves the patch of its change
	gitHubURL  string // its repository's page
	source     string // the address of the audited files on GitHub; empty for a folder
}

func (d dashboard) finding(v visit) (page, error) {
	f, err := d.Store.Finding(v.Context(), v.Scope, v.id())
	if err != nil {
		return page{}, err
	}
	r, err := d.Store.Repository(v.Context(), v.Scope, f.RepositoryID)
	data := findingData{Finding: f.Detail, change: f.Change, record: &f, patchAudit: f.AuditID, gitHubURL: d.Settings.GitHubURL + "/" + r.Name}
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

// narrowed reports whether the filter asks for less than every open finding that counts.
func narrowed(f store.FindingFilter) bool {
	if f.Counted != nil && *f.Counted {
		f.Counted = nil
	}
	return f != store.FindingFilter{State: store.FindingOpen}
}

// reportedOf is what a row shows of a finding.
func reportedOf(f store.Finding) audit.Finding {
	return audit.Finding{Severity: f.Severity, Confidence: f.Confidence, Doubt: f.Doubt, Title: f.Title, File: f.File, Line: f.Line, Symbol: f.Symbol}
}

func hasReturned(f store.Finding) bool { return f.Returned && f.State != store.FindingFixed }
