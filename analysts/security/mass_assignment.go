package security

import (
	"sentinel/audit"
	"sentinel/internal/python/flow"
)

func massAssignment() rule {
	return rule{
		Rule: audit.Rule{
			ID: "mass-assignment", Title: "Mass assignment", CWE: []int{915}, Severity: audit.High,
			Doc: "Request data decides which fields of a model are set, so whoever sends it can set one that was not meant" +
				" for them, such as is_admin.",
			Advice: "Copy only the fields that the caller may set, by name.",
		},
		Reaches: "the names of the fields that are set",
		Flow:    flow.Rule{Narrow: narrowFields},
	}
}

// narrowFields keeps the keys of a mapping: tainted values under the program's own keys are no risk.
func narrowFields(u flow.Use) *flow.Value { return u.Operand.Keys() }
