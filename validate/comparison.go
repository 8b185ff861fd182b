package validate

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"sentinel/internal/memo"
	"sentinel/internal/python/index"
	"sentinel/internal/python/manifest"
	"sentinel/internal/repo"
	"sentinel/validate/suite"
)

// A patched run that takes this much longer than the baseline is taken to hang.
const (
	hangFactor = 5
	hangGrace  = 30 * time.Second
)

// comparison holds a patched run against the tests that pass in the baseline.
type comparison struct {
	v       *Validator
	base    *baseline
	setup   suite.Setup // the patched run's, which differs for a bump
	patched *repo.Snapshot
	index   *index.Index // of patched
	only    []suite.Test // nil for the whole suite
	explain bool
	purpose string   // for progress events
	known   *outcome // from a run shared with other changes
}

// outcome is what a comparison found.
type outcome struct {
	Passed    int
	Failures  []string     // the newly failing tests, each with its message
	Excused   []string     // the keys of tests that fail at times, or without the change too
	Guilty    []suite.Test // the same, as tests
	Unreached []string     // the keys of tests that the time limit left out
	Stopped   string       // the limit that only the patched run meets
	Cannot    string       // why nothing was learned
	Notes     string
}

// unsettled reports whether a limit or a fault of ours decided it.
func (o outcome) unsettled() bool { return o.Stopped != "" || o.Cannot != "" }

// verdict also reports whether it is worse than a pass.
func (o outcome) verdict() (verdict, bool) {
	switch {
	case o.Cannot != "":
		return couldNotRun(o.Cannot), true
	case o.Stopped != "":
		return regressed("the tests end without the change, but with it they are stopped by %s", o.Stopped), true
	case len(o.Failures) > 0:
		return regressed("%s: %s", counted(len(o.Failures), "newly failing test"), listed(o.Failures)), true
	case o.Passed == 0:
		return unproven("no test passes reliably, with or without the change"), true
	case len(o.Excused) > 0:
		return passed("%s passed, leaving aside %s%s", counted(o.Passed, "test"), counted(len(o.Excused), "flaky one"), o.Notes), false
	}
	return passed("%s passed%s", counted(o.Passed, "test"), o.Notes), false
}

func (v *Validator) comparisonOf(t *trial, b *baseline) comparison {
	return comparison{v: v, base: b, setup: b.Setup, patched: t.patched.Snapshot, index: t.patched.Index, purpose: "the tests with a change"}
}

// reinstalled runs the change with what its own manifests ask for, on the baseline's Python. After an error it is as it was.
func (c comparison) reinstalled(ctx context.Context) (comparison, error) {
	s := c.setup.Suite
	s.Pythons = []string{c.base.Env.Python.Version()}
	setup, err := c.v.runner.Prepare(ctx, s, c.patched, manifest.Read(c.patched, nil))
	if err == nil {
		c.setup = setup
	}
	return c, err
}

// expected lists the tests that must pass.
func (c comparison) expected() []suite.Test {
	if c.only == nil {
		return c.base.Passing()
	}
	return c.only
}

func (c comparison) entry() memo.Entry {
	key := []string{memo.Build(), c.v.Project.Snapshot.Digest(), c.patched.Digest(), c.setup.Fingerprint(), fmt.Sprint(c.only == nil)}
	for _, test := range c.expected() {
		key = append(key, test.Key)
	}
	return memo.In(c.v.Project.CacheDir, "test-runs", key...)
}

// outcome is kept by content, and only for a while if it is unsettled.
func (c comparison) outcome(ctx context.Context) outcome {
	if c.known != nil {
		return *c.known
	}
	var o outcome
	entry := c.entry()
	if entry.Load(&o, memo.Forever) && (!o.unsettled() || isRecent(entry, &o)) {
		return o
	}
	o, err := c.run(ctx)
	if o.Notes = c.base.notes(); err != nil {
		return outcome{Cannot: c.v.Mask(err.Error())}
	}
	if ctx.Err() == nil {
		entry.Save(o)
	}
	return o
}

func (c comparison) run(ctx context.Context) (outcome, error) {
	expected := c.expected()
	if left := c.notYetPassed(expected); len(left) == 0 {
		return outcome{Passed: len(expected)}, nil
	} else if len(left) < len(expected) {
		c.only = left
	}
	report, err := c.with(ctx, c.only)
	if err != nil {
		return outcome{}, err
	}
	if report.Stopped != "" {
		control, err := c.without(ctx, c.only)
		if control.Stopped != "" {
			return outcome{Cannot: "they were stopped by " + control.Stopped}, err
		}
		if err == nil {
			report, err = c.with(ctx, c.only)
		}
		if err != nil || report.Stopped != "" {
			return outcome{Stopped: report.Stopped}, err
		}
	}
	suspects := notPassing(c.expected(), report)
	guilty, err := c.convict(ctx, suspects)
	o := outcome{Guilty: guilty}
	for _, test := range report.With(suite.Unreached) {
		o.Unreached = append(o.Unreached, test.Key)
	}
	o.Passed = len(expected) - len(suspects) - len(o.Unreached)
	c.remember(passing(c.expected(), report))
	for _, test := range guilty {
		o.Failures = append(o.Failures, fmt.Sprintf("%s (%s)", test.Name, test.Message))
	}
	if len(guilty) == 0 {
		for _, test := range suspects {
			o.Excused = append(o.Excused, test.Key)
		}
	}
	return o, err
}

