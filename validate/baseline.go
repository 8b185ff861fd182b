package validate

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"sentinel/audit"
	"sentinel/validate/suite"
)

const (
	// fewTests is how many a suite may define and still be run whole at once.
	fewTests = 100
	// quick is how long a suite may take and still be run whole for a single change.
	quick = 20 * time.Second
	// maxRemedies bounds how often one stage is adjusted and run again.
	maxRemedies = 10
)

// budgets are the times of the stages that run the tests nearest to the changes. The last stage runs all that are left.
func budgets() []time.Duration {
	return []time.Duration{8 * time.Second, 30 * time.Second, 90 * time.Second}
}

// baseline is what a suite's traced runs on the unpatched repository have shown so far. One is never changed.
type baseline struct {
	suite.Setup
	suite.Report                 // of the tests that have run
	files        map[string]int  // the project's test files, with how many tests each defines
	done         map[string]bool // those that have run to their end
	stages       int
	final        bool   // no more will be run
	unreached    int    // the tests that the time limit left out
	cannot       string // why the suite can prove nothing, or ""
	earlier      ledger // from an earlier audit
}

// long reports whether the suite is too long to be run whole for each change.
func (b *baseline) long() bool {
	return !b.final || b.unreached > 0 || suite.Duration(b.Tests) > quick
}

// total is the number of the suite's tests, as far as it is known.
func (b *baseline) total() int {
	if b.final {
		return len(b.Tests) + b.unreached
	}
	total := len(b.Tests)
	for _, count := range b.left() {
		total += count
	}
	return total
}

// left gives the test files that have yet to run.
func (b *baseline) left() map[string]int {
	left := maps.Clone(b.files)
	maps.DeleteFunc(left, func(file string, _ int) bool { return b.done[file] })
	return left
}

// finished lists the files whose tests have all run. One that gave no test is not among them, as it may yet.
func (b *baseline) finished() (files []string) {
	for _, test := range b.Tests {
		if b.done[test.File] {
			files = append(files, test.File)
		}
	}
	slices.Sort(files)
	return slices.Compact(files)
}

// baselines holds each suite's, by root.
type baselines struct {
	mu     sync.Mutex
	byRoot map[string]chan *baseline // holds the baseline, or nil before it is known, unless someone is using it
}

func (b *baselines) slot(root string) chan *baseline {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.byRoot == nil {
		b.byRoot = map[string]chan *baseline{}
	}
	if b.byRoot[root] == nil {
		b.byRoot[root] = make(chan *baseline, 1)
		b.byRoot[root] <- nil
	}
	return b.byRoot[root]
}

// update replaces a suite's baseline by what next makes of it, unless ctx ends.
func (v *Validator) update(ctx context.Context, p suite.Project, next func(*baseline) *baseline) *baseline {
	stopped, slot := &baseline{cannot: "they were stopped", final: true}, v.baselines.slot(p.Root)
	select {
	case known := <-slot:
		defer func() { slot <- known }()
		b := known
		if b == nil {
			b = v.open(ctx, p)
		}
		if b = next(b); ctx.Err() != nil {
			return stopped
		}
		known = b
		return b
	case <-ctx.Done():
		return stopped
	}
}

// baseline gives what is known of a suite, and runs no test.
func (v *Validator) baseline(ctx context.Context, p suite.Project) *baseline {
	return v.update(ctx, p, func(b *baseline) *baseline { return b })
}

// extend runs a suite's next stage: the tests nearest to some places or, for none, all that are left.
func (v *Validator) extend(ctx context.Context, p suite.Project, places []place) *baseline {
	return v.update(ctx, p, func(b *baseline) *baseline {
		if b.final {
			return b
		}
		request := v.nextStage(b, places)
		audit.Emit(ctx, audit.Event{Kind: audit.Progress, Text: "running " + request.Purpose + ", with " + b.Name()})
		next := v.runStage(ctx, b, request).withoutFailedSteps()
		if ctx.Err() == nil {
			v.save(p, next)
		}
		return next
	})
}

func (v *Validator) nextStage(b *baseline, places []place) suite.Request {
	request := suite.Request{Snapshot: v.Project.Snapshot, Trace: true, Purpose: "the tests before any change"}
	left, count := b.left(), b.total()-len(b.Tests)
	known := b.Report
	if len(known.Tests) == 0 {
		known = b.earlier.Report
	}
	pace := time.Second / 4 // a test's time, until some have run
	if len(known.Tests) > 1 {
		pace = max(suite.Duration(known.Tests)/time.Duration(len(known.Tests)), time.Millisecond)
	}
	if len(known.Tests) <= 1 && count <= fewTests || pace*time.Duration(count) < quick/4 {
		return request
	}
	if b.stages < len(budgets()) && len(places) > 0 {
		budget := budgets()[b.stages]
		if room := int(budget/pace) * v.runner.Cores(); count > 2*room {
			request.Files, request.Budget, request.Purpose = v.nearest(b, places, room), budget, "the nearest tests before any change"
			maps.DeleteFunc(left, func(file string, _ int) bool { return !slices.Contains(request.Files, file) })
		}
	}
	request.Spread = map[string]float64{}
	for file, tests := range left {
		request.Spread[file] = float64(tests)
	}
	return request
}

