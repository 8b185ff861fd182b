package suite

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"sentinel/internal/sandbox"
)

// runningFile is where the probe counts the tests done and planned, and names the running one on a second line.
const runningFile = "running"

// position is how far a run has come.
type position struct {
	done, planned int
	key, name     string // of the running test, if any; the launcher gives only a name
}

func positionOf(scratch string) (p position) {
	content, _ := sandbox.ReadFile(scratch, runningFile, 1<<20)
	counts, test, _ := strings.Cut(string(content), "\n")
	_, _ = fmt.Sscan(counts, &p.done, &p.planned) // there are none before the tests are collected
	p.key, p.name, _ = strings.Cut(test, " ")
	return p
}

// stall is the cause of a run's end when it makes no progress.
type stall string

func (s stall) Error() string { return string(s) }

// watched runs the command, tells how far it has come, and stops it when one step takes too large a share of its time.
func (r *Runner) watched(ctx context.Context, c sandbox.Command, tell func(position)) (sandbox.Result, error) {
	limit := r.builder.Limits.Time
	watched, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var idle atomic.Int64
	c.OnIdle = func(d time.Duration) { idle.Store(int64(d)) }
	go func() { stop(awaitStall(watched, c.Scratch, max(limit/10, min(limit/2, time.Minute)), &idle, tell)) }()
	result, err := r.builder.Sandbox.Run(watched, c)
	if cause, stalled := errors.AsType[stall](context.Cause(watched)); stalled && err != nil {
		return sandbox.Result{Exit: -1, Stopped: string(cause), TimedOut: true}, ctx.Err()
	}
	return result, err
}

// awaitStall gives three times a test's time to what lies outside tests and to the first test, which may make a database.
// A runner that only waits, before it has any test, gets a third: without a network, little can come.
func awaitStall(ctx context.Context, scratch string, perTest time.Duration, idle *atomic.Int64, tell func(position)) error {
	var seen position
	for since := time.Now(); ; {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(min(perTest/50, time.Second)):
		}
		if now := positionOf(scratch); now != seen {
			seen, since = now, time.Now()
			tell(now)
		}
		if patience := max(perTest/3, time.Second).Round(time.Second); seen == (position{}) && min(time.Duration(idle.Load()), time.Since(since)) > patience {
			return stall("the time limit of " + patience.String() + " for an idle wait before the first test")
		}
		allowed, what := 3*perTest, " outside any test"
		if seen.key != "" {
			what = " for one test"
			if seen.done > 0 {
				allowed = perTest
			}
		}
		if time.Since(since) > allowed {
			return stall("the time limit of " + allowed.String() + what)
		}
	}
}
