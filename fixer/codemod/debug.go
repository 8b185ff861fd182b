package codemod

import (
	"strings"

	"sentinel/internal/python/syntax"
)

// disableDebug makes debug mode something that the environment asks for. It is
// safe outside settings meant for development, and where Django has hosts to
// serve once it is off.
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
		if variable = "DJANGO_DEBUG"; len(hosts) == 0 || len(hosts) == 1 && hosts[0].Value.Kind() == syntax.List && !hosts[0].Value.First().OK() {
			return decline("without debug mode Django serves only ALLOWED_HOSTS, which is empty: list your hosts first")
		}
		steps = []string{"Check that something other than Django serves the static files: it does so only in debug mode."}
	} else if !strings.Contains(x.file.src, "flask") {
		variable = "DEBUG"
	}
	x.replace(s.value, x.use(s.value, "os", "environ")+x.file.code(`.get("`+variable+`") == "1"`))
	x.describe(title, "Debug mode shows internals to anyone who causes an error. It is now off unless "+variable+"=1 is set.", steps...)
	return nil
}

func (x *fix) isForDevelopment(n syntax.Node) bool {
	return speaksOf(x.file.Path+" "+n.Enclosing(syntax.Class).Name(), "dev development local test testing")
}
