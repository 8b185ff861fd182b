package injection

import (
	"sentinel/analysts/security/rule"
	"sentinel/audit"
	"sentinel/internal/python/flow"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/syntax"
)

func lookupInjection() rule.Rule {
	return rule.Rule{
		Rule: audit.Rule{
			ID: "lookup-injection", Title: "Query filtered by any field", CWE: []int{943, 89, 200}, Severity: audit.High,
			Doc: "Request data names the fields by which an ORM filters, as in filter(**request.GET). Whoever sends it can test any " +
				"column, and in Django read one of a related table letter by letter, with user__password__startswith.",
			Advice: "Filter only by fields from a fixed list.",
		},
		Aliases: "orm lookup",
		Reaches: "the names of the fields that a query filters by",
		Flow:    flow.Rule{Context: flow.FieldName, Forms: []string{"if-manager"}, Narrow: narrowLookup},
	}
}

// narrowLookup keeps the keys of a mapping, unless the program chose their start and so the field.
func narrowLookup(u flow.Use) *flow.Value {
	keys := u.Operand.Keys()
	if keys.Lead() != "" || u.Form == "if-manager" && !naming.Mentions(u.Site.First(), "objects queryset") {
		return nil
	}
	if spread := u.Site.Field(syntax.FieldArguments).Child(syntax.DictSplat).First(); naming.Among(spread.Name(), "cleaned_data validated_data") ||
		spread.Name() == "data" && naming.Mentions(spread.First(), "serializer") {
		return nil // its keys are the declared fields
	}
	return keys
}
