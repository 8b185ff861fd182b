package settings

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"sentinel/analysts/security/rule"
	"sentinel/audit"
	"sentinel/internal/python/index"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/semantic"
	"sentinel/internal/python/syntax"
)

func debugEnabled() rule.Rule {
	return rule.Rule{
		Rule: audit.Rule{
			ID: "debug-enabled", Title: "Debug mode on", CWE: []int{489, 215, 209, 16}, Severity: audit.Medium,
			Doc: "A web framework runs in debug mode, always or by default, or serves the GraphiQL console. Anyone who causes an error then sees source and " +
				"settings, and Werkzeug's debugger also runs their code. A development server that listens only on this machine has low confidence.",
			Advice: "Turn debug mode on only from the environment, and leave it off by default.",
		},
		Aliases:         "201 debug",
		MendedByRemoval: true,
		On:              rule.SettingsAnd(syntax.Call),
		Doubt:           doubtDebug,
		Check:           checkDebug,
	}
}

func checkDebug(p *rule.Pass, n syntax.Node) {
	s := semantic.SettingAt(n)
	if n.Kind() == syntax.Call {
		s.Value = debugByPosition(p, n)
	}
	if s.Name == "graphiql" && p.IsOn(s.Value) && s.Call().OK() {
		p.ReportHabit(p.Module.Root(), rule.Report{Site: n, Operand: s.Value, Severity: audit.Low, Explanation: "The GraphiQL console lets any visitor explore and query the whole schema.",
			Doubt: "The console may be offered on purpose."})
	}
	if n.Kind() != syntax.Call && !isDebugSwitch(p, s) || !p.IsOn(s.Value) && !isOnByDefault(p, s.Value) {
		return
	}
	p.Report(rule.Report{Site: n, Operand: s.Value, Explanation: "Debug mode is on, so anyone who causes an error sees the application's internals.",
		Doubt: rule.When(isLocalServer(p, cmp.Or(s.Call(), n)), "This starts a development server, which deployments are unlikely to use.")})
}

// doubtDebug also knows a variant of the settings, and a default: one in base settings, or one that is given to the application's own reader of settings.
func doubtDebug(app *rule.Application, f *audit.Finding) string {
	site := app.Site(f)
	value := site.Field(syntax.FieldRight)
	if semantic.Literal(value) == true && slices.ContainsFunc(site.Module.Stars(), func(star *index.Import) bool { return strings.HasPrefix(star.Module, ".") }) &&
		!naming.SpeaksOf(f.File, "prod production") {
		return "These settings build on others, and may be chosen only for debugging."
	}
	if value.Kind() == syntax.Call && app.Reader.Definition(site.Module, value.First()) != nil || naming.SpeaksOf(f.File, "base common default") {
		for other := range app.Naming("DEBUG") {
			if s := semantic.SettingAt(other.Parent()); s.Value.OK() && semantic.Literal(s.Value) == false {
				return "`DEBUG` is off in " + other.Module.Path + ", so this default may never apply."
			}
		}
	}
	return cmp.Or(rule.Overridden(app, f), rule.Replaceable(app, f), rule.Variant(app, f),
		rule.When(site.Enclosing(syntax.If).OK() && !semantic.InMain(site.Node), "Debug mode is on only under a condition."),
		rule.When(semantic.InMain(site.Node) && isServedOtherwise(app, f.File), "A production server seems to be started, and not this script."))
}

// isServedOtherwise reports whether a file is named for a production server to import, or the Dockerfile
// beside it, or else the one at the top, names such a server and does not start the file.
func isServedOtherwise(app *rule.Application, file string) bool {
	if naming.SpeaksOf(path.Base(file), "wsgi asgi") {
		return true
	}
	for _, folder := range []string{path.Dir(file), "."} {
		content, _ := app.Snapshot.Read(path.Join(folder, "Dockerfile"))
		if recipe := string(content); recipe != "" {
			return naming.SpeaksOf(recipe, "gunicorn uwsgi waitress uvicorn hypercorn") && !slices.ContainsFunc(strings.Split(recipe, "\n"), func(line string) bool {
				return naming.SpeaksOf(line, "cmd entrypoint") && strings.Contains(line, path.Base(file))
			})
		}
	}
	return false
}

