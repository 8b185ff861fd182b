package store_test

import (
	"errors"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"sentinel/audit"
	"sentinel/internal/store"
)

func TestPushesCoalesce(t *testing.T) {
	w := newWorld(t)
	r := w.repository(1)
	w.lease(r)
	ids := make([]string, 20)
	var group sync.WaitGroup
	for i := range ids {
		group.Go(func() { ids[i] = w.enqueue(r, store.Pushed) })
	}
	group.Wait()
	if load := must(w.Load(t.Context())); load.Queued != 1 || ids[0] != ids[19] {
		t.Errorf("20 pushes queued %d audits", load.Queued)
	}
	if _, err := w.Claim(t.Context(), "w", false, time.Minute); !errors.Is(err, store.ErrNotFound) {
		t.Errorf("a push's audit started beside the running one: %v", err)
	}
}

func TestOneRepositoryDoesNotStarveTheRest(t *testing.T) {
	w := newWorld(t)
	large, small := w.repository(1), w.repository(2)
	for range 5 {
		w.enqueue(large, store.Submitted)
	}
	w.claim()
	if _, err := w.Claim(t.Context(), "w", true, time.Minute); !errors.Is(err, store.ErrNotFound) {
		t.Errorf("the busy repository took the last slot: %v", err)
	}
	w.enqueue(small, store.Scheduled)
	if got := w.claim().Audit.RepositoryID; got != small.ID {
		t.Errorf("repository %d came next, want the idle one", got)
	}
}

func TestAWorkerThatWakesCanDoNoHarm(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	id := w.enqueue(w.repository(1), store.Submitted)
	paused := must(w.Claim(ctx, "paused", false, time.Microsecond))
	if swept := must(w.Sweep(ctx)); !cmp.Equal(swept, []string{id}) {
		t.Fatalf("swept %v", swept)
	}
	heir := w.claim()
	_, reserve := paused.Budget(store.Caps{Audit: 1, Day: 1}).Reserve(ctx, 0.1)
	_, claim := paused.ClaimPR(ctx, "sentinel/a", 10)
	for name, err := range map[string]error{
		"renew": paused.Renew(ctx), "reserve": reserve, "claim": claim,
		"checkpoint": paused.SaveCheckpoint(ctx, audit.NodeScope, []byte("{}"), nil),
		"events":     paused.AddEvents(ctx, []audit.Event{{}}),
		"answer":     paused.Put(ctx, "k", []byte("v")),
		"history":    paused.Record(ctx, sighting()),
		"chunks":     paused.SaveIndex(ctx, store.Index{Commit: "c"}),
		"PRs":        paused.SavePullRequests(ctx, nil),
		"put back":   paused.PutBack(ctx, store.Setback{}),
		"end":        paused.End(ctx, store.Failed, store.Setback{}, audit.Report{}),
	} {
		if !errors.Is(err, store.ErrLeaseLost) {
			t.Errorf("%s: %v", name, err)
		}
	}
	check(heir.Renew(ctx))
}

func TestAnAuditThatKillsEveryWorkerFails(t *testing.T) {
	w := newWorld(t)
	id := w.enqueue(w.repository(1), store.Submitted)
	for range store.MaxSetbacks {
		must(w.Claim(t.Context(), "w", false, time.Microsecond))
		must(w.Sweep(t.Context()))
	}
	if a := w.audit(id); a.State != store.Failed || must(w.TakeNotice(t.Context())).Text == "" {
		t.Errorf("the audit is %s", a.State)
	}
}

func TestCancelAndResume(t *testing.T) {
	w, ctx, admin := newWorld(t), t.Context(), store.Admin("admin")
	l := w.lease(w.repository(1))
	id := l.Audit.ID
	check(l.SaveCheckpoint(ctx, audit.NodeSecurity, []byte(`{"text":"\u0000"}`), []audit.Trace{{Agent: "security"}}))
	check(l.AddEvents(ctx, []audit.Event{{Text: "a\x00"}, {Text: "b"}}))
	if err := w.Resume(ctx, admin, id); !errors.Is(err, store.ErrConflict) {
		t.Errorf("Resume of a running audit = %v", err)
	}
	if err := w.Cancel(ctx, store.Viewer{Login: "stranger"}, id); !errors.Is(err, store.ErrNotFound) {
		t.Errorf("Cancel out of scope = %v", err)
	}
	check(w.Cancel(ctx, admin, id))
	if err := l.Renew(ctx); !errors.Is(err, store.Cancelled{By: "admin"}) {
		t.Errorf("Renew = %v", err)
	}
	check(l.PutBack(ctx, store.Setback{}))
	events := must(w.Events(ctx, admin.Scope, id, 1, 10))
	if len(events) != 2 || events[0].Text != "b" || events[1].Seq != 3 || events[1].Name != "halted" {
		t.Errorf("events = %+v", events)
	}
	check(w.Resume(ctx, admin, id))
	check(w.claim().Renew(ctx))
	if len(must(w.Checkpoints(ctx, admin.Scope, id))) != 1 || len(must(w.Traces(ctx, admin.Scope, id))) != 1 {
		t.Error("the resumed audit lost its work")
	}
	if got := must(w.Actions(ctx, admin.Scope, 0, store.Page{})); got.Total != 2 || got.Items[0].Actor != "admin" {
		t.Errorf("actions = %+v", got)
	}
}

func TestScheduleQueuesEachServedRepositoryOnce(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	due, paused, fresh := w.repository(1), w.repository(2), w.repository(3)
	must(w.AddRepository(ctx, "other/submitted"))
	_, _, err := w.SetModes(ctx, store.Admin("admin"), paused.ID, store.ModeChange{Paused: new(true)})
	check(err)
	w.see(fresh)
	check(errors.Join(w.Schedule(ctx, 0), w.Schedule(ctx, time.Hour), w.Schedule(ctx, time.Hour)))
	queued := must(w.Audits(ctx, store.Everything(), store.AuditFilter{State: store.Queued}, store.Page{}))
	if queued.Total != 1 || queued.Items[0].RepositoryID != due.ID {
		t.Errorf("queued %+v", queued)
	}
}
