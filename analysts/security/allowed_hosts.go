package security

import (
	"sentinel/audit"
	"sentinel/internal/python/syntax"
)

func allowedHosts() rule {
	return rule{
		Rule: audit.Rule{
			ID: "allowed-hosts", Title: "Any Host header accepted", CWE: []int{644, 183, 16}, Severity: audit.Low,
			Doc: "Django's ALLOWED_HOSTS holds \"*\", so a forged Host header ends up in the links that the site builds, such as " +
				"those in password-reset mails.",
			Advice: "List the site's host names, or read them from the environment.",
		},
		On:    []syntax.Kind{syntax.Assignment},
		Check: checkHosts,
	}
}

func checkHosts(p *pass, n syntax.Node) {
	s := settingAt(n)
	if s.name == "ALLOWED_HOSTS" && !n.Enclosing(syntax.Function).OK() && p.ItemWith(s.value, "*").OK() && !p.IsUndeployed(n) {
		p.Report(s.report("Django accepts any Host header, and builds links from it."))
	}
}
