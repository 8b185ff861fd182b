// Package tests finds the functions that no test names or reaches. It reads the
// index and runs nothing, so it errs towards calling a function reached.
package tests

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"

	"sentinel/audit"
	"sentinel/internal/project"
	"sentinel/internal/python/index"
	"sentinel/internal/python/syntax"
	"sentinel/internal/repo"
)

// reported is how many functions become findings; the check's reason counts them all.
const reported = 5

// Rules lists the package's part of the catalogue.
func Rules() []audit.Rule { return []audit.Rule{untestedFunction()} }

func untestedFunction() audit.Rule {
	return audit.Rule{
		ID: "untested-function", Analyst: audit.Tests, Title: "Untested function", Severity: audit.Info,
		Doc: "A function that no test names, and that nothing a test names leads to. Only the five with the most branches " +
			"and callers are reported, and the check says how many there are. Scripts, examples, migrations, fallbacks for other platforms and " +
			"functions of one simple statement are not counted. It is never fixed: a test must say what a person expects.",
		Advice: "Write a test for it, or delete it if nothing uses it.",
	}
}

// Detector is the tests check.
type Detector struct{}

// Name implements project.Detector.
func (Detector) Name() audit.CheckName { return audit.CheckTests }

// gap is an untested function with what makes it matter.
type gap struct {
	*index.Symbol
	branches, callers int
}

func (g gap) weight() int {
	weight := (1 + g.branches) * (2 + min(g.callers, 8))
	if g.Node.Name()[0] == '_' {
		return weight / 2
	}
	return weight
}

// Detect implements project.Detector.
func (d Detector) Detect(ctx context.Context, p *project.Project) audit.Detection {
	r, err := reach(ctx, p.Index, p.Snapshot)
	if err != nil {
		return audit.Detection{Check: audit.Check{Name: d.Name(), Status: audit.Failed, Reason: err.Error()}}
	}
	var gaps []gap
	total := 0
	for _, s := range r.functions {
		if !worthATest(s) || !p.IsOwnModule(s.Module.Path) {
			continue
		}
		if total++; !r.reached[s] {
			gaps = append(gaps, gap{s, branches(s.Node), r.callers[s]})
		}
	}
	slices.SortStableFunc(gaps, func(a, b gap) int { return cmp.Compare(b.weight(), a.weight()) })
	result := audit.Detection{Check: audit.Checked(d.Name(), unread(p.Index))}
	if result.Check.Status == audit.OK {
		result.Check.Reason = summary(len(gaps), total, len(r.tests) > 0)
	}
	for _, g := range gaps[:min(len(gaps), reported)] {
		result.Findings = append(result.Findings, finding(p, g))
	}
	return result
}

// unread lists the files whose loss matters. Test folders also hold templates and
// deliberately broken samples, which no runner collects.
func unread(x *index.Index) map[string]string {
	files := maps.Clone(x.Unread())
	maps.DeleteFunc(files, func(file, _ string) bool {
		return repo.IsTest(file) && !repo.IsTest(path.Base(file))
	})
	return files
}

func summary(untested, total int, hasTests bool) string {
	switch {
	case total == 0:
		return ""
	case !hasTests:
		return "the repository has no tests"
	}
	return fmt.Sprintf("tests may reach %d of %d functions, going by names; this is not coverage", total-untested, total)
}

func finding(p *project.Project, g gap) audit.Finding {
	f := untestedFunction().Finding(audit.CheckTests)
	p.Place(&f, g.Module.Path, g.Node.Field(syntax.FieldName).Span())
	f.Subject = g.Name
	f.Explanation = fmt.Sprintf("No test names or reaches `%s` (lines: %d, branches: %d, known callers: %d).",
		g.Name, g.Node.EndLine()-g.Node.Line()+1, g.branches, g.callers)
	f.Facts.NoFix = "Sentinel does not write tests"
	return f
}

func branches(function syntax.Node) (n int) {
	for range function.Find(syntax.If, syntax.Elif, syntax.For, syntax.While, syntax.Except, syntax.Case, syntax.Conditional) {
		n++
	}
	return n
}

// worthATest leaves out inner functions, stubs, functions of one simple
// statement, and those that are defined only on some platform or version.
func worthATest(s *index.Symbol) bool {
	if s.Parent != nil && !s.IsMethod() || s.Node.Enclosing(syntax.If, syntax.Try).OK() {
		return false
	}
	statements := len(s.Node.Field(syntax.FieldBody).Children())
	if s.Node.Docstring().OK() {
		statements--
	}
	return statements > 1 || branches(s.Node) > 0
}
