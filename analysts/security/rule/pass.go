package rule

import (
	"cmp"
	"slices"
	"strings"

	"sentinel/audit"
	"sentinel/internal/project"
	"sentinel/internal/python/index"
	"sentinel/internal/python/semantic"
	"sentinel/internal/python/syntax"
)

// Checks lists the rules that look at each kind of node.
type Checks [256][]*Rule

// NewChecks sorts rules by the kinds in their On.
func NewChecks(rules []*Rule) *Checks {
	var checks Checks
	for _, r := range rules {
		for _, kind := range r.On {
			checks[kind] = append(checks[kind], r)
		}
	}
	return &checks
}

// Checked is what the checks found in a module.
type Checked struct {
	Findings   []audit.Finding
	Consulted  []int // the places of the other modules on which that depends
	Unfinished int   // the line at which the checks had read too much to go on, or 0
}

// A check may read a whole function for each of its lines, so these keep a pass's time linear in the module's size.
const (
	baseScan     = 32 << 20
	scansPerByte = 20
)

// Run checks one module.
func (c *Checks) Run(in *project.Project, m *index.Module) Checked {
	p := &Pass{Module: m, project: in, reader: semantic.NewReader(in.Index), habits: map[habit]int{}}
	p.reader.Read = func(other *index.Module, _ string) {
		if other != m && !slices.Contains(p.out.Consulted, other.Place) {
			p.out.Consulted = append(p.out.Consulted, other.Place)
		}
	}
	limit := baseScan + scansPerByte*len(m.Root().Text())
	for n := range m.Root().Find() {
		for _, p.rule = range c[n.Kind()] {
			p.rule.Check(p, n)
		}
		if p.scanned > limit {
			p.out.Unfinished = n.Line()
			break
		}
	}
	return p.out
}

// Pass is the rules' checks at work on one module. What they find is cached
// by the module's content, so a check learns of other files only through it.
type Pass struct {
	Module *index.Module

	project *project.Project
	reader  semantic.Reader
	rule    *Rule
	out     Checked
	habits  map[habit]int // the place among findings of the latest
	scanned int           // bytes, as Scan counts them
	named   syntax.Node   // the last question to Name, which every rule asks in turn
	name    string
}

// Scan returns code that a check is about to read whole, and counts it against the pass's limit.
func (p *Pass) Scan(code syntax.Node) syntax.Node {
	p.scanned += len(code.Text())
	return code
}

// Report is what a check says of one place.
type Report struct {
	Site        syntax.Node // the call, assignment or decorator
	Operand     syntax.Node // the bad value, if there is one
	Explanation string
	Subject     string         // by default the callee or the assigned name, as written
	Severity    audit.Severity // by default the rule's
	Doubt       string         // what is assumed, in a sentence; it makes the confidence low
	Step        string         // for a rule whose other findings have a path: what happens here, as the path's one step
	NoFix       string         // as in audit.Facts
}

// About says something of a setting.
func About(s semantic.Setting, explanation string) Report {
	return Report{Site: s.Site(), Operand: s.Value, Explanation: explanation}
}

// Report adds a finding of the rule whose check is running.
func (p *Pass) Report(r Report) { p.add(p.finding(r)) }

// habit is a mistake that code tends to repeat.
type habit struct {
	rule, subject string
	confidence    audit.Confidence
}

// ReportHabit is Report for such a mistake. Within a region, the first finding stands for the later ones of the same Subject.
func (p *Pass) ReportHabit(region syntax.Node, r Report) {
	found := p.finding(r)
	if p.rule.Suppresses(p.project, found) {
		return
	}
	i, seen := p.habits[habit{found.Rule, found.Subject, found.Confidence}]
	if !seen || p.out.Findings[i].Facts.Site.Start < region.Span().Start || p.out.Findings[i].Facts.Site.End > region.Span().End {
		p.add(found)
		return
	}
	first, repeat := &p.out.Findings[i], found.Facts.Site
	if p.rule.Literal {
		repeat = found.Facts.Operand // the masker is given the literals
	}
	if first.Facts.Site != found.Facts.Site {
		const more = " Later lines do the same."
		first.Explanation = strings.TrimSuffix(first.Explanation, more) + more
		first.Facts.Repeats = append(first.Facts.Repeats, repeat)
	}
}

func (p *Pass) add(f audit.Finding) {
	p.habits[habit{f.Rule, f.Subject, f.Confidence}] = len(p.out.Findings)
	p.out.Findings = append(p.out.Findings, f)
}

func (p *Pass) finding(r Report) audit.Finding {
	f := p.rule.At(p.Module, r.Site)
	f.Subject, f.Explanation, f.Severity = cmp.Or(r.Subject, f.Subject), r.Explanation, cmp.Or(r.Severity, f.Severity)
	f.Facts.Operand, f.Facts.NoFix = r.Operand.Span(), r.NoFix
	if r.Step != "" {
		f.Path = []audit.Hop{{File: f.File, Line: f.Line, Note: r.Step}}
	}
	if r.Site.Kind() == syntax.Call {
		f.Facts.Callee = p.Callee(r.Site)
		f.Facts.Library = semantic.Library(f.Facts.Callee)
	}
	Lower(&f, StageDoubt(semantic.StageOf(p.Module, r.Site)), r.Doubt)
	return f
}
