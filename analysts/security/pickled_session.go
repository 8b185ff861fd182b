package security

import (
	"strings"

	"sentinel/audit"
	"sentinel/internal/python/syntax"
)

func pickledSession() rule {
	return rule{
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

func checkSessionSerializer(p *pass, n syntax.Node) {
	if s := settingAt(n); s.name == "SESSION_SERIALIZER" && strings.HasSuffix(p.Value(s.value).Text(), ".PickleSerializer") && !p.IsUndeployed(n) {
		r := s.report("Whoever can write a session can run code on the server.")
		r.NoFix = "existing sessions could no longer be read, and the code may keep objects in them"
		p.Report(r)
	}
}
