package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"sentinel/audit"
	"sentinel/validate"
	"sentinel/validate/witness"
)

// timedEach is how many findings of a project are timed alone.
const timedEach = 5

// witnessTime times the search for the labelled apps' witnesses: all of an app's together, as an audit does, and some alone,
// so that each bears the application's whole start-up.
func (b *bench) witnessTime(ctx context.Context) error {
	apps, err := b.labelledApps()
	if err != nil {
		return err
	}
	header("Project", "Findings", "Together, for each", "Alone, median", "Runs in a repeat")
	var every []outcome
	for _, app := range apps {
		w, err := b.trueFindings(ctx, app)
		if err != nil {
			return err
		}
		w.timed(ctx, w.findings) // makes the environment ready
		count := max(1, len(w.findings))
		together, repeated := w.anew(ctx, w.findings), 0
		together.wall, together.cpu = together.wall/time.Duration(count), together.cpu/time.Duration(count)
		w.timed(audit.WithEvents(ctx, func(e audit.Event) { repeated += strings.Count(e.Text, "witnesses") }), w.findings)
		var alone []outcome
		for some := range slices.Chunk(w.findings, (count+timedEach-1)/timedEach) {
			alone = append(alone, w.anew(ctx, some[:1]))
		}
		w.Close()
		row(app.name, len(w.findings), medianTimes([]outcome{together}), medianTimes(alone), repeated)
		every = append(every, alone...)
	}
	row("all", "", "", medianTimes(every), "")
	return nil
}

// anew times a search whose results are not cached.
func (w witnessed) anew(ctx context.Context, findings []audit.Finding) outcome {
	_ = os.RemoveAll(filepath.Join(w.Project.CacheDir, witness.CacheKind))
	return w.timed(ctx, findings)
}

func (w witnessed) timed(ctx context.Context, findings []audit.Finding) outcome {
	start, before := time.Now(), cpuSoFar()
	v := validate.New(w.Options)
	v.Witness(ctx, findings, false)
	v.Close()
	return outcome{wall: time.Since(start), cpu: cpuSoFar() - before}
}

// cpuSoFar is the CPU time of this process and of those that it has waited for.
func cpuSoFar() (sum time.Duration) {
	for _, who := range []int{syscall.RUSAGE_SELF, syscall.RUSAGE_CHILDREN} {
		var usage syscall.Rusage
		_ = syscall.Getrusage(who, &usage)
		sum += time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	return sum
}

func medianTimes(runs []outcome) string {
	if len(runs) == 0 {
		return ""
	}
	middle := func(of func(outcome) time.Duration) float64 {
		return of(slices.SortedFunc(slices.Values(runs), func(a, b outcome) int { return cmp.Compare(of(a), of(b)) })[len(runs)/2]).Seconds()
	}
	return fmt.Sprintf("%.2f s, %.2f CPU-s", middle(func(o outcome) time.Duration { return o.wall }), middle(func(o outcome) time.Duration { return o.cpu }))
}
