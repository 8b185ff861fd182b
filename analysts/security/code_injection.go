package security

import (
	"sentinel/audit"
)

func codeInjection() rule {
	return rule{
		Rule: audit.Rule{
			ID: "code-injection", Title: "Code injection", CWE: []int{94, 95}, Severity: audit.Critical,
			Doc: "Request data is run as Python, by eval, exec or the like, so whoever sends it can do anything that the " +
				"server can.",
			Advice: "Parse the data instead: ast.literal_eval or json.loads for values, a dictionary of functions for " +
				"choices.",
		},
		Reaches: "code that the server runs",
	}
}
