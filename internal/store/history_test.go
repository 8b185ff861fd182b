package store_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"sentinel/audit"
	"sentinel/internal/store"
)

func TestHistory(t *testing.T) {
	w, ctx, admin := newWorld(t), t.Context(), store.Admin("admin")
	r, users, orders := w.repository(1), injection("db.py", "find", "users"), injection("100%\x00.py", "list", "orders")
	tallies := [][3]int{}
	for _, findings := range [][]audit.Finding{{users, orders}, {users, orders}, {orders}, {users, orders}} {
		a := w.see(r, findings...)
		tallies = append(tallies, [3]int{a.New, a.Fixed, a.Returned})
	}
	if diff := cmp.Diff([][3]int{{2, 0, 0}, {0, 0, 0}, {0, 1, 0}, {0, 0, 1}}, tallies); diff != "" {
		t.Error(diff)
	}
	if got := w.findings(store.FindingFilter{Text: "%"}); len(got) != 1 || got[0].Key != orders.ID {
		t.Errorf("a search for %% found %+v", got)
	}
	id := w.findings(store.FindingFilter{Text: "DB.PY"})[0].ID
	if err := w.Dismiss(ctx, store.Viewer{Login: "stranger"}, []int64{id}, "no"); !errors.Is(err, store.ErrNotFound) {
		t.Errorf("Dismiss out of scope = %v", err)
	}
	check(w.Dismiss(ctx, admin, []int64{id}, "test data"))
	w.see(r, orders)
	w.see(r, users, orders)
	f := must(w.Finding(ctx, admin.Scope, id))
	var kinds []string
	for _, h := range f.History {
		kinds = append(kinds, string(h.Kind))
	}
	if !cmp.Equal(kinds, []string{"new", "fixed", "returned", "dismissed", "fixed", "returned"}) || f.State != store.FindingDismissed || f.Detail.Evidence == "" {
		t.Errorf("the finding is %s after %v", f.State, kinds)
	}
	if open := must(w.Findings(ctx, admin.Scope, store.FindingFilter{State: store.FindingOpen}, store.Page{})); open.Total != 1 || len(open.Items) != 1 {
		t.Errorf("open: %+v", open)
	}
}

func TestOnlyALookAtTheLatestCommitFixes(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	r, f := w.repository(1), injection("db.py", "find", "users")
	slow := w.lease(r)
	check(slow.Pinned(ctx, "old", time.Now().Add(-time.Minute)))
	w.see(r, f)
	check(slow.Record(ctx, sighting()))
	blind := sighting()
	blind.Gone = func(audit.Finding) bool { return false }
	check(w.lease(r).Record(ctx, blind))
	if len(w.findings(store.FindingFilter{State: store.FindingOpen})) != 1 {
		t.Error("the finding was marked fixed")
	}
}

func TestARefusalFollowsAMoveAndHidesNoOtherSite(t *testing.T) {
	w, ctx, refused := newWorld(t), t.Context(), injection("db.py", "find", "users")
	r := w.repository(1)
	w.see(r, refused)
	check(w.SavePullRequests(ctx, r.ID, []audit.PullRequest{{Number: 4, State: audit.PRRefused, Findings: []string{refused.ID}}}))
	l := w.lease(r)
	for name, c := range map[string]struct {
		findings []audit.Finding
		want     bool // for the first
	}{
		"file renamed":     {[]audit.Finding{injection("models.py", "find", "users")}, true},
		"function renamed": {[]audit.Finding{injection("db.py", "lookup", "users")}, true},
		"both":             {[]audit.Finding{injection("models.py", "lookup", "users")}, true},
		"copied":           {[]audit.Finding{injection("copy.py", "find", "users"), refused}, false},
		"another query":    {[]audit.Finding{injection("db.py", "lookup", "orders")}, false},
		"two candidates":   {[]audit.Finding{injection("a.py", "find", "users"), injection("b.py", "find", "users")}, false},
	} {
		reasons, err := l.Decided(ctx, c.findings)
		if got := reasons[c.findings[0].ID] != ""; got != c.want || err != nil {
			t.Errorf("%s: refused = %t, %v", name, got, err)
		}
	}
	w.see(r, injection("models.py", "find", "users"))
	twice, twin := injection("models.py", "lookup", "users"), injection("twin.py", "find", "users")
	w.see(r, twice)
	w.see(r, twice, twin)
	if reasons, _ := l.Decided(ctx, []audit.Finding{twice, twin}); len(reasons) != 1 || reasons[twice.ID] == "" {
		t.Errorf("after two moves: %v", reasons)
	}
	like := must(w.Finding(ctx, store.Everything(), w.findings(store.FindingFilter{Text: "twin"})[0].ID)).Similar
	if len(like) != 1 || like[0].PRState != audit.PRRefused {
		t.Errorf("the twin is linked to %+v", like)
	}
}

