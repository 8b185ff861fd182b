package security

import (
	"sentinel/audit"
)

func headerInjection() rule {
	return rule{
		Rule: audit.Rule{
			ID: "header-injection", Title: "Header injection", CWE: []int{113, 93}, Severity: audit.Medium,
			Doc: "Request data goes into a response header through a server that does not refuse line breaks, or chooses a" +
				" header's name, so whoever sends it can add headers of their own.",
			Advice: "Refuse values that hold a line break, and keep header names constant.",
		},
		Reaches: "a response header",
	}
}
