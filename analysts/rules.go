package analysts

import (
	"sentinel/analysts/security/rules"
	"sentinel/audit"
)

// ModelRules lists the rules that a model may raise.
func ModelRules() (raisable []audit.Rule) {
	for _, r := range rules.All() {
		if r.Raisable {
			raisable = append(raisable, r.Rule)
		}
	}
	return raisable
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
