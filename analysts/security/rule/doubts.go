package rule

import (
	"cmp"

	"sentinel/audit"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/semantic"
	"sentinel/internal/python/syntax"
)

// Lower lowers a finding's confidence for the first of some doubts that is not empty.
func Lower(f *audit.Finding, doubts ...string) {
	if doubt := cmp.Or(doubts...); doubt != "" {
		f.Lower(doubt)
	}
}

// When gives a doubt if a condition holds, and else none.
func When(holds bool, doubt string) string {
	if holds {
		return doubt
	}
	return ""
}

// StageDoubt says why code of a stage may never be deployed. It is empty for code that is.
func StageDoubt(stage semantic.Stage) string {
	switch stage {
	case semantic.Example:
		return "This seems to be an example or a demonstration."
	case semantic.Tooling:
		return "This seems to be a developer's script, which is not deployed."
	case semantic.Development:
		return "This seems to be only for development or tests."
	}
	return ""
}

// IsAskedFor reports whether code runs only under a condition that speaks of some words, which makes it its user's choice.
func IsAskedFor(n syntax.Node, words string) bool {
	for n = n.Enclosing(syntax.If, syntax.Elif, syntax.Conditional); n.OK(); n = n.Enclosing(syntax.If, syntax.Elif, syntax.Conditional) {
		condition := n.First()
		if n.Kind() == syntax.Conditional {
			condition = condition.Next()
		}
		if naming.Mentions(condition, words) {
			return true
		}
	}
	return false
}
