package suite

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"sentinel/internal/sandbox"
)

// runningFile is where the probe keeps the key and name of the running test, and nothing between tests.
const runningFile = "running"

// stall is the cause of a run's end when it makes no progress.
type stall string

func (s stall) Error() string { return string(s) }

// watched runs the command, and stops it when one step takes too large a share of its time.
func (r *Runner) watched(ctx context.Context, c sandbox.Command) (sandbox.Result, error) {
	limit := r.builder.Limits.Time
	watched, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	go func() { stop(awaitStall(watched, c.Scratch, max(limit/10, min(limit/2, time.Minute)))) }()
	result, err := r.builder.Sandbox.Run(watched, c)
	if cause, stalled := errors.AsType[stall](context.Cause(watched)); stalled && err != nil {
		return sandbox.Result{Exit: -1, Stopped: string(cause)}, ctx.Err()
	}
	return result, err
}

// awaitStall gives three times a test's time to what lies outside tests, such as making a database.
func awaitStall(ctx context.Context, scratch string, perTest time.Duration) error {
	var seen time.Time
	for since := time.Now(); ; {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(perTest / 50):
		}
		allowed, what := 3*perTest, " outside any test"
		if info, err := os.Lstat(filepath.Join(scratch, runningFile)); err == nil {
			if !info.ModTime().Equal(seen) {
				seen, since = info.ModTime(), time.Now()
			}
			if info.Size() > 0 {
				allowed, what = perTest, " for one test"
			}
		}
		if time.Since(since) > allowed {
			return stall("the time limit of " + allowed.String() + what)
		}
	}
}

func running(scratch string, show func(string) string) Test {
	content, _ := sandbox.ReadFile(scratch, runningFile, 1<<20)
	key, name, _ := strings.Cut(string(content), " ")
	return Test{Key: key, Name: show(name)}
}
