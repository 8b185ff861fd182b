package graph

import (
	"fmt"
	"slices"
	"strings"

	"sentinel/analysts"
	"sentinel/analysts/quality"
	"sentinel/analysts/security"
	"sentinel/analysts/security/dependencies"
	"sentinel/analysts/security/semgrep"
	"sentinel/analysts/tests"
	"sentinel/audit"
	"sentinel/internal/config"
)

// Catalogue lists every rule, by ID.
func Catalogue() []audit.Rule {
	rules := slices.Concat(security.Rules(), semgrep.Rules(), dependencies.Rules(),
		analysts.ModelRules(), quality.Rules(), tests.Rules())
	slices.SortStableFunc(rules, func(a, b audit.Rule) int { return strings.Compare(a.ID, b.ID) })
	return slices.CompactFunc(rules, func(a, b audit.Rule) bool { return a.ID == b.ID })
}

// checkRuleNames refuses a misspelt rule, which would silently do nothing.
func checkRuleNames(settings config.Repo) error {
	var names []string
	for name := range settings.Rules {
		names = append(names, name)
	}
	for _, sink := range settings.Libraries.Sinks {
		names = append(names, sink.Rule)
	}
	for _, sanitiser := range settings.Libraries.Sanitisers {
		names = append(names, sanitiser.Rules...)
	}
	catalogue := Catalogue()
	for _, name := range slices.Sorted(slices.Values(names)) {
		if !slices.ContainsFunc(catalogue, func(rule audit.Rule) bool { return rule.ID == name }) {
			return fmt.Errorf("%.60q is not a rule: `sentinel rules` lists them", name)
		}
	}
	return nil
}
