package injection

import (
	"sentinel/analysts/security/rule"
	"sentinel/audit"
	"sentinel/internal/python/flow"
	"sentinel/internal/python/naming"
)

func templateInjection() rule.Rule {
	return rule.Rule{
		Rule: audit.Rule{
			ID: "template-injection", Title: "Template injection", CWE: []int{1336, 94, 79}, Severity: audit.Critical,
			Doc: "Request data becomes part of a template's source. Template expressions can reach Python's internals, so " +
				"whoever sends it can run code on the server.",
			Advice: "Keep the template constant, and pass the data as a variable when rendering it.",
		},
		Aliases: "702 ssti template",
		Reaches: "the source of a template",
		Flow:    flow.Rule{IfFilled: []string{rule.Stored}, Forms: []string{"file", "if-engine"}, Narrow: narrowTemplate},
	}
}

func narrowTemplate(u flow.Use) *flow.Value {
	if u.Form == "if-engine" && !naming.Mentions(u.Site.First(), "env environment jinja jinja2 engine engines template templates") {
		return nil
	}
	if u.Kind == flow.Untraced && (u.Form != "" || naming.Among(u.Callee, "bottle.template django.template.Template django.template.Engine.from_string")) {
		return nil // Django's templates cannot run code, and Bottle's function also takes a name
	}
	return narrowWritten("templates", ".html")(u)
}
