package codemod

import (
	"strings"

	"sentinel/internal/python/naming"
	"sentinel/internal/python/syntax"
)

// disableDebug makes debug mode something that the environment asks for. It is
// safe outside settings meant for development. Django serves localhost for an
// empty ALLOWED_HOSTS only in debug mode, so that list is filled in too.
func disableDebug(x *fix) error {
	s := x.setting("debug DEBUG use_debugger TEMPLATE_DEBUG")
	if !isOn(s.value) {
		return decline("debug mode is not turned on by a plain True")
	}
	if x.isForDevelopment(s.value) {
		return advise("these settings are for development, where debug mode belongs")
	}
	const title = "Turn debug mode off"
	if call := s.value.Parent().Parent().Parent(); s.isKeyword() && s.name != "DEBUG" {
		x.drop(s.value)
		x.describe(title, "Debug mode shows internals to anyone who causes an error, and is now off.")
		if call.Name() == "run" && strings.Contains(x.file.src, "flask") {
			x.Summary += " Set FLASK_DEBUG=1 to turn it on for development."
		}
		return nil
	}
	var steps []string
	variable := "FLASK_DEBUG"
	if hosts := x.file.Scope().Own("ALLOWED_HOSTS"); len(hosts) > 0 || len(x.file.Scope().Own("INSTALLED_APPS")) > 0 {
		variable, steps = "DJANGO_DEBUG", []string{"Check that something other than Django serves the static files: it does so only in debug mode."}
		if len(hosts) == 0 {
			steps = append(steps, "Check that ALLOWED_HOSTS is set: without debug mode Django serves no other host.")
		} else if list := hosts[0].Value; len(hosts) == 1 && list.Kind() == syntax.List && !list.First().OK() {
			steps = append(steps, x.hostsFromEnvironment(list))
		}
	} else if !strings.Contains(x.file.src, "flask") {
		variable = "DEBUG"
	}
	x.replace(s.value, x.use(s.value, "os", "environ")+x.file.code(`.get("`+variable+`") == "1"`))
	x.describe(title, "Debug mode shows internals to anyone who causes an error. It is now off unless "+variable+"=1 is set.", steps...)
	return nil
}

func (x *fix) isForDevelopment(n syntax.Node) bool {
	return naming.SpeaksOf(x.file.Path+" "+n.Enclosing(syntax.Class).Name(), "dev development local test testing")
}
