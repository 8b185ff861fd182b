package validate

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"sentinel/audit"
	"sentinel/internal/python/index"
	"sentinel/internal/python/manifest"
	"sentinel/validate/suite"
)

// testPlan is the run of one suite that a change needs.
type testPlan struct {
	comparison
	selection
}

// planTests picks, from each suite around the change, the tests that execute what it
// changes. Where none is known to and more have yet to run, the change awaits those.
func (v *Validator) planTests(ctx context.Context, t *trial) {
	t.plans, t.untested, t.awaited = nil, nil, map[string][]place{}
	bySuite := v.bySuite(t.files())
	for _, root := range slices.Sorted(maps.Keys(bySuite)) {
		s, ok := v.suites()[root]
		if !ok {
			t.untested = append(t.untested, unproven("no tests were found for %s", listed(bySuite[root])))
			continue
		}
		b := v.baseline(ctx, s)
		if b.cannot != "" {
			t.untested = append(t.untested, couldNotRun(b.cannot))
			continue
		}
		plan := testPlan{v.comparisonOf(t, b), v.choose(t, b, bySuite[root])}
		switch {
		case t.change.Bump != nil && !b.final && len(b.Passing()) == 0:
			t.awaited[root] = v.users(t.change.Bump.Package, bySuite[root])
		case t.change.Bump != nil && b.long():
			plan.only = drawn(quick, b.Passing())
		case !b.final && (plan.unproven != "" || len(b.Passing()) == 0):
			t.awaited[root] = t.places(bySuite[root])
		case b.long():
			plan.only = plan.likeliest(b.Passing())
		case !plan.all:
			plan.only = slices.DeleteFunc(b.Passing(), func(test suite.Test) bool { return !plan.chosen[test.Key] })
		}
		if len(plan.only) == 0 && !plan.all {
			t.untested = append(t.untested, unproven("%s", plan.unproven))
		} else {
			t.plans = append(t.plans, plan)
		}
	}
}

// places lists where the change edits Python, among some files.
func (t *trial) places(files []string) (places []place) {
	edits := audit.ByPath(t.change.Edits)
	for _, file := range files {
		at := place{file: file}
		for _, e := range edits[file] {
			at.spans = append(at.spans, audit.Span{Start: e.Start, End: e.End})
		}
		if t.isPython(file) {
			places = append(places, at)
		}
	}
	return places
}

// users lists the first few modules that import a package by its own name, or else the manifests that pin it.
func (v *Validator) users(name string, manifests []string) (places []place) {
	for _, m := range v.Project.Index.Modules() {
		if len(places) < 5 && slices.ContainsFunc(m.Imports(), func(i *index.Import) bool {
			top, _, _ := strings.Cut(i.Module, ".")
			return manifest.Normalise(top) == name
		}) {
			places = append(places, place{file: m.Path})
		}
	}
	if len(places) == 0 {
		return []place{{file: manifests[0]}}
	}
	return places
}

// likeliest picks the tests of a long suite that a change is tried on by itself, and forgets the others.
func (s selection) likeliest(passing []suite.Test) []suite.Test {
	var picked []suite.Test
	for _, keys := range []map[string]bool{s.onLines, s.chosen, nil} {
		if len(picked) == 0 && (keys != nil || s.all) {
			picked = drawn(quick/4, slices.DeleteFunc(slices.Clone(passing), func(test suite.Test) bool { return keys != nil && !keys[test.Key] }))
		}
	}
	for _, keys := range []map[string]bool{s.onLines, s.onFile} {
		maps.DeleteFunc(keys, func(key string, _ bool) bool {
			return !slices.ContainsFunc(picked, func(test suite.Test) bool { return test.Key == key })
		})
	}
	return picked
}

// drawn draws evenly as many tests as take about some time, and at least one.
func drawn(limit time.Duration, tests []suite.Test) (sample []suite.Test) {
	total := suite.Duration(tests)
	if total <= limit {
		return tests
	}
	n := max(1, int(float64(len(tests))*float64(limit)/float64(total)))
	for i := range n {
		sample = append(sample, tests[i*len(tests)/n])
	}
	return sample
}

// bySuite groups files by their suite's root, which is "" for those that have none.
func (v *Validator) bySuite(files []string) map[string][]string {
	groups := map[string][]string{}
	for _, file := range files {
		root := ""
		if s, ok := v.suites().For(file); ok {
			root = s.Root
		}
		groups[root] = append(groups[root], file)
	}
	return groups
}

