package codemod

import "sentinel/internal/python/syntax"

// restrictHosts takes Django's allowed hosts from the environment in place of
// "*". The code does not show the real ones, so the PR asks for them.
func restrictHosts(x *fix) error {
	hosts := x.setting("ALLOWED_HOSTS").value
	if only, _ := hosts.First().StringValue(); !hosts.Is(syntax.List, syntax.Tuple) || len(hosts.Children()) != 1 || only != "*" {
		return decline(`the list holds more than "*"`)
	}
	if x.isForDevelopment(hosts) {
		return advise("these settings are for development, where any host may be meant")
	}
	x.describe("Serve only known hosts", "Django now answers only for the hosts in DJANGO_ALLOWED_HOSTS, so a forged Host header cannot end up in links and mails.",
		x.hostsFromEnvironment(hosts))
	return nil
}

// hostsFromEnvironment replaces the list, and returns the step that this asks of the maintainer.
func (x *fix) hostsFromEnvironment(list syntax.Node) string {
	x.replace(list, x.use(list, "os", "environ")+x.file.code(`.get("DJANGO_ALLOWED_HOSTS", "localhost,127.0.0.1").split(",")`))
	return "Set DJANGO_ALLOWED_HOSTS to your host names, separated by commas, in every deployment. Without it only localhost is served."
}
