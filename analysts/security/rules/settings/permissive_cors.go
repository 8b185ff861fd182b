package settings

import (
	"slices"

	"sentinel/analysts/security/rule"
	"sentinel/audit"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/semantic"
	"sentinel/internal/python/syntax"
)

func permissiveCORS() rule.Rule {
	return rule.Rule{
		Rule: audit.Rule{
			ID: "permissive-cors", Title: "Any origin allowed", CWE: []int{942, 346, 16}, Severity: audit.Medium,
			Doc: "Pages of any site may read the application's responses with the visitor's cookies. Opening a whole application " +
				"to any origin without credentials is reported at low severity; a wildcard header on one response is not reported.",
			Advice: "List the origins that you trust.",
		},
		Aliases:         "cors",
		MendedByRemoval: true,
		On:              rule.SettingsAnd(syntax.Call, syntax.Tuple),
		Check:           checkCORS,
		Doubt:           doubtCORS,
	}
}

func checkCORS(p *rule.Pass, n syntax.Node) {
	site, credentials := anyOrigin(p, n)
	if !site.OK() {
		return
	}
	r := rule.Report{Site: site, Subject: "origins", Severity: audit.Low, Explanation: "Pages of any site may read this application's responses.",
		NoFix: "the code does not show which origins need access", Doubt: "No cookies are sent, so the data may be meant for any site."}
	if credentials {
		r.Severity, r.Doubt, r.Explanation = audit.Medium, "", "Pages of any site may read this application's responses, with the visitor's cookies."
	}
	if n.Enclosing(syntax.If).OK() && rule.IsAskedFor(n, "cors") {
		r.Doubt = "This holds only when a setting asks for it."
	}
	p.ReportHabit(p.Module.Root(), r)
}

// anyOrigin returns the code that lets every origin in, and whether it does so with credentials.
func anyOrigin(p *rule.Pass, n syntax.Node) (site syntax.Node, credentials bool) {
	if n.Kind() == syntax.Call && naming.Among(p.Callee(n), "flask_cors.CORS flask_cors.cross_origin sanic_cors.CORS quart_cors.cors") {
		credentials = p.IsOn(n.Argument(-1, "supports_credentials"))
		if flaskAllowsAll(p, n) && (credentials || n.Name() != "cross_origin") {
			return n, credentials
		}
		return site, false
	}
	switch s := semantic.HeaderAt(n); s.Name {
	case "allow_origins", "allow_origin_regex":
		if p.ItemWith(s.Value, "* .*").OK() && s.Call().OK() {
			return s.Node, p.IsOn(s.Call().Argument(-1, "allow_credentials"))
		}
	case "CORS_ORIGIN_ALLOW_ALL", "CORS_ALLOW_ALL_ORIGINS":
		if p.IsOn(s.Value) {
			allowed := p.Module.Scope().Own("CORS_ALLOW_CREDENTIALS")
			return n, len(allowed) > 0 && p.IsOn(allowed[0].Value)
		}
	case "Access-Control-Allow-Origin", "access-control-allow-origin":
		origin := p.Origin(s.Value)
		echoes := naming.SpeaksOf(naming.Label(origin), "origin") && origin.Is(syntax.Call, syntax.Subscript, syntax.Attribute) &&
			naming.Mentions(origin, "request headers") && !testsOrigin(p, p.Scan(rule.Region(n)), origin)
		if echoes && naming.Mentions(p.Scan(n.Statement().Parent()), "credentials") { // browsers refuse credentials with "*"
			return n, true
		}
		if (echoes || p.ItemWith(origin, "*").OK()) && (seesEveryResponse(n) || naming.Mentions(p.Scan(n.Statement().Parent()), "credentials")) {
			return n, false
		}
	}
	return site, false
}

// seesEveryResponse knows a statement that a hook of the whole application runs unconditionally.
func seesEveryResponse(n syntax.Node) bool {
	hook := n.Statement().Parent().Parent()
	return hook.Kind() == syntax.Function && slices.ContainsFunc(hook.Decorators(), func(d syntax.Node) bool {
		return naming.Among(d.Name(), "after_request after_app_request middleware hook")
	})
}

// testsOrigin reports whether a function branches on more than whether the request has an origin.
func testsOrigin(p *rule.Pass, function, origin syntax.Node) bool {
	for branch := range function.Find(syntax.If) {
		for n := range branch.First().Find(syntax.Identifier, syntax.String) {
			if n != branch.First() && (p.Origin(n) == origin || n.Kind() == syntax.String && naming.Mentions(n, "origin")) {
				return true
			}
		}
	}
	return false
}

// flaskAllowsAll knows that Flask-CORS lets every origin in unless it is given some.
func flaskAllowsAll(p *rule.Pass, call syntax.Node) bool {
	for n := range call.Find(syntax.KeywordArgument, syntax.Pair, syntax.DictSplat) {
		if s := semantic.SettingAt(n); naming.Among(s.Name, "origins origin allow_origin") {
			return p.ItemWith(s.Value, "* .*").OK()
		} else if n.Kind() == syntax.DictSplat || s.Name == "resources" && !s.Value.Is(syntax.Dict, syntax.String) {
			return false
		}
	}
	return call.Argument(0, "app").OK() != (call.Name() == "cross_origin")
}

// doubtCORS knows that Flask-CORS also takes its origins from the application's settings.
func doubtCORS(app *rule.Application, f *audit.Finding) string {
	for _, setting := range []string{"CORS_ORIGINS", "CORS_RESOURCES"} {
		if f.Facts.Library == "flask_cors" && len(slices.Collect(app.Naming(setting))) > 0 {
			return "The application has a setting " + setting + ", which may narrow the origins."
		}
	}
	return ""
}