// selection is what coverage says of a change.
type selection struct {
	all      bool            // it cannot tell which tests matter
	chosen   map[string]bool // by key
	onLines  map[string]bool // the tests that execute a changed line
	onFile   map[string]bool // those that execute a file whose imports or top level change
	unproven string          // the first part of the change that no test is known to execute
}

func (s *selection) add(tests []suite.Test, also map[string]bool) {
	for _, test := range tests {
		s.chosen[test.Key], also[test.Key] = true, true
	}
}

func (s *selection) doubt(format string, file string) {
	if s.unproven == "" {
		s.unproven = fmt.Sprintf(format, file)
	}
}

func (v *Validator) choose(t *trial, b *baseline, files []string) selection {
	s := selection{chosen: map[string]bool{}, onLines: map[string]bool{}, onFile: map[string]bool{}}
	edits := audit.ByPath(t.change.Edits)
	for _, file := range files {
		if b.Lines == nil || !t.isPython(file) || t.change.Bump != nil {
			s.all = true
			s.doubt("it is not known whether a test uses %s", file)
			continue
		}
		r := reachOf(v.Project.Index.Module(file), t.patched.Index.Module(file), edits[file])
		inFile, imported := b.Executing(file, suite.AnyLine)
		onLines, onImport := b.Executing(file, func(line int) bool { return r.lines[line] })
		s.add(onLines, s.onLines)
		switch {
		case len(inFile) == 0 && !imported:
			s.doubt("no test executes %s", file)
			continue
		case len(r.lines) == 0:
			s.add(inFile, s.onFile)
		case len(onLines) == 0 && !onImport:
			s.add(inFile[:min(1, len(inFile))], s.chosen) // shows that the file still loads
			s.doubt("no test executes the changed lines of %s", file)
		}
		for _, lines := range r.nested {
			if tests, outside := b.Executing(file, func(line int) bool { return lines[0] <= line && line <= lines[1] }); len(tests) == 0 && !outside {
				s.doubt("no test executes the changed lines of %s", file)
			}
		}
		s.all = s.all || r.topLevel || onImport || len(inFile) == 0
	}
	return s
}

func (s testPlan) testEdits(ctx context.Context, t *trial) verdict {
	o := s.outcome(ctx)
	t.unsettled = t.unsettled || o.unsettled()
	for _, key := range slices.Concat(o.Excused, o.Unreached) {
		delete(s.onLines, key)
		delete(s.onFile, key)
	}
	executing := maps.Clone(s.onLines)
	maps.Copy(executing, s.onFile)
	t.TestsOnChange += len(executing)
	switch result, bad := o.verdict(); {
	case len(o.Failures) > 0:
		return s.forWantOfVariables(ctx, t, result)
	case bad:
		return result
	case s.unproven != "":
		return unproven("%s; %s", s.unproven, result.detail)
	case len(s.onLines) > 0:
		return passed("%s executed the changed lines; %s", counted(len(s.onLines), "test"), result.detail)
	case len(s.onFile) > 0:
		return passed("%s executed the changed file; %s", counted(len(s.onFile), "test"), result.detail)
	case len(o.Unreached) > 0 && len(s.chosen) > 0:
		return unproven("the time limit came before the tests that execute the change; %s", result.detail)
	case len(o.Excused) > 0:
		return unproven("the tests that execute the change are flaky; %s", result.detail)
	default:
		return passed("the changed lines run when the tests import them; %s", result.detail)
	}
}

// testBump runs the suite in an environment that has the new version.
func (s testPlan) testBump(ctx context.Context, t *trial) verdict {
	bump := t.change.Bump
	c, err := s.reinstalled(ctx)
	if err != nil {
		t.unsettled = true
		return unproven("the tests could not run with %s %s: %s", bump.Package, bump.To, s.v.Mask(err.Error()))
	}
	if installed := c.setup.Env.Installed[bump.Package]; installed == "" || manifest.Compare(installed, bump.To) != 0 {
		return unproven("the tests' environment does not have %s %s", bump.Package, bump.To)
	}
	o := c.outcome(ctx)
	t.unsettled = t.unsettled || o.unsettled()
	result, bad := o.verdict()
	if bad {
		return result
	}
	return passed("with %s %s installed, %s", bump.Package, bump.To, result.detail)
}
