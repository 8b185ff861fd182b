package injection

import (
	"cmp"

	"sentinel/analysts/security/rule"
	"sentinel/audit"
	"sentinel/internal/python/flow"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/syntax"
)

func templateInjection() rule.Rule {
	return rule.Rule{
		Rule: audit.Rule{
			ID: "template-injection", Title: "Template injection", CWE: []int{1336, 94, 79}, Severity: audit.Critical,
			Doc: "Request data becomes part of a template's source. Template expressions can reach Python's internals, so " +
				"whoever sends it can run code on the server.",
			Advice: "Keep the template constant, and pass the data as a variable when rendering it.",
		},
		Watch:   rule.WatchTemplate,
		Aliases: "702 ssti template",
		Evident: rendersData,
		Doubt: func(app *rule.Application, f *audit.Finding) string {
			site := app.Site(f)
			return cmp.Or(rule.When(site.Parent().Kind() == syntax.ExpressionStatement && site.Enclosing(syntax.Try).OK() && naming.Among(site.Name(), "Template from_string parse"),
				"The template is only compiled, to see whether it is valid."),
				rule.When(f.Facts.Library == "django" && app.IsWeb() && !app.OnlyThrough(f, isOpen), "Django's templates run no code, and users may be meant to write them."))
		},
		Reaches: "the source of a template",
		Flow:    flow.Rule{IfFilled: []string{rule.Stored}, Forms: []string{"file", "if-engine"}, Narrow: narrowTemplate},
	}
}

// rendersData reports whether Jinja, outside its sandbox, is given a template that is itself data: an entry of a caller's
// mapping, or a prompt for a language model, which people copy from each other and ship with models.
func rendersData(found flow.Flow, site syntax.Node) bool {
	isPrompt := naming.SpeaksOf(site.Enclosing(syntax.Class).Name()+" "+site.Enclosing(syntax.Function).Name()+" "+site.Argument(0, "source").Text(), "prompt chat")
	return found.Facts.Library == "jinja2" && (found.Entry.Kind == flow.Public && found.Keyed || isPrompt) && !rule.Calls(rule.Region(site), "read read_text")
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
