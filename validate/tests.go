package validate

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"sentinel/audit"
	"sentinel/internal/python/manifest"
	"sentinel/internal/repo"
	"sentinel/validate/suite"
)

// testPlan is the run of one suite that a change needs.
type testPlan struct {
	comparison
	selection
}

// planTests picks, from each suite around the change, the tests that execute what it changes.
func (v *Validator) planTests(ctx context.Context, t *trial) {
	bySuite := v.bySuite(t.files())
	for _, root := range slices.Sorted(maps.Keys(bySuite)) {
		s, ok := v.suites()[root]
		if !ok {
			t.untested = append(t.untested, unproven("no tests were found for %s", listed(bySuite[root])))
			continue
		}
		b := v.baseline(ctx, s)
		if b.cannot != "" {
			t.untested = append(t.untested, unproven("the tests could not run: %s", b.cannot))
			continue
		}
		plan := testPlan{v.comparisonOf(t, b), v.choose(t, b, bySuite[root])}
		if !plan.all {
			if plan.only = slices.DeleteFunc(b.Passing(), func(test suite.Test) bool { return !plan.chosen[test.Key] }); len(plan.only) == 0 {
				t.untested = append(t.untested, unproven("%s", plan.unproven))
				continue
			}
		}
		t.plans = append(t.plans, plan)
	}
}

func (v *Validator) checkTests(ctx context.Context, t *trial) {
	var verdicts []verdict
	for _, plan := range t.plans {
		if t.change.Bump != nil {
			verdicts = append(verdicts, v.testBump(ctx, t, plan.base))
		} else {
			verdicts = append(verdicts, plan.testEdits(ctx, t))
		}
	}
	t.record(proofTests, worst(append(verdicts, t.untested...)))
}

// bySuite groups files by their suite's root, which is "" for those that have none.
func (v *Validator) bySuite(files []string) map[string][]string {
	groups := map[string][]string{}
	for _, file := range files {
		s, _ := v.suites().For(file)
		groups[s.Root] = append(groups[s.Root], file)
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
		if b.Lines == nil || !repo.IsPython(file) || t.change.Bump != nil {
			s.all = true
			s.doubt("it is not known whether a test uses %s", file)
			continue
		}
		r := reachOf(v.Project.Index.Module(file), t.patched.Index.Module(file), edits[file])
		inFile, imported := b.Executing(file, func(int) bool { return true })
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
	for _, key := range o.Excused {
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
	case len(o.Excused) > 0:
		return unproven("the tests that execute the change are flaky; %s", result.detail)
	default:
		return passed("the changed lines run when the tests import them; %s", result.detail)
	}
}

// testBump runs the whole suite in an environment that has the new version.
func (v *Validator) testBump(ctx context.Context, t *trial, b *baseline) verdict {
	bump := t.change.Bump
	c, err := v.comparisonOf(t, b).reinstalled(ctx)
	if err != nil {
		return unproven("the tests could not run with %s %s: %s", bump.Package, bump.To, v.Mask(err.Error()))
	}
	if installed := c.setup.Env.Installed[bump.Package]; installed == "" || manifest.Compare(installed, bump.To) != 0 {
		return unproven("the tests' environment does not have %s %s", bump.Package, bump.To)
	}
	result, bad := c.outcome(ctx).verdict()
	if bad {
		return result
	}
	return passed("with %s %s installed, %s", bump.Package, bump.To, result.detail)
}
