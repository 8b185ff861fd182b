package injection

import (
	"slices"
	"strings"

	"sentinel/analysts/security/rule"
	"sentinel/audit"
	"sentinel/internal/python/flow"
)

func noSQLInjection() rule.Rule {
	return rule.Rule{
		Rule: audit.Rule{
			ID: "nosql-injection", Title: "NoSQL injection", CWE: []int{943}, Severity: audit.High,
			Doc: "Request data decides the structure of a MongoDB filter. Parsed JSON can hold an operator such as {\"$ne\":" +
				" null} where a plain value was meant, and $where runs its text as JavaScript.",
			Advice: "Convert each value with str() or compare with $eq, and do not use $where.",
		},
		Aliases: "nosql mongo pymongo",
		Reaches: "a database filter, where it can be an operator",
		Flow:    flow.Rule{Forms: []string{"if-mapping"}, Narrow: narrowFilter},
	}
}

func narrowFilter(u flow.Use) *flow.Value {
	for _, operator := range []string{"$where", "$function"} {
		if script := u.Operand.Within(operator); script.Tainted() {
			return script
		}
	}
	named := slices.ContainsFunc([]string{"db", "coll", "mongo", "nosql"}, func(hint string) bool { return strings.Contains(u.Site.First().Text(), hint) })
	if u.Form == "if-mapping" && !u.Operand.IsMapping() && !u.Operand.Element().IsMapping() && !named {
		return nil
	}
	return u.Operand.Without("$eq", "$in", "$nin").Parsed()
}
