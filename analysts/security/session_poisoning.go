package security

import (
	"strings"

	"sentinel/audit"
	"sentinel/internal/python/flow"
)

func sessionPoisoning() rule {
	return rule{
		Rule: audit.Rule{
			ID: "session-poisoning", Title: "Untrusted data in the session", CWE: []int{501}, Severity: audit.Low,
			Doc: "Request data is stored in the session without being checked. Later code trusts what it finds there. A " +
				"value stored only at a sign-in is not reported.",
			Advice: "Validate the value first, or store an identifier that the server looked up.",
		},
		Reaches: "the session",
		Flow:    flow.Rule{Narrow: narrowSession},
		Once:    true,
	}
}

// narrowSession passes over a function that checks credentials, since the name that it stores has then been vouched for.
func narrowSession(u flow.Use) *flow.Value {
	before, _ := surroundings(u.Site)
	before = strings.ToLower(before)
	if strings.Contains(before, "passw") || strings.Contains(before, "pwd") || strings.Contains(before, "authenticate(") {
		return nil
	}
	return u.Operand
}
