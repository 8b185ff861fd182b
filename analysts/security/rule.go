// Package security holds Sentinel's own rules for Python, one a file, and the
// detector that runs them. It reads a project and writes only to its cache folder.
//
// A rule that follows data has sinks in models/*.yml. Any other has a Check. Each
// has a fixture, testdata/<rule>.txtar, in which `# want rule` marks every line
// that has a finding.
package security

import (
	"slices"

	"sentinel/audit"
	"sentinel/internal/python/flow"
	"sentinel/internal/python/index"
	"sentinel/internal/python/syntax"
)

// rule is a catalogue entry with the means to find it. It may use both means.
type rule struct {
	audit.Rule

	// Flow says how the engine judges the rule's sinks; its ID is filled in.
	Flow flow.Rule
	// Reaches ends the sentence "<data> reaches ...". Only rules that set it may have sinks.
	Reaches string
	// Once reports one finding for all that a function does with one source.
	Once bool
	// Uncalled reports a path from a parameter only if nothing in the repository calls its function.
	Uncalled bool
	// Amend, if set, may change a finding that the engine made.
	Amend func(f *audit.Finding, site syntax.Node)

	// Check is called on each node of the kinds in On, in every file but tests.
	On    []syntax.Kind
	Check func(*pass, syntax.Node)
}

// findingAt starts a finding. It has no evidence yet: see quote.
func (r *rule) findingAt(m *index.Module, site syntax.Node) audit.Finding {
	f := r.Finding(audit.CheckFlow)
	f.File, f.Line, f.EndLine, f.Subject, f.Facts.Site = m.Path, site.Line(), site.EndLine(), subjectOf(site), site.Span()
	if symbol := m.SymbolAt(site.Span().Start); symbol != nil {
		f.Symbol = symbol.Name
	}
	return f
}

// Kinds of taint that the models declare.
const (
	stored = "stored" // what a database returns
	typed  = "typed"  // what input() returns
)

func rules() []rule {
	all := slices.Concat([]rule{
		sqlInjection(), noSQLInjection(), lookupInjection(), commandInjection(), codeInjection(), templateInjection(), xss(),
		xpathInjection(), ldapInjection(), headerInjection(), regexInjection(), regexBacktracking(),
		pathTraversal(), archiveExtraction(), ssrf(), openRedirect(), unsafeDeserialization(), xxe(),
		massAssignment(), sessionPoisoning(),
	}, misuseRules())
	for i := range all {
		all[i].Analyst, all[i].Flow.ID = audit.Security, all[i].ID
	}
	return all
}

// Rules lists the rules of the flow check.
func Rules() []audit.Rule {
	var catalogue []audit.Rule
	for _, r := range rules() {
		catalogue = append(catalogue, r.Rule)
	}
	return catalogue
}
