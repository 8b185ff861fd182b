package security

import (
	"strings"

	"sentinel/audit"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/syntax"
)

func autoescapeOff() rule {
	return rule{
		Rule: audit.Rule{
			ID: "autoescape-off", Title: "Templates do not escape", CWE: []int{79, 116, 16}, Severity: audit.Medium,
			Doc: "A web application's templates show values without escaping them, so any text from a user can become " +
				"script. Jinja environments in code that serves no pages are not reported.",
			Advice: "Pass autoescape=True, or select_autoescape() where some templates are not HTML.",
		},
		On:    settingsAnd(syntax.Call),
		Check: checkAutoescape,
	}
}

func checkAutoescape(p *pass, n syntax.Node) {
	s := settingAt(n)
	r := s.report("Templates show values without escaping them.")
	switch {
	case n.Kind() == syntax.Call && p.Callee(n) == "jinja2.Environment":
		if n.Argument(-1, "autoescape").OK() || n.Child(syntax.ArgumentList).Child(syntax.DictSplat).OK() || !n.Argument(-1, "loader").OK() ||
			!p.Imports(webFrameworks) || !strings.Contains(p.Scan(p.Module.Root()).Text(), ".html") {
			return
		}
		r.Site, r.Explanation = n, "Jinja does not escape values unless it is told to."
	case s.name != "autoescape" || s.value.Kind() != syntax.None && !p.IsOff(s.value) || !rendersPages(p, s):
		return
	}
	if !p.IsUndeployed(n) && !naming.SpeaksOf(n.Enclosing(syntax.Function).Name()+" "+settingAt(n.Enclosing(syntax.Assignment)).name, "mail email text txt plain subject sql") {
		p.Report(r)
	}
}

func rendersPages(p *pass, s setting) bool {
	if packageOf(p.Owner(s)) == "django" || s.node.First().Text() == "self.autoescape" {
		return false // one piece of plain text, or a filter's argument
	}
	source := p.Scan(p.Module.Root()).Text()
	return p.Imports(webFrameworks+" aiohttp_jinja2") || strings.Contains(source, "TEMPLATES") || packageOf(p.Owner(s)) == "jinja2" && strings.Contains(source, ".html")
}