// isLocalServer knows a call of run, or a switch beside one, that is not told to listen on every address.
func isLocalServer(p *rule.Pass, site syntax.Node) bool {
	if site.Kind() != syntax.Call || !strings.HasPrefix(site.Name(), "run") {
		starts := semantic.InMain(site) || site.Enclosing(syntax.Function).OK() && rule.Calls(rule.Region(site), "run")
		return starts && !rule.HasText(site.Statement().Parent(), "0.0.0.0")
	}
	return !naming.Among(p.Text(p.Fallback(p.Origin(cmp.Or(site.Argument(-1, "host"), site.Argument(0, "hostname"))))), "0.0.0.0 ::")
}

// debugByPosition finds the switch in Flask's run(host, port, debug) and Werkzeug's run_simple.
func debugByPosition(p *rule.Pass, call syntax.Node) syntax.Node {
	switch name := call.Name(); {
	case name == "run" && (naming.Among(semantic.Library(p.Callee(call)), "flask quart") || naming.Among(call.First().First().Name(), "app application")):
		return call.Argument(2, "")
	case name == "run_simple" && semantic.Library(p.Callee(call)) == "werkzeug":
		return call.Argument(4, "")
	}
	return syntax.Node{}
}

func isDebugSwitch(p *rule.Pass, s semantic.Setting) bool {
	switch s.Name {
	case "DEBUG":
		if s.Node.Kind() == syntax.Assignment && s.Node.First().Kind() == syntax.Identifier {
			return !s.Node.Enclosing(syntax.Function).OK() && holdsWebSettings(p)
		}
		return naming.Mentions(cmp.Or(s.Call(), s.Node.Statement()).First(), "config")
	case "debug", "use_debugger", "evalex", "serve_traceback":
		return isWebApplication(p, s)
	}
	return false
}

func holdsWebSettings(p *rule.Pass) bool {
	for id := range p.Scan(p.Module.Root()).Find(syntax.Identifier) {
		if name := id.Text(); strings.HasPrefix(name, "SQLALCHEMY_") || naming.Among(name, "SECRET_KEY INSTALLED_APPS ALLOWED_HOSTS DATABASES from_object") {
			return true
		}
	}
	return slices.Contains(strings.Split(p.Module.Name, "."), "settings") // where Django keeps them
}

func isWebApplication(p *rule.Pass, s semantic.Setting) bool {
	if library := semantic.Library(p.Owner(s)); naming.Among(library, rule.WebFrameworks+" flask_socketio") {
		return library != "django" // whose template engines have a debug mode that shows clients nothing
	}
	switch object := cmp.Or(s.Call(), s.Node).First(); {
	case s.Node.Kind() == syntax.Pair, s.Call().Name() == "dict", s.Call().Name() == "__init__":
		return p.Imports("tornado")
	case object.Kind() == syntax.Attribute && (!s.Call().OK() || object.Name() == "run"):
		return naming.Mentions(object.First(), "app application socketio")
	}
	return false
}

// isOnByDefault knows os.getenv("DEBUG", "true").lower() == "true" and the like.
func isOnByDefault(p *rule.Pass, value syntax.Node) bool {
	if value.Kind() == syntax.Not || naming.Among(value.Operator(), "!= and") {
		return false
	}
	for call := range value.Find(syntax.Call) {
		if text, _ := p.Fallback(call).StringValue(); naming.Among(strings.ToLower(text), "true 1") && naming.Mentions(call.Argument(0, ""), "debug") {
			return true
		}
	}
	return false
}
