package dashboard

import (
	"cmp"
	"errors"
	"mime"
	"slices"
	"strings"

	"sentinel/audit"
	"sentinel/internal/store"
	"sentinel/overseer/snitch"
	"sentinel/web"
)

func (d dashboard) audits(v visit) (page, error) {
	filter, at, err := d.AuditQuery(v.Request, v.Viewer)
	if err != nil {
		return page{}, err
	}
	list, err := d.Store.Audits(v.Context(), v.Scope, filter, at)
	return page{title: "Audits", section: "/audits", body: auditsPage(v, list.Items, v.paging(at, list.Total))}, err
}

type auditData struct {
	store.Audit
	report   audit.Report
	findings []audit.Finding // those that are listed
	doubted  int             // those that are not
	paging   paging
	noWorker bool
	install  string // where the App is installed, or set up, if that is the way on
}

func (d dashboard) audit(v visit) (page, error) {
	at, err := web.PageOf(v.Request)
	if err != nil {
		return page{}, err
	}
	a, report, err := d.Report(v.Context(), v.Scope, v.PathValue("id"))
	data := auditData{Audit: a, report: report, findings: report.Findings}
	if v.param("counted") != "any" {
		data.findings, data.doubted = report.Counted()
	}
	data.paging = v.paging(at, len(data.findings))
	if a.Cause == store.NeedsApp {
		data.install = "/setup"
		if app, err := d.App(v.Context()); err == nil {
			data.install = app.InstallURL()
		}
	}
	if a.State == store.Queued && err == nil {
		var load store.Load
		load, err = d.Store.Load(v.Context())
		data.noWorker = len(load.Workers) == 0
	}
	return page{title: "Audit of " + a.Repository, section: "/audits", body: auditPage(data)}, err
}

// checks lists what could not be checked first. Once the audit has ended, it adds the checks that were never reached.
func (a auditData) checks() []audit.Check {
	checks := slices.Clone(a.report.Checks)
	for _, name := range audit.CheckNames() {
		if a.State.Ended() && !slices.ContainsFunc(checks, func(c audit.Check) bool { return c.Name == name }) {
			checks = append(checks, audit.Check{Name: name, Status: audit.Skipped, Reason: "the audit stopped before it"})
		}
	}
	order := []audit.Status{audit.Failed, audit.Stopped, audit.Partial, audit.Skipped, audit.OK}
	slices.SortStableFunc(checks, func(a, b audit.Check) int {
		return cmp.Compare(slices.Index(order, a.Status), slices.Index(order, b.Status))
	})
	return checks
}

// checkLabel gives no green tick to a check that could not vouch for every package.
func checkLabel(c audit.Check) label {
	if c.Status == audit.OK && c.Unaudited > 0 {
		return label{"Limited", "warn"}
	}
	return statusLabel(c.Status)
}

// maxPaths is how many of the files that were left out for one reason are named.
const maxPaths = 200

func exclusion(reason audit.Exclusion) string {
	return cmp.Or(map[audit.Exclusion]string{
		audit.Ignored: "ignored by the settings", audit.Vendored: "other people's code, or a build's output",
		audit.Generated: "generated", audit.TestCode: "used only by tests",
	}[reason], string(reason))
}

// gaps names the checks that did not look at everything.
func (a auditData) gaps() string {
	var names []string
	for _, c := range a.checks() {
		if c.Status != audit.OK || c.Unaudited > 0 {
			names = append(names, string(c.Name))
		}
	}
	return strings.Join(names, ", ")
}

func (a auditData) has(result audit.Result) bool {
	return slices.ContainsFunc(a.report.Changes, func(c audit.Change) bool { return c.Validation.Result == result })
}

// reported shows a finding as one audit had it. Those of other branches than the default are in no history.
func (d dashboard) reported(v visit) (page, error) {
	a, report, err := d.Report(v.Context(), v.Scope, v.PathValue("id"))
	f := find(report.Findings, func(f audit.Finding) bool { return f.ID == v.PathValue("key") })
	if err != nil || f == nil {
		return page{}, cmp.Or(err, store.ErrNotFound)
	}
	r, err := d.Store.Repository(v.Context(), v.Scope, a.RepositoryID)
	if err != nil {
		return page{}, err
	}
	data := findingData{Finding: *f, auditID: a.ID, patchAudit: a.ID, source: d.treeURL(r, report.Commit), pull: pullOf(report, *f),
		change: find(report.Changes, func(c audit.Change) bool { return slices.Contains(c.Findings, f.ID) })}
	if data.number, err = d.Store.FindingNumber(v.Context(), v.Scope, r.ID, f.ID); errors.Is(err, store.ErrNotFound) {
		err = nil
	}
	return page{title: f.Title, section: "/audits", body: findingPage(r, data)}, err
}

func find[T any](items []T, is func(T) bool) *T {
	if i := slices.IndexFunc(items, is); i >= 0 {
		return &items[i]
	}
	return nil
}

// pullOf is the latest PR that names the finding.
func pullOf(report audit.Report, f audit.Finding) (latest *audit.PullRequest) {
	for _, pr := range report.PullRequests {
		if slices.Contains(pr.Findings, f.ID) && (latest == nil || pr.Number > latest.Number) {
			latest = &pr
		}
	}
	return latest
}

// fixLabel says how far the audit got with a finding's fix.
func (a auditData) fixLabel(f audit.Finding) label {
	switch pr := pullOf(a.report, f); {
	case f.Dispute != "":
		return standingLabel(store.Finding{Standing: store.Disputed})
	case pr != nil && (pr.State == audit.PROpen || pr.State == audit.PRRefused): // any other did not end it
		return standingLabel(store.Finding{Standing: store.InPR, PullRequest: pr.Number, PRState: pr.State})
	case f.Fix == nil:
		return label{}
	case f.Fix.Suggested:
		return suggestedLabel()
	}
	return resultLabel(f.Fix.Result)
}

func (d dashboard) readTraces(v visit) (store.Audit, []audit.Trace, error) {
	a, err := d.Store.Audit(v.Context(), v.Scope, v.PathValue("id"))
	if err != nil {
		return a, nil, err
	}
	traces, err := d.Store.Traces(v.Context(), v.Scope, a.ID)
	return a, traces, err
}

func (d dashboard) traces(v visit) (page, error) {
	a, traces, err := d.readTraces(v)
	return page{title: "Traces of " + a.Repository, section: "/audits", body: tracesPage(a, traces), still: true}, err
}

func (d dashboard) exportTraces(v visit) (page, error) {
	a, traces, err := d.readTraces(v)
	if err == nil {
		v.w.Header().Set("Content-Type", "application/jsonl")
		v.w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": "sentinel-" + a.ID + ".jsonl"}))
		_ = snitch.Write(v.w, snitch.Export(traces)) // it fails only when the client has gone
	}
	return page{}, err
}
