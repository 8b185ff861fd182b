package analysts

import "sentinel/audit"

// ModelRules lists the rules that only a model raises.
func ModelRules() []audit.Rule {
	return []audit.Rule{{
		ID: "missing-authentication", Analyst: audit.Security, Title: "Missing authentication", CWE: []int{306}, Severity: audit.High,
		Doc:    "A route reads private data or changes state, and nothing checks who is calling. Only a model raises this rule.",
		Advice: "Require a signed-in user, in the way that the application's other routes do.",
	}, {
		ID: "missing-authorization", Analyst: audit.Security, Title: "Missing ownership or permission check", CWE: []int{639, 862}, Severity: audit.High,
		Doc:    "A route acts on a record that the caller names, or does a privileged thing, without checking that this caller may. Only a model raises this rule.",
		Advice: "Limit the query to the current user's records, or check the permission before acting.",
	}, {
		ID: "data-exposure", Analyst: audit.Security, Title: "Sensitive data exposed", CWE: []int{200}, Severity: audit.Medium,
		Doc:    "A response holds data that its caller should not get, such as password hashes, tokens or settings. Only a model raises this rule.",
		Advice: "Return a fixed list of the fields that the caller needs.",
	}}
}

// Raisable gives, by agent, the rules under which it may raise findings of its
// own. The quality and tests agents have none: they only weigh candidates.
func Raisable() map[string][]string {
	lists := map[string][]string{string(audit.Quality): {}, string(audit.Tests): {}}
	for _, rule := range ModelRules() {
		lists[string(rule.Analyst)] = append(lists[string(rule.Analyst)], rule.ID)
	}
	return lists
}
