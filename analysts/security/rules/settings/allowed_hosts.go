package settings

import (
	"sentinel/analysts/security/rule"
	"sentinel/audit"
	"sentinel/internal/python/semantic"
	"sentinel/internal/python/syntax"
)

func allowedHosts() rule.Rule {
	return rule.Rule{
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

func checkHosts(p *rule.Pass, n syntax.Node) {
	s := semantic.SettingAt(n)
	if s.Name == "ALLOWED_HOSTS" && !n.Enclosing(syntax.Function).OK() && p.ItemWith(s.Value, "*").OK() {
		r := rule.About(s, "Django accepts any Host header, and builds links from it.")
		r.Doubt = "A proxy in front may check the host, and self-hosted applications cannot know theirs."
		p.Report(r)
	}
}