func TestRelease(t *testing.T) {
	w, ctx, f := newWorld(t), t.Context(), injection("db.py", "find", "users")
	r := w.repository(1)
	f.Fix = &audit.Fix{Result: audit.Passed}
	l, seen := w.lease(r), sighting(f)
	check(l.Record(ctx, seen))
	repositories := must(w.Release(ctx, store.Admin("admin"), []int64{w.findings(store.FindingFilter{Held: true})[0].ID}))
	check(l.Record(ctx, seen))
	if !cmp.Equal(repositories, []int64{r.ID}) || !cmp.Equal(must(l.Released(ctx)), map[string]bool{f.ID: true}) || len(w.findings(store.FindingFilter{Held: true})) != 0 {
		t.Error("the fix is still held")
	}
}

func TestADisputeOutlastsDaysWithoutTheModel(t *testing.T) {
	w, ctx, f := newWorld(t), t.Context(), injection("db.py", "find", "users")
	r, disputed := w.repository(1), f
	disputed.Dispute = "the name is a constant"
	w.see(r, disputed)
	for range 2 {
		l := w.lease(r)
		must(l.Ration(ctx, store.Caps{}))
		check(l.Record(ctx, sighting(f)))
		if must(l.Decided(ctx, []audit.Finding{f}))[f.ID] == "" {
			t.Error("rules alone would open a PR that the model had disputed")
		}
	}
	if reasons := must(w.lease(r).Decided(ctx, []audit.Finding{f})); len(reasons) != 0 {
		t.Errorf("the model is not asked again: %v", reasons)
	}
}

func TestAClosedPullRequestKeepsItsFixThroughAReturn(t *testing.T) {
	w, ctx, f := newWorld(t), t.Context(), injection("db.py", "find", "users")
	r, fixed := w.repository(1), f
	fixed.Fix, fixed.Confidence, fixed.Witness = &audit.Fix{Change: "c", Result: audit.Passed}, audit.Confirmed, &audit.Witness{Status: audit.Shown}
	seen := sighting(fixed)
	seen.Changes = []audit.Change{{ID: "c", Diff: "the diff"}}
	check(w.lease(r).Record(ctx, seen))
	check(w.SavePullRequests(ctx, r.ID, []audit.PullRequest{{Number: 1, State: audit.PRRefused, Findings: []string{f.ID}}}))
	w.see(r)
	w.see(r, f)
	if got := must(w.Finding(ctx, store.Everything(), 1)); got.Change == nil || got.Change.Diff != "the diff" || got.Confidence != audit.Confirmed || got.Detail.Witness == nil {
		t.Errorf("it is now %+v", got)
	}
}

func TestTheNoticeOfNewFindingsWaitsForTheirWitnesses(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	cleared, shown := injection("cleared.py", "find", "users"), injection("shown.py", "list", "orders")
	cleared.Confidence, shown.Confidence = audit.HighConfidence, audit.LowConfidence
	l, early := w.lease(w.repository(1)), sighting(cleared, shown)
	early.Final = false
	check(l.Record(ctx, early))
	if notice, err := w.TakeNotice(ctx); !errors.Is(err, store.ErrNotFound) {
		t.Errorf("before the witnesses: %q, %v", notice.Text, err)
	}
	cleared.Confidence, shown.Confidence = audit.LowConfidence, audit.Confirmed
	check(l.Record(ctx, sighting(cleared, shown)))
	check(l.End(ctx, store.Done, store.Setback{}, audit.Report{}))
	if text := must(w.TakeNotice(ctx)).Text; !strings.Contains(text, "(shown.py:") || !strings.HasSuffix(text, ", confirmed") || strings.Contains(text, "cleared.py") {
		t.Errorf("the notice is %q", text)
	}
}

func TestAHaltedAuditStillTellsOfItsFindings(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	l, early := w.lease(w.repository(1)), sighting(injection("db.py", "find", "users"))
	early.Final = false
	check(l.Record(ctx, early))
	check(l.End(ctx, store.Halted, store.Setback{}, audit.Report{}))
	if text := must(w.TakeNotice(ctx)).Text; !strings.Contains(text, "(db.py:") {
		t.Errorf("the notice is %q", text)
	}
}
