// Package rule says what a security rule is, and holds what rules share. A rule sees code only
// as names, values and structure: never its comments, its layout or its file's name.
//
// A rule that follows data has sinks in the library models. One that looks at a place has a
// Check, and one that compares routes has a Survey.
package rule

import (
	"cmp"
	"strings"

	"sentinel/audit"
	"sentinel/internal/python/flow"
	"sentinel/internal/python/index"
	"sentinel/internal/python/syntax"
)

// Rule is all that Sentinel knows of one weakness: its catalogue entry, its traits, and the means to find it.
type Rule struct {
	audit.Rule

	// Aliases are the numbers of bandit's and ruff's rules for the same weakness, and the
	// words by which bandit and semgrep name theirs. Their ignore comments then count for this rule.
	Aliases string
	// Literal says that the weakness is a secret's own text, which is masked wherever it is shown.
	Literal bool
	// MendedByRemoval says that deleting the reported code is a true fix.
	MendedByRemoval bool
	// KnownByPlace says that a model's finding of the rule has its function alone for an identity, as stored decisions expect.
	KnownByPlace bool
	// ReadsNames says that the rule tells what a value is for from what variables are called.
	ReadsNames bool
	// OnAccess says that the weakness is mended by turning some callers away.
	OnAccess bool
	// Watch, if set, lets a witness show the rule's findings.
	Watch Watch

	// Flow says how the engine judges the rule's sinks; its ID is filled in.
	Flow flow.Rule
	// Reaches ends the sentence "<data> reaches ...". Only rules that set it may have sinks.
	Reaches string
	// Once reports one finding for all that a function does with one source.
	Once bool
	// Meant, if set, reports whether a whole flow is what the code is for, and so no finding.
	Meant func(found flow.Flow, site syntax.Node) bool
	// Evident, if set, reports whether the code at a sink is wrong whoever supplies the data. The doubts about its source are then dropped.
	Evident func(found flow.Flow, site syntax.Node) bool
	// Amend, if set, may change a finding that the engine made.
	Amend func(f *audit.Finding, site syntax.Node)

	// Check is called on each node of the kinds in On, in every file but tests.
	On    []syntax.Kind
	Check func(*Pass, syntax.Node)

	// Survey returns the findings that only the whole application shows.
	Survey func(*Rule, *Application) []audit.Finding
	// Doubt, if set, says why the rest of the application makes one of the rule's findings less sure, or "".
	Doubt func(*Application, *audit.Finding) string
}

// Kinds of taint that the models declare.
const (
	Stored = "stored" // what a database returns
	Typed  = "typed"  // what input() returns
)

// At starts a finding. It has no evidence yet, since findings are cached and a line of code may hold a secret.
func (r *Rule) At(m *index.Module, site syntax.Node) audit.Finding {
	f := r.Finding(audit.CheckFlow)
	f.File, f.Line, f.EndLine, f.Subject, f.Facts.Site = m.Path, site.Line(), site.EndLine(), subjectOf(site), site.Span()
	if symbol := m.SymbolAt(site.Span().Start); symbol != nil {
		f.Symbol = symbol.Name
	}
	return f
}

// subjectOf names a site in a way that survives changes to its arguments and layout.
func subjectOf(site syntax.Node) string {
	switch site.Kind() {
	case syntax.Call, syntax.Decorator:
		return cmp.Or(site.First().Dotted(), site.Name())
	case syntax.Assignment, syntax.AugmentedAssignment, syntax.Pair, syntax.KeywordArgument:
		return Spelling(site.First())
	}
	return strings.TrimSuffix(site.Kind().String(), "_statement")
}

// Spelling gives an expression's text without its spacing and its choice of quotes.
func Spelling(n syntax.Node) string {
	return strings.Join(strings.Fields(strings.ReplaceAll(n.Text(), `'`, `"`)), "")
}
