package injection

import (
	"cmp"

	"sentinel/analysts/security/rule"
	"sentinel/audit"
	"sentinel/internal/python/flow"
	"sentinel/internal/python/syntax"
)

func regexInjection() rule.Rule {
	return rule.Rule{
		Rule: audit.Rule{
			ID: "regex-injection", Title: "Regular expression injection", CWE: []int{1333, 400}, Severity: audit.Medium,
			Doc:    "Request data is used as a regular expression, so whoever sends it can make a match take hours.",
			Advice: "Escape the data with re.escape, or search for it as plain text.",
		},
		Aliases: "regex redos",
		Flow:    flow.Rule{Forms: []string{"filter"}, Narrow: narrowPattern},
		Doubt:   doubtPattern,
		Reaches: "a regular expression's pattern",
	}
}

// narrowPattern keeps, of a MongoDB filter, what it matches as a pattern.
func narrowPattern(u flow.Use) *flow.Value {
	if u.Form == "filter" {
		return u.Operand.Within("$regex")
	}
	return u.Operand
}

// doubtPattern is sure only of a pattern that a stranger can send. Searching by pattern is a common feature for those who are trusted.
func doubtPattern(app *rule.Application, f *audit.Finding) string {
	return cmp.Or(rule.When(app.Site(f).Parent().Kind() == syntax.ExpressionStatement && app.Site(f).Name() == "compile", "The pattern is only compiled, to see whether it is valid."),
		rule.When(f.Facts.Library != "re" && f.Facts.Library != "regex", "The pattern goes to a database, and users may be meant to search with one."),
		rule.When(!app.OnlyThrough(f, isOpen), "No route that is open to anyone is seen to send the pattern, and users may be meant to write one."))
}
