package security

import (
	"sentinel/audit"
)

func regexInjection() rule {
	return rule{
		Rule: audit.Rule{
			ID: "regex-injection", Title: "Regular expression injection", CWE: []int{1333, 400}, Severity: audit.Medium,
			Doc:    "Request data is used as a regular expression, so whoever sends it can make a match take hours.",
			Advice: "Escape the data with re.escape, or search for it as plain text.",
		},
		Reaches: "a regular expression's pattern",
	}
}
