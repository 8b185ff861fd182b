package codemod

import (
	"sentinel/audit"
	"sentinel/fixer/codemod/fix"
	"sentinel/internal/python/semantic"
	"sentinel/internal/python/syntax"
)

// debugFix makes debug mode something that the environment asks for. That is
// right outside settings meant for development. Django serves localhost for an
// empty ALLOWED_HOSTS only in debug mode, so that list is filled in too.
func debugFix() fix.Codemod {
	return fix.Codemod{Rule: "debug-enabled", Basis: audit.OnIntent, Run: disableDebug}
}

func disableDebug(x *fix.Context) error {
	s := x.Setting("debug DEBUG use_debugger TEMPLATE_DEBUG")
	lookup := semantic.LookupAt(x.File.Module, s.Value)
	own, byDefault := x.Constant(lookup.Key)
	if byDefault = byDefault && lookup.Default.Kind() == syntax.True; !isOn(s.Value) && !byDefault {
		return fix.Decline("debug mode is not turned on by a plain True")
	}
	if !x.IsDeployed(s.Value) {
		return fix.Advise("these settings are for development, where debug mode belongs")
	}
	const title = "Turn debug mode off"
	if call := s.Call(); call.OK() && s.Name != "DEBUG" && !byDefault {
		x.Drop(s.Value)
		x.Describe(title, "Debug mode shows internals to anyone who causes an error, and is now off.")
		if call.Name() == "run" && semantic.Imports(x.File.Module, "flask") {
			x.Summary += " Set FLASK_DEBUG=1 to turn it on for development."
		}
		return nil
	}
	var steps []string
	variable := "FLASK_DEBUG"
	if hosts := x.File.Scope().Own("ALLOWED_HOSTS"); len(hosts) > 0 || len(x.File.Scope().Own("INSTALLED_APPS")) > 0 {
		variable, steps = "DJANGO_DEBUG", []string{"Check that something other than Django serves the static files: it does so only in debug mode."}
		if len(hosts) == 0 {
			steps = append(steps, "Check that ALLOWED_HOSTS is set: without debug mode Django serves no other host.")
		} else if list := hosts[0].Value; len(hosts) == 1 && list.Kind() == syntax.List && !list.First().OK() {
			steps = append(steps, hostsFromEnvironment(x, list))
		}
	} else if !semantic.Imports(x.File.Module, "flask") {
		variable = "DEBUG"
	}
	if byDefault {
		variable = own
		x.Replace(lookup.Default, "False")
	} else {
		x.Replace(s.Value, x.Use(s.Value, "os", "environ")+x.File.Code(`.get("`+variable+`") == "1"`))
	}
	x.Describe(title, "Debug mode shows internals to anyone who causes an error. It is now off unless "+variable+"=1 is set.", steps...)
	return nil
}

func isOn(n syntax.Node) bool { return n.Kind() == syntax.True || n.Text() == "1" }
