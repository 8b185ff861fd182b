package injection

import (
	"sentinel/analysts/security/rule"
	"sentinel/audit"
	"sentinel/internal/python/flow"
)

func headerInjection() rule.Rule {
	return rule.Rule{
		Rule: audit.Rule{
			ID: "header-injection", Title: "Header injection", CWE: []int{113, 93}, Severity: audit.Medium,
			Doc: "Request data goes into a response header through a server that does not refuse line breaks, or chooses a" +
				" header's name, so whoever sends it can add headers of their own.",
			Advice: "Refuse values that hold a line break, and keep header names constant.",
		},
		Aliases: "header crlf",
		Flow:    flow.Rule{Context: flow.Header, Narrow: narrowHeader},
		Reaches: "a response header",
	}
}

// narrowHeader leaves a Location that the request chooses to the open-redirect rule, whose cure ends both.
func narrowHeader(u flow.Use) *flow.Value {
	if u.Form = "header"; narrowRedirect(u) != nil {
		return nil
	}
	return u.Operand
}
