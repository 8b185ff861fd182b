package settings

import (
	"strings"

	"sentinel/analysts/security/rule"
	"sentinel/audit"
	"sentinel/internal/python/semantic"
	"sentinel/internal/python/syntax"
)

func pickledSession() rule.Rule {
	return rule.Rule{
		Rule: audit.Rule{
			ID: "pickled-session", Title: "Sessions are pickled", CWE: []int{502, 16}, Severity: audit.Medium,
			Doc: "Django reads sessions with pickle, so whoever can write a session can run code on the server. With sessions " +
				"in signed cookies, knowing SECRET_KEY is enough.",
			Advice: "Remove SESSION_SERIALIZER, whose default is JSON, and keep only plain data in the session.",
		},
		On:    []syntax.Kind{syntax.Assignment},
		Check: checkSessionSerializer,
	}
}

func checkSessionSerializer(p *rule.Pass, n syntax.Node) {
	if s := semantic.SettingAt(n); s.Name == "SESSION_SERIALIZER" && strings.HasSuffix(p.Text(s.Value), ".PickleSerializer") {
		r := rule.About(s, "Whoever can write a session can run code on the server.")
		r.NoFix = "existing sessions could no longer be read, and the code may keep objects in them"
		p.Report(r)
	}
}
