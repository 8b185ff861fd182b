package access

import (
	"cmp"
	"regexp"
	"strings"
	"sync"

	"sentinel/analysts/security/rule"
	"sentinel/audit"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/syntax"
)

func userEnumeration() rule.Rule {
	return rule.Rule{
		Rule: audit.Rule{
			ID: "user-enumeration", Title: "Sign-in tells which accounts exist", CWE: []int{204, 203, 200}, Severity: audit.Low,
			Doc: "A sign-in answers an unknown user and a wrong password with different messages, so anyone can test which " +
				"names or addresses have an account.",
			Advice: "Give both cases the same message and status.",
		},
		On:    []syntax.Kind{syntax.Function},
		Check: checkSignIn,
	}
}

var (
	unknownUser = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)\b(?:user|username|email|account)\b.{0,30}(?:not found|not exist|n't exist|not registered)|\b(?:no such|unknown|invalid|incorrect|wrong) (?:user|username|email)\b`)
	})
	wrongPassword = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)\b(?:invalid|incorrect|wrong) password|password (?:is )?(?:incorrect|wrong|invalid|not correct)`)
	})
)

func checkSignIn(p *rule.Pass, function syntax.Node) {
	if name := function.Name(); !strings.Contains(name, "login") && !strings.Contains(name, "signin") && !strings.Contains(name, "sign_in") {
		return
	}
	var user, password syntax.Node
	for message := range function.Find(syntax.String) {
		switch text := message.Text(); {
		case naming.SpeaksOf(text, "or") || message == function.Docstring() || naming.SpeaksOf(message.Statement().First().First().Dotted(), "log logger logging print"):
		case wrongPassword().MatchString(text):
			password = message
		case unknownUser().MatchString(text):
			user = cmp.Or(user, message)
		}
	}
	if user.OK() && password.OK() {
		p.Report(rule.Report{Site: user, Subject: "message", Explanation: "An unknown user gets a different answer from a wrong password.",
			Doubt: "Many sites tell the two cases apart on purpose, or show who has an account elsewhere.", NoFix: "clients may rely on these answers"})
	}
}
