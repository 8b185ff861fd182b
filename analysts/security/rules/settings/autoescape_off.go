package settings

import (
	"sentinel/analysts/security/rule"
	"sentinel/audit"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/semantic"
	"sentinel/internal/python/syntax"
)

func autoescapeOff() rule.Rule {
	return rule.Rule{
		Rule: audit.Rule{
			ID: "autoescape-off", Title: "Templates do not escape", CWE: []int{79, 116, 16}, Severity: audit.Medium,
			Doc: "A web application's templates show values without escaping them, so any text from a user can become " +
				"script. Jinja environments in code that names no page are not reported.",
			Advice: "Pass autoescape=True, or select_autoescape() where some templates are not HTML.",
		},
		Aliases: "701 autoescape",
		On:      rule.SettingsAnd(syntax.Call),
		Check:   checkAutoescape,
	}
}

func checkAutoescape(p *rule.Pass, n syntax.Node) {
	s := semantic.SettingAt(n)
	r := rule.About(s, "Templates show values without escaping them.")
	switch {
	case n.Kind() == syntax.Call && p.Callee(n) == "jinja2.Environment":
		if n.Argument(-1, "autoescape").OK() || n.Child(syntax.ArgumentList).Child(syntax.DictSplat).OK() || !n.Argument(-1, "loader").OK() ||
			!rule.HasText(p.Scan(p.Module.Root()), ".html") {
			return
		}
		r.Site, r.Explanation = n, "Jinja does not escape values unless it is told to."
		r.Doubt = "No outside value is seen to reach a page through this environment."
	case n.Kind() == syntax.Call && p.Callee(n) == "mako.lookup.TemplateLookup":
		if n.Argument(-1, "default_filters").OK() || n.Child(syntax.ArgumentList).Child(syntax.DictSplat).OK() || !p.Imports(rule.WebFrameworks) {
			return
		}
		r.Site, r.Explanation = n, "Mako does not escape values unless it is told to."
		r.Doubt, r.NoFix = "Each template may escape its own values.", "templates that escape their own values would do it twice"
	case s.Name != "autoescape" || s.Value.Kind() != syntax.None && !p.IsOff(s.Value) || !rendersPages(p, s):
		return
	case (naming.SpeaksOf(s.Call().Name(), "environment overlay template") || s.Node.First().Kind() == syntax.Subscript) && n.Enclosing(syntax.Function).OK():
		r.Doubt = "This is not the application's own environment, and may render other text than pages."
	}
	if !naming.SpeaksOf(n.Enclosing(syntax.Function).Name()+" "+semantic.SettingAt(n.Enclosing(syntax.Assignment)).Name, "mail email text txt plain subject sql") {
		p.Report(r)
	}
}

func rendersPages(p *rule.Pass, s semantic.Setting) bool {
	if semantic.Library(p.Owner(s)) == "django" || s.Node.First().Dotted() == "self.autoescape" {
		return false // one piece of plain text, or a filter's argument
	}
	module := p.Scan(p.Module.Root())
	return p.Imports(rule.WebFrameworks+" aiohttp_jinja2") || rule.Uses(module, "TEMPLATES") || semantic.Library(p.Owner(s)) == "jinja2" && rule.HasText(module, ".html")
}
