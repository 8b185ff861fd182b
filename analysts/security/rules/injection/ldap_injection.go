package injection

import (
	"sentinel/analysts/security/rule"
	"sentinel/audit"
)

func ldapInjection() rule.Rule {
	return rule.Rule{
		Rule: audit.Rule{
			ID: "ldap-injection", Title: "LDAP injection", CWE: []int{90}, Severity: audit.High,
			Doc: "Request data becomes part of an LDAP filter or base name, so whoever sends it can match other entries, " +
				"for instance to sign in as someone else.",
			Advice: "Escape each value with escape_filter_chars, or with escape_rdn in a name.",
		},
		Aliases: "ldap",
		Reaches: "an LDAP search",
	}
}