// passes is where the tests that passed with these edits are kept from one commit to the next.
// The edits may call what no test reached without them, so what their files import counts too.
func (c comparison) passes() memo.Entry {
	key := []string{"passes", memo.Build(), c.setup.Fingerprint()}
	for _, file := range c.patched.Edited() {
		files := []string{file}
		if m := c.index.Module(file); m != nil {
			for _, loaded := range c.index.Loads(m) {
				files = append(files, loaded.Path)
			}
		}
		for _, file := range files {
			stat, _ := c.patched.Stat(file)
			key = append(key, file, stat.Hash)
		}
	}
	return memo.In(c.v.Project.CacheDir, "test-runs", key...)
}

func (c comparison) remember(passed []suite.Test) {
	var known map[string]bool
	if !c.passes().Load(&known, memo.Forever) || known == nil {
		known = map[string]bool{}
	}
	for _, test := range passed {
		known[test.Key+test.Snapshot] = true
	}
	c.passes().Save(known)
}

// notYetPassed leaves out the tests that passed with these edits on an earlier commit, and that nothing has affected since.
func (c comparison) notYetPassed(tests []suite.Test) []suite.Test {
	var known map[string]bool
	c.passes().Load(&known, memo.Forever)
	now := c.v.Project.Snapshot.Digest()
	return slices.DeleteFunc(slices.Clone(tests), func(test suite.Test) bool { return test.Snapshot != now && known[test.Key+test.Snapshot] })
}

// convict keeps the suspects that fail twice more with the change and pass
// without it: run by themselves, or else among the tests that they first ran with.
func (c comparison) convict(ctx context.Context, suspects []suite.Test) ([]suite.Test, error) {
	if len(suspects) == 0 {
		return nil, nil
	}
	c.explain = true
	company := c.only
	if c.base.long() { // those of the same files will have to do
		company = slices.DeleteFunc(slices.Clone(c.expected()), func(test suite.Test) bool {
			return !slices.ContainsFunc(suspects, func(suspect suite.Test) bool { return suspect.File == test.File })
		})
	}
	for _, company := range [][]suite.Test{suspects, company} {
		left := suspects
		for rerun := 0; rerun < 2 && len(left) > 0; rerun++ {
			report, err := c.with(ctx, company)
			if err != nil {
				return nil, err
			}
			left = notPassing(left, report)
		}
		if len(left) == 0 {
			continue
		}
		control, err := c.without(ctx, company)
		if guilty := passing(left, control); err != nil || len(guilty) > 0 {
			return guilty, err
		}
	}
	return nil, nil
}

func (c comparison) with(ctx context.Context, only []suite.Test) (suite.Report, error) {
	request := suite.Request{Snapshot: c.patched, Only: only, Explain: c.explain, Purpose: c.purpose}
	if request.Time = hangFactor*(c.base.Startup+suite.Duration(c.base.Tests)) + hangGrace; c.base.long() {
		request.Time = hangFactor*(c.base.Startup+suite.Duration(only)) + hangGrace
	}
	if suite.Duration(only) > max(quick/2, c.base.Startup) {
		request.Spread = map[string]float64{}
		for _, test := range only {
			request.Spread[test.File] += test.Seconds
		}
	}
	return c.v.runner.Run(ctx, c.setup, request)
}

func (c comparison) without(ctx context.Context, only []suite.Test) (suite.Report, error) {
	c.setup, c.patched = c.base.Setup, c.v.Project.Snapshot
	return c.with(ctx, only)
}

func byKey(report suite.Report) map[string]suite.Test {
	tests := map[string]suite.Test{}
	for _, test := range report.Tests {
		if earlier, ok := tests[test.Key]; !ok || earlier.Outcome == suite.Passed {
			tests[test.Key] = test
		}
	}
	return tests
}

func passing(tests []suite.Test, report suite.Report) []suite.Test {
	ran := byKey(report)
	return slices.DeleteFunc(slices.Clone(tests), func(test suite.Test) bool { return ran[test.Key].Outcome != suite.Passed })
}

// notPassing lists the tests that failed, were skipped or vanished, each with a message that says which.
func notPassing(tests []suite.Test, report suite.Report) (bad []suite.Test) {
	ran := byKey(report)
	for _, test := range tests {
		switch now := ran[test.Key]; now.Outcome {
		case suite.Passed, suite.Unreached:
			continue
		case suite.Failed:
			test.Message = cmp.Or(now.Message, "failed")
		case suite.Skipped:
			test.Message = "now skipped"
		default:
			test.Message = "no longer runs: " + cmp.Or(report.Problem(), report.Stopped, "it has vanished")
		}
		bad = append(bad, test)
	}
	return bad
}
