package brakes_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"sentinel/audit"
	"sentinel/internal/brakes"
)

func TestSwitchCancelsWorkInFlight(t *testing.T) {
	s := brakes.FileSwitch(filepath.Join(t.TempDir(), "home"))
	if err := s.Check(t.Context()); err != nil {
		t.Fatalf("a new switch is off, got %v", err)
	}
	ctx, stop := brakes.Watch(t.Context(), s)
	defer stop()
	if err := s.Set(t.Context(), true); err != nil {
		t.Fatal(err)
	}
	<-ctx.Done()
	if !errors.Is(context.Cause(ctx), brakes.ErrHalted) {
		t.Errorf("cause = %v", context.Cause(ctx))
	}
	if err := errors.Join(s.Set(t.Context(), false), s.Set(t.Context(), false), s.Check(t.Context())); err != nil {
		t.Errorf("after turning it off: %v", err)
	}
}

func TestUnreadableSwitchIsOn(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(file, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if err := brakes.FileSwitch(file).Check(t.Context()); !errors.Is(err, brakes.ErrHalted) {
		t.Errorf("got %v", err)
	}
}

func budgets(t *testing.T) map[string]brakes.Budget {
	return map[string]brakes.Budget{
		"cap":   brakes.NewCap(1),
		"daily": brakes.Daily{Home: t.TempDir(), Limit: 1},
		"all":   brakes.All{brakes.NewCap(1.5), brakes.NewCap(1)},
	}
}

func TestUnsettledReservationCountsAsSpent(t *testing.T) {
	for name, b := range budgets(t) {
		first, err := b.Reserve(t.Context(), 0.7)
		if err != nil {
			t.Fatal(name, err)
		}
		if _, err := b.Reserve(t.Context(), 0.7); !errors.Is(err, brakes.ErrOverBudget) {
			t.Errorf("%s: got %v", name, err)
		}
		if err := first.Settle(t.Context(), audit.Usage{CostUSD: 0.2}); err != nil {
			t.Fatal(name, err)
		}
		if _, err := b.Reserve(t.Context(), 0.7); err != nil {
			t.Errorf("%s, after settling: %v", name, err)
		}
	}
}

func TestParallelCallsUseTheCapAndNeverCrossIt(t *testing.T) {
	const most = 0.3
	for name, b := range budgets(t) {
		b = brakes.Patient(b)
		var cents atomic.Int64
		var group sync.WaitGroup
		for seed := range uint64(8) {
			group.Go(func() {
				random := rand.New(rand.NewPCG(seed, 1))
				for {
					r, err := b.Reserve(t.Context(), most)
					if err != nil {
						return
					}
					cost := 1 + random.Int64N(10)
					cents.Add(cost)
					if err := r.Settle(t.Context(), audit.Usage{CostUSD: float64(cost) / 100}); err != nil {
						t.Error(err)
					}
				}
			})
		}
		group.Wait()
		if spent := cents.Load(); spent > 100 || spent < 70 {
			t.Errorf("%s: spent %d cents of 100", name, spent)
		}
	}
}

func TestUnreadableLedgerRefusesSpending(t *testing.T) {
	daily := brakes.Daily{Home: t.TempDir(), Limit: 5}
	if _, err := daily.Reserve(t.Context(), 1); err != nil {
		t.Fatal(err)
	}
	for _, content := range []string{"garbage", "NaN", ""} {
		if err := os.WriteFile(filepath.Join(daily.Home, "spend", time.Now().UTC().Format(time.DateOnly)), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := daily.Reserve(t.Context(), 1); err == nil {
			t.Errorf("spent on a ledger of %q", content)
		}
	}
}
