package secrets

import (
	"sentinel/analysts/security/rule"
	"sentinel/audit"
)

func dataExposure() rule.Rule {
	return rule.Rule{
		Rule: audit.Rule{
			ID: "data-exposure", Title: "Sensitive data exposed", CWE: []int{200}, Severity: audit.Medium,
			Doc:    "A response holds data that its caller should not get, such as password hashes, tokens or settings. Only a model raises this rule.",
			Advice: "Return a fixed list of the fields that the caller needs.",
		},
		OnAccess:        true,
		MendedByRemoval: true,
		KnownByPlace:    true,
	}
}
