package security

import (
	"cmp"
	"slices"
	"strings"

	"sentinel/audit"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/syntax"
)

func debugEnabled() rule {
	return rule{
		Rule: audit.Rule{
			ID: "debug-enabled", Title: "Debug mode on", CWE: []int{489, 215, 209, 16}, Severity: audit.Medium,
			Doc: "A web framework runs in debug mode, always or by default, or serves the GraphiQL console. Anyone who causes an error then sees source and " +
				"settings, and Werkzeug's debugger also runs their code. Settings that are named for development are not reported.",
			Advice: "Turn debug mode on only from the environment, and leave it off by default.",
		},
		On:    settingsAnd(syntax.Call),
		Check: checkDebug,
	}
}

func checkDebug(p *pass, n syntax.Node) {
	s := settingAt(n)
	if n.Kind() == syntax.Call {
		s.value = debugByPosition(p, n)
	}
	if s.name == "graphiql" && p.IsOn(s.value) && s.call().OK() && !p.IsUndeployed(n) {
		p.ReportHabit(p.Module.Root(), report{Site: n, Operand: s.value, Severity: audit.Low, Explanation: "The GraphiQL console lets any visitor explore and query the whole schema."})
	}
	if n.Kind() != syntax.Call && !isDebugSwitch(p, s) || !p.IsOn(s.value) && !isOnByDefault(p, s.value) || p.IsUndeployed(n) {
		return
	}
	p.Report(report{Site: n, Operand: s.value, Explanation: "Debug mode is on, so anyone who causes an error sees the application's internals."})
}

// debugByPosition finds the switch in Flask's run(host, port, debug) and Werkzeug's run_simple.
func debugByPosition(p *pass, call syntax.Node) syntax.Node {
	switch name := call.Name(); {
	case name == "run" && (naming.Among(packageOf(p.Callee(call)), "flask quart") || naming.Among(call.First().First().Name(), "app application")):
		return call.Argument(2, "")
	case name == "run_simple" && packageOf(p.Callee(call)) == "werkzeug":
		return call.Argument(4, "")
	}
	return syntax.Node{}
}

func isDebugSwitch(p *pass, s setting) bool {
	switch s.name {
	case "DEBUG":
		if s.node.Kind() == syntax.Assignment && s.node.First().Kind() == syntax.Identifier {
			return !s.node.Enclosing(syntax.Function).OK() && holdsWebSettings(p)
		}
		return naming.SpeaksOf(cmp.Or(s.call(), s.node.Statement()).First().Text(), "config")
	case "debug", "use_debugger", "evalex", "serve_traceback":
		return isWebApplication(p, s)
	}
	return false
}

func holdsWebSettings(p *pass) bool {
	source := p.Scan(p.Module.Root()).Text()
	return strings.Contains(source, "from_object(__name__)") || naming.SpeaksOf(p.Module.Path, "settings") ||
		slices.ContainsFunc([]string{"SECRET_KEY", "INSTALLED_APPS", "ALLOWED_HOSTS", "SQLALCHEMY_"}, func(name string) bool { return strings.Contains(source, name) })
}

func isWebApplication(p *pass, s setting) bool {
	if library := packageOf(p.Owner(s)); naming.Among(library, webFrameworks+" flask_socketio") {
		return library != "django" // whose template engines have a debug mode that shows clients nothing
	}
	switch object := cmp.Or(s.call(), s.node).First(); {
	case s.node.Kind() == syntax.Pair, s.call().Name() == "dict", s.call().Name() == "__init__":
		return p.Imports("tornado")
	case object.Kind() == syntax.Attribute && (!s.call().OK() || object.Name() == "run"):
		return naming.SpeaksOf(object.First().Text(), "app application socketio")
	}
	return false
}

// isOnByDefault knows os.getenv("DEBUG", "true").lower() == "true" and the like.
func isOnByDefault(p *pass, value syntax.Node) bool {
	if value.Kind() == syntax.Not || naming.Among(value.Operator(), "!= and") {
		return false
	}
	for call := range value.Find(syntax.Call) {
		if text, _ := p.Fallback(call).StringValue(); naming.Among(strings.ToLower(text), "true 1") && naming.SpeaksOf(call.Argument(0, "").Text(), "debug") {
			return true
		}
	}
	return false
}
