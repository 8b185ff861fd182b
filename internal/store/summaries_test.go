package store_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"sentinel/audit"
	"sentinel/internal/store"
)

func TestSummariesAndGroups(t *testing.T) {
	w, ctx, all := newWorld(t), t.Context(), store.Everything()
	a, b, critical := injection("a.py", "find", "users"), injection("b.py", "list", "orders"), injection("c.py", "run", "jobs")
	critical.Severity, critical.Rule, critical.Title = audit.Critical, "command-injection", "Command injection"
	w.repository(1)
	w.see(w.repository(2), a, b)
	w.see(w.repository(3), a, critical)
	check(w.lease(w.repository(4)).End(ctx, store.Failed, store.Setback{Reason: "no"}, audit.Report{}))

	var order []string
	list := must(w.Summaries(ctx, all, store.SummaryFilter{}, store.Page{}))
	for _, s := range list.Items {
		order = append(order, s.Name)
	}
	if !cmp.Equal(order, []string{"acme/app4", "acme/app3", "acme/app2", "acme/app1"}) || !cmp.Equal(list.Items[1].Open, []int{0, 0, 0, 1, 1}) {
		t.Errorf("standings = %+v", list)
	}

	want := []store.Group{
		{Name: "command-injection", Title: critical.Title, Severity: audit.Critical, Findings: 1, Repositories: 1, Total: 2},
		{Name: "sql-injection", Title: a.Title, Severity: audit.High, Findings: 3, Repositories: 2, Total: 2},
	}
	if diff := cmp.Diff(want, must(w.Groups(ctx, all, store.FindingFilter{}, store.ByRule, nil, store.Page{})).Items); diff != "" {
		t.Error(diff)
	}
	if got := must(w.Groups(ctx, all, store.FindingFilter{Text: "SQL inj"}, store.ByRule, nil, store.Page{})); got.Total != 1 || got.Items[0].Name != "sql-injection" {
		t.Errorf("a search found %+v", got)
	}
}

func TestTrends(t *testing.T) {
	url, _ := pair.URLs(t)
	w, ctx := worldOf(t, open(t, url)), t.Context()
	r, a, b := w.repository(1), injection("a.py", "find", "users"), injection("b.py", "list", "orders")
	for _, findings := range [][]audit.Finding{{a}, {a, b}, {}, {b}} {
		sql(t, url, `UPDATE finding_trend SET day = day - 1000; UPDATE finding_trend SET day = day + 998`)
		w.see(r, findings...)
	}
	var high []int
	for _, p := range must(w.OpenByDay(ctx, store.Everything(), 0, 6)) {
		high = append(high, p.Counts[audit.High.Rank()])
	}
	if diff := cmp.Diff([]int{1, 2, 2, 0, 0, 1}, high); diff != "" {
		t.Error(diff)
	}

	check(w.SavePullRequests(ctx, r.ID, []audit.PullRequest{
		{Number: 1, State: audit.PROpen}, {Number: 2, State: audit.PRMerged}, {Number: 3, State: audit.PRRefused}, {Number: 4, State: audit.PRWithdrawn},
	}))
	sql(t, url, `UPDATE pull_requests SET opened_at = opened_at - interval '1 week' WHERE number > 1`)
	weeks := must(w.PullRequestsByWeek(ctx, store.Everything(), 2))
	if diff := cmp.Diff([][]int{{3, 0, 0}, {1, 1, 2}}, [][]int{weeks[0].Counts, weeks[1].Counts}); diff != "" {
		t.Error(diff)
	}
}
