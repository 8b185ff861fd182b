package access

import (
	"strings"

	"sentinel/analysts/security/rule"
	"sentinel/audit"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/semantic"
	"sentinel/internal/python/syntax"
)

func clientSideAuthorization() rule.Rule {
	return rule.Rule{
		Rule: audit.Rule{
			ID: "client-side-authorization", Title: "Privilege taken from the request", CWE: []int{807, 565, 602, 290, 285, 284}, Severity: audit.High,
			Doc: "Code decides whether a visitor is an administrator from a plain cookie or header. The client writes both, " +
				"so anyone can claim the privilege.",
			Advice: "Keep the role on the server, with the signed-in user or in a signed session.",
		},
		OnAccess: true,
		On:       []syntax.Kind{syntax.If, syntax.Elif},
		Check:    checkPrivilege,
	}
}

func checkPrivilege(p *rule.Pass, branch syntax.Node) {
	const privileges = "admin isadmin administrator superuser staff role privilege authenticated loggedin logged"
	for test := range branch.First().Find(syntax.Comparison) {
		given, expected := test.First(), test.First().Next().Next()
		if !expected.Is(syntax.String, syntax.Integer) || test.Operator() != "==" && test.Operator() != "!=" || !naming.Mentions(test, privileges) {
			continue
		}
		if from := clientWritten(p, given); from != "" {
			p.ReportHabit(rule.Region(test), rule.Report{
				Site: test, Operand: given, Subject: from, Explanation: "A privilege is decided by a " + from + ", which the client can set to anything.",
				Doubt: rule.When(from == "header", "A proxy in front may set this header itself."),
				NoFix: "the code does not show where the server keeps its users' roles",
			})
		}
	}
}

// clientWritten says whether an expression is all or part of an unsigned "cookie" or a "header".
func clientWritten(p *rule.Pass, n syntax.Node) string {
	const maxLinks = 8
	for range maxLinks {
		for earlier := range semantic.Lineage(p.Module, n) {
			n = earlier
		}
		switch name := strings.TrimPrefix(n.Dotted(), "self."); {
		case naming.Among(name, "request.cookies request.COOKIES request.get_cookie get_cookie"):
			return "cookie"
		case naming.Among(name, "request.headers request.META"):
			return "header"
		case !n.Is(syntax.Call, syntax.Subscript, syntax.Attribute), n.Argument(-1, "secret").OK(), n.Name() == "decode" && n.Kind() == syntax.Call: // signed
			return ""
		}
		n = n.First()
	}
	return ""
}