// runStage adjusts the suite for as long as its failures suggest a way and the time limit
// lasts, and keeps the run in which most tests pass.
func (v *Validator) runStage(ctx context.Context, b *baseline, request suite.Request) *baseline {
	best := v.runOnce(ctx, b, b.Suite, request)
	last, spent := best, best.Took-b.Took
	for remedies := 0; last.Env.Dir != "" && remedies < maxRemedies+len(last.Skip) && spent < v.builder.Limits.Time && ctx.Err() == nil; remedies++ {
		adjusted, ok := last.Remedy(ctx, last.Report)
		if !ok {
			break
		}
		from := b
		if suite.Duration(last.Tests)-suite.Duration(b.Tests) > quick/4 { // too many to run again those that passed
			from = last.reopened(b)
		}
		last = v.runOnce(ctx, from, adjusted, request)
		spent += last.Took - from.Took
		// Of two runs that fail alike, the later is nearer to the cause, unless it tried another Python or command.
		nearer := (best.cannot != "" || best.Stopped != "") && last.Env.Python == best.Env.Python && last.From.Command == best.From.Command
		nearer = nearer && (last.Before == best.Before || last.Problem() != best.Problem()) // older releases that change nothing are no help
		if gain := cmp.Or(len(last.Passing())-len(best.Passing()), min(1, len(last.Passing()))*(len(best.Problems)-len(last.Problems))); gain > 0 || gain == 0 && nearer {
			best = last
		}
	}
	return best
}

// reopened is the baseline before a stage, with the tests that passed in it.
func (b *baseline) reopened(before *baseline) *baseline {
	again := *before
	again.Report = b.Keep(func(t suite.Test) bool { return t.Outcome == suite.Passed || before.done[t.File] })
	return &again
}

// runOnce adds one run to a baseline.
func (v *Validator) runOnce(ctx context.Context, from *baseline, s suite.Suite, request suite.Request) *baseline {
	b := *from
	var err error
	var ran suite.Report
	request.Skip, request.Except = from.Tests, from.finished()
	if s.Fingerprint() != from.Suite.Fingerprint() {
		b.Setup, err = v.runner.Prepare(ctx, s, v.Project.Snapshot, v.manifests())
	}
	if err == nil {
		ran, err = v.runner.Run(ctx, b.Setup, request)
	}
	if err != nil {
		return &baseline{Setup: suite.Setup{Suite: s}, cannot: v.Mask(err.Error()), final: true}
	}
	b.Problems, b.Faults, b.Stopped, b.TimedOut, b.During = nil, nil, "", false, suite.Test{}
	b.Report = b.Plus(ran.Keep(func(t suite.Test) bool { return t.Outcome != suite.Unreached }))
	b.stages, b.final, b.done = from.stages+1, request.Files == nil || !ran.Started, maps.Clone(from.done)
	files := request.Files
	if files == nil {
		files = slices.Collect(maps.Keys(b.files))
	}
	for _, file := range files {
		b.done[file] = ran.Stopped == "" && ran.Started || from.done[file]
	}
	for _, test := range ran.With(suite.Unreached) {
		b.done[test.File] = false
	}
	maps.DeleteFunc(b.done, func(_ string, done bool) bool { return !done })
	if b.unreached = len(ran.With(suite.Unreached)); ran.Stopped != "" || !ran.Started {
		b.final = false
		b.unreached, b.final = max(1, b.total()-len(b.Tests)), true
	}
	if !b.final {
		b.unreached = 0
	} else {
		b.cannot = b.obstacle()
	}
	return &b
}

// withoutFailedSteps spares later runs the set-up steps that failed.
func (b *baseline) withoutFailedSteps() *baseline {
	spared := *b
	spared.Steps, spared.Notes = nil, slices.Clone(b.Notes)
	for i, step := range b.Steps {
		if j := slices.IndexFunc(b.Faults, func(f suite.Fault) bool { return f.Step == i }); j < 0 {
			spared.Steps = append(spared.Steps, step)
		} else {
			spared.Notes = append(spared.Notes, b.Faults[j].String())
		}
	}
	spared.Faults = slices.DeleteFunc(slices.Clone(b.Faults), func(f suite.Fault) bool { return f.Step >= 0 })
	return &spared
}

func (b *baseline) obstacle() string {
	switch {
	case len(b.Passing()) > 0:
		return ""
	case b.TimedOut:
		return "they were stopped by " + b.Stopped + "; name a quicker `test` command in .sentinel.yml, or raise SENTINEL_TEST_TIMEOUT"
	case b.Stopped != "":
		return "they were stopped by " + b.Stopped
	case len(b.Tests) == 0:
		return b.Name() + " reported no test (" + cmp.Or(b.Problem(), "it found none") + ")" + b.notes()
	}
	cause := cmp.Or(b.Problem(), "all are skipped")
	if failed := b.With(suite.Failed); len(failed) > 0 {
		cause = cmp.Or(failed[0].Message, "they fail")
	}
	return "none passes without the change (" + cause + ")" + b.notes()
}

func (b *baseline) notes() string {
	notes := slices.Concat([]string{""}, b.Notes, b.Shortfalls)
	for _, fault := range b.Faults {
		notes = append(notes, fault.String())
	}
	if b.Env.Notes != "" {
		notes = append(notes, "in their environment "+b.Env.Notes)
	}
	return strings.Join(notes, "; ")
}

// couldNotRun is the verdict on a change whose suite can prove nothing.
func couldNotRun(why string) verdict {
	return unproven("the tests could not run, and `sentinel doctor PATH` shows how to mend that: %s", why)
}
