// Package rules lists Sentinel's own security rules. Each is one file in the folder of its
// subject, with a fixture, testdata/<rule>.txtar. There `# want rule` marks each line that
// has a finding, and `# want rule?` one whose confidence is low.
package rules

import (
	"slices"
	"sync"

	"sentinel/analysts/security/rule"
	"sentinel/analysts/security/rules/access"
	"sentinel/analysts/security/rules/crypto"
	"sentinel/analysts/security/rules/injection"
	"sentinel/analysts/security/rules/secrets"
	"sentinel/analysts/security/rules/settings"
	"sentinel/audit"
	"sentinel/internal/python/flow"
)

var all = sync.OnceValue(func() (all []*rule.Rule) {
	for _, r := range slices.Concat(injection.Rules(), access.Rules(), crypto.Rules(), secrets.Rules(), settings.Rules()) {
		r.Analyst, r.Flow.ID = audit.Security, r.ID
		all = append(all, &r)
	}
	return all
})

// All lists the rules. The caller must not change them.
func All() []*rule.Rule { return all() }

// Following lists what the engine needs of the rules that follow data.
func Following() (following []flow.Rule) {
	for _, r := range All() {
		if r.Reaches != "" {
			following = append(following, r.Flow)
		}
	}
	return following
}

// Named returns the rule with an ID. For another check's rule it returns one with no aliases or traits.
func Named(id string) *rule.Rule {
	if i := slices.IndexFunc(All(), func(r *rule.Rule) bool { return r.ID == id }); i >= 0 {
		return All()[i]
	}
	return &rule.Rule{Rule: audit.Rule{ID: id}}
}
