package guard

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

func TestATimeoutCountsFromItsMakingHoweverLateItIsConsulted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		ctx, cancel := withTimeout(t.Context(), time.Minute)
		defer cancel()
		time.Sleep(time.Second)
		if <-ctx.Done(); time.Since(start) != time.Minute || !errors.Is(ctx.Err(), context.DeadlineExceeded) {
			t.Errorf("ended after %v with %v", time.Since(start), ctx.Err())
		}
	})
}

func TestATimeoutIsCancelledBeforeOrAfterItIsConsulted(t *testing.T) {
	for _, consulted := range []bool{false, true} {
		ctx, cancel := withTimeout(t.Context(), time.Hour)
		if consulted && ctx.Err() != nil {
			t.Fatal(ctx.Err())
		}
		if cancel(); !errors.Is(ctx.Err(), context.Canceled) {
			t.Errorf("consulted %t: got %v", consulted, ctx.Err())
		}
	}
}
