package codemod

import (
	"sentinel/audit"
	"sentinel/fixer/codemod/fix"
	"sentinel/internal/python/syntax"
)

// hostsFix takes Django's allowed hosts from the environment in place of
// "*". The code does not show the real ones, so the PR asks for them.
func hostsFix() fix.Codemod {
	return fix.Codemod{Rule: "allowed-hosts", Basis: audit.OnIntent, Run: restrictHosts}
}

func restrictHosts(x *fix.Context) error {
	hosts := x.Setting("ALLOWED_HOSTS").Value
	if only, _ := hosts.First().StringValue(); !hosts.Is(syntax.List, syntax.Tuple) || len(hosts.Children()) != 1 || only != "*" {
		return fix.Decline(`the list holds more than "*"`)
	}
	if !x.IsDeployed(hosts) {
		return fix.Advise("these settings are for development, where any host may be meant")
	}
	x.Describe("Serve only known hosts", "Django now answers only for the hosts in DJANGO_ALLOWED_HOSTS, so a forged Host header cannot end up in links and mails.",
		hostsFromEnvironment(x, hosts))
	return nil
}

// hostsFromEnvironment replaces the list, and returns the step that this asks of the maintainer.
func hostsFromEnvironment(x *fix.Context, list syntax.Node) string {
	x.Replace(list, x.Use(list, "os", "environ")+x.File.Code(`.get("DJANGO_ALLOWED_HOSTS", "localhost,127.0.0.1").split(",")`))
	return "Set DJANGO_ALLOWED_HOSTS to your host names, separated by commas, in every deployment. Without it only localhost is served."
}
