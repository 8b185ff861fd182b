package injection

import (
	"sentinel/analysts/security/rule"
	"sentinel/audit"
	"sentinel/internal/python/flow"
	"sentinel/internal/python/naming"
)

func xpathInjection() rule.Rule {
	return rule.Rule{
		Rule: audit.Rule{
			ID: "xpath-injection", Title: "XPath injection", CWE: []int{643}, Severity: audit.High,
			Doc: "Request data becomes part of an XPath expression, so whoever sends it can select other parts of the " +
				"document.",
			Advice: "Pass values as XPath variables, as in tree.xpath(\"//user[@name=$name]\", name=name).",
		},
		Aliases: "xpath",
		Reaches: "an XPath expression",
		Flow:    flow.Rule{Context: flow.Expression},
		Doubt: func(app *rule.Application, f *audit.Finding) string {
			isInHelper := len(f.Facts.Sources) > 0 && f.Facts.Sources[0].Symbol != f.Symbol && app.IsWeb()
			return rule.When(isInHelper && !naming.Mentions(rule.Region(app.Site(f).Node), "user users password account accounts"),
				"The document is not seen to hold anything that the sender may not read.")
		},
	}
}
