package queue

import (
	"context"
	"log/slog"
	"time"
)

// Chore is something that is done at intervals.
type Chore struct {
	Doing string // completes "could not", in the log
	Every time.Duration
	Do    func(context.Context) error
}

// Repeat does the chore now, after each interval and on each signal, until the context ends.
func (c Chore) Repeat(ctx context.Context, signal <-chan struct{}) {
	tick := time.NewTicker(c.Every)
	defer tick.Stop()
	for failing := false; ctx.Err() == nil; {
		err := c.Do(ctx)
		if err != nil && ctx.Err() == nil && (!failing || c.Every >= 5*time.Second) { // an outage must not fill the log
			slog.WarnContext(ctx, "could not "+c.Doing, "error", err)
		}
		failing = err != nil
		select {
		case <-tick.C:
		case <-signal:
		case <-ctx.Done():
		}
	}
}
