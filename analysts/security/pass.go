package security

import (
	"cmp"
	"strings"

	"sentinel/audit"
	"sentinel/internal/project"
	"sentinel/internal/python/flow"
	"sentinel/internal/python/index"
	"sentinel/internal/python/syntax"
)

// pass is the rules' checks at work on one module. What they find is cached by
// the module's content, so a check learns of other files only through its evaluator.
type pass struct {
	Module *index.Module

	project  *project.Project
	values   *flow.Evaluator
	rule     *rule
	findings []audit.Finding
	habits   map[habit]int // the place among findings of the latest
	scanned  int           // bytes, as Scan counts them
	named    syntax.Node   // the last question to Name, which every rule asks in turn
	name     string
}

// Value evaluates an expression: constants are folded, also through variables
// that are assigned once and through imports.
func (p *pass) Value(n syntax.Node) *flow.Value { return p.values.Value(n) }

// Scan returns code that a check is about to read whole, and counts it against the pass's limit.
func (p *pass) Scan(code syntax.Node) syntax.Node {
	p.scanned += len(code.Text())
	return code
}

// Callee is the Name of what a call calls.
func (p *pass) Callee(call syntax.Node) string { return p.Name(call.First()) }

// Name resolves an expression through imports, aliases and variables that are
// assigned once: "hashlib.md5", "builtins.open", "requests.Session().get". It is
// empty when the object is unknown.
func (p *pass) Name(n syntax.Node) string {
	const maxLinks = 8
	if n != p.named {
		p.named, p.name = n, p.resolve(n, maxLinks)
	}
	return p.name
}

func (p *pass) resolve(n syntax.Node, fuel int) string {
	switch n = n.Unparen(); {
	case fuel == 0:
	case n.Kind() == syntax.Await:
		return p.resolve(n.First(), fuel)
	case n.Is(syntax.Call, syntax.Attribute):
		object := p.resolve(n.First(), fuel-1)
		if object != "" && n.Kind() == syntax.Call {
			return object + "()"
		} else if object != "" {
			return object + "." + n.Name()
		}
	case n.Kind() == syntax.Identifier:
		return p.resolveVariable(n, fuel)
	}
	return ""
}

func (p *pass) resolveVariable(n syntax.Node, fuel int) string {
	bindings := p.Module.Bindings(n)
	switch {
	case len(bindings) != 1:
	case bindings[0].Kind == index.Assigned:
		return p.resolve(bindings[0].Value, fuel-1)
	case bindings[0].Name.Parent().Kind() == syntax.AsTarget && bindings[0].Name.Enclosing(syntax.WithItem).OK():
		return p.resolve(bindings[0].Name.Parent().Parent().First(), fuel-1)
	}
	return p.Module.Resolve(n)
}

// report is what a check says of one place.
type report struct {
	Site        syntax.Node // the call, assignment or decorator
	Operand     syntax.Node // the bad value, if there is one
	Explanation string
	Subject     string         // by default the callee or the assigned name, as written
	Severity    audit.Severity // by default the rule's
	NoFix       string         // as in audit.Facts
}

// Report adds a finding of the rule whose check is running.
func (p *pass) Report(r report) { p.add(p.finding(r)) }

func (p *pass) add(f audit.Finding) {
	p.habits[habit{f.Rule, f.Subject}] = len(p.findings)
	p.findings = append(p.findings, f)
}

func (p *pass) finding(r report) audit.Finding {
	f := p.rule.findingAt(p.Module, r.Site)
	f.Subject, f.Explanation, f.Severity = cmp.Or(r.Subject, f.Subject), r.Explanation, cmp.Or(r.Severity, f.Severity)
	f.Facts.Operand, f.Facts.NoFix = r.Operand.Span(), r.NoFix
	if r.Site.Kind() == syntax.Call {
		f.Facts.Callee = p.Callee(r.Site)
		f.Facts.Library, _, _ = strings.Cut(f.Facts.Callee, ".")
	}
	return f
}

// subjectOf names a site in a way that survives changes to its arguments and layout.
func subjectOf(site syntax.Node) string {
	switch site.Kind() {
	case syntax.Call, syntax.Decorator:
		return cmp.Or(site.First().Dotted(), site.Name())
	case syntax.Assignment, syntax.AugmentedAssignment, syntax.Pair, syntax.KeywordArgument:
		return strings.Join(strings.Fields(strings.ReplaceAll(site.First().Text(), `'`, `"`)), "")
	}
	return strings.TrimSuffix(site.Kind().String(), "_statement")
}

// run returns the line at which the checks had read too much to go on, or 0.
func (p *pass) run(checks map[syntax.Kind][]*rule) (unfinished int) {
	var wanted [256][]*rule
	for kind, list := range checks {
		wanted[kind] = list
	}
	limit := baseScan + scansPerByte*len(p.Module.Root().Text())
	for n := range p.Module.Root().Find() {
		for _, p.rule = range wanted[n.Kind()] {
			p.rule.Check(p, n)
		}
		if p.scanned > limit {
			return n.Line()
		}
	}
	return 0
}

// A check may read a whole function for each of its lines, so these keep a pass's time linear in the module's size.
const (
	baseScan     = 32 << 20
	scansPerByte = 20
)
