package store_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"sentinel/audit"
	"sentinel/internal/brakes"
	"sentinel/internal/store"
)

func TestFiftyAuditsNeverCrossACap(t *testing.T) {
	w, ctx, caps := newWorld(t), t.Context(), store.Caps{Audit: 0.05, Day: 1}
	var leases []*store.Lease
	for i := range int64(50) {
		leases = append(leases, w.lease(w.repository(i%20+1)))
	}
	owed := make([]float64, len(leases))
	var group sync.WaitGroup
	for i, l := range leases {
		group.Go(func() {
			random := rand.New(rand.NewPCG(5, uint64(i)))
			for {
				r, err := l.Budget(caps).Reserve(ctx, 0.02)
				if errors.Is(err, brakes.ErrOverBudget) {
					check(l.End(ctx, store.Done, store.Setback{}, audit.Report{}))
					return
				}
				check(err)
				if random.IntN(5) == 0 { // an attempt that is never settled, and ends its audit
					owed[i] += 0.02
					check(l.End(ctx, store.Halted, store.Setback{}, audit.Report{}))
					return
				}
				cost := 0.02 * random.Float64()
				check(r.Settle(ctx, audit.Usage{CostUSD: cost}))
				owed[i] += cost
			}
		})
	}
	group.Wait()
	total := 0.0
	for i, l := range leases {
		if total += owed[i]; owed[i] > caps.Audit || math.Abs(w.audit(l.Audit.ID).CostUSD-owed[i]) > 1e-9 {
			t.Errorf("an audit spent %f, and recorded %f", owed[i], w.audit(l.Audit.ID).CostUSD)
		}
	}
	check(w.DeleteInstallation(ctx, installation))
	if today := must(w.SpentToday(ctx)); total > caps.Day || total < caps.Day-0.02 || math.Abs(today-total) > 1e-9 {
		t.Errorf("spent %f, and recorded %f", total, today)
	}
}

func TestASpentDayFavoursTheRepositoryTomorrow(t *testing.T) {
	url, _ := pair.URLs(t)
	w, ctx, caps := worldOf(t, open(t, url)), t.Context(), store.Caps{Audit: 1, Day: 1}
	fed, starved := w.repository(1), w.repository(2)
	first := w.lease(fed)
	if reason := must(first.Ration(ctx, caps)); reason != "" {
		t.Fatal(reason)
	}
	must(first.Budget(caps).Reserve(ctx, 1))
	second := w.lease(starved)
	if must(second.Ration(ctx, caps)) == "" || w.audit(second.Audit.ID).RulesOnly == "" || must(w.TakeNotice(ctx)).Text == "" {
		t.Error("the second audit does not say that it ran on rules alone")
	}
	check(errors.Join(first.End(ctx, store.Done, store.Setback{}, audit.Report{}), second.End(ctx, store.Done, store.Setback{}, audit.Report{})))

	sql(t, url, `UPDATE repositories SET starved_on = starved_on - 1; UPDATE spend_days SET day = day - 1;
		UPDATE audits SET created_at = created_at - interval '1 day'`)
	w.enqueue(fed, store.Pushed)
	check(w.Schedule(ctx, 0))
	if next := w.claim(); next.Audit.RepositoryID != starved.ID || must(next.Ration(ctx, caps)) != "" {
		t.Errorf("%s came first", next.Audit.Repository)
	}
}

func TestTheDaysPRsAreSharedOut(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	a, b := w.lease(w.repository(1)), w.lease(w.repository(2))
	got := []bool{must(a.ClaimPR(ctx, "x", 2)), must(b.ClaimPR(ctx, "x", 2)), must(b.ClaimPR(ctx, "y", 2)), must(a.ClaimPR(ctx, "x", 2))}
	if !slices.Equal(got, []bool{true, true, false, true}) || must(w.ClaimedElsewhere(ctx, a.Audit.RepositoryID)) != 1 {
		t.Errorf("claims under a cap of 2: %v", got)
	}
}
