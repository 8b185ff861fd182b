package settings

import (
	"slices"
	"strings"

	"sentinel/analysts/security/rule"
	"sentinel/audit"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/semantic"
	"sentinel/internal/python/syntax"
)

func insecureCookie() rule.Rule {
	return rule.Rule{
		Rule: audit.Rule{
			ID: "insecure-cookie", Title: "Unprotected cookie", CWE: []int{614, 1004, 319, 16}, Severity: audit.Low,
			Doc: "A cookie has its Secure flag turned off, or one that identifies a user lacks Secure or HttpOnly. It is then " +
				"sent over plain HTTP, or any script in the page can read it.",
			Advice: "Set secure=True and httponly=True, or the framework's settings for them.",
		},
		Aliases:    "cookie",
		On:         rule.SettingsAnd(syntax.Call),
		ReadsNames: true,
		Doubt:      rule.Overridden,
		Check:      checkCookie,
	}
}

const plainHTTP = "The application may be meant to work without HTTPS too."

func checkCookie(p *rule.Pass, n syntax.Node) {
	if n.Kind() == syntax.Call {
		checkSetCookie(p, n)
		return
	}
	s := semantic.SettingAt(n)
	switch s.Name {
	case "SESSION_COOKIE_SECURE", "SESSION_COOKIE_HTTPONLY", "CSRF_COOKIE_SECURE", "REMEMBER_COOKIE_SECURE", "REMEMBER_COOKIE_HTTPONLY", "JWT_COOKIE_SECURE":
	case "secure", "httponly", "cookie_secure", "cookie_httponly", "https_only":
		if !naming.SpeaksOf(s.Call().Name(), "storage middleware transport factory") || !naming.SpeaksOf(p.Owner(s), "session cookie") && !naming.Mentions(s.Call(), "session cookie") {
			return
		}
	default:
		return
	}
	if p.Constant(s.Value) == false {
		p.ReportHabit(p.Module.Root(), rule.Report{Site: n, Operand: s.Value, Subject: "cookie settings", Explanation: "`" + s.Name + "` is off, which leaves the cookie open to theft.",
			Doubt: rule.When(!naming.SpeaksOf(s.Name, "httponly") || n.Enclosing(syntax.If).OK(), plainHTTP)})
	}
}

func checkSetCookie(p *rule.Pass, call syntax.Node) {
	if name := call.Name(); name != "set_cookie" && name != "set_signed_cookie" && name != "set_secure_cookie" {
		return
	}
	value := call.Argument(1, "value")
	if text, ok := value.StringValue(); !value.OK() || ok && text == "" || value.Kind() == syntax.None ||
		call.Argument(-1, "max_age").Text() == "0" || call.Argument(-1, "expires").Text() == "0" {
		return // it deletes the cookie
	}
	if p.Definition(call.First()) != nil {
		return // the repository's own method, which is judged where it calls the framework
	}
	const secureAt = 6 // and then httponly, in Werkzeug, Django, Starlette and Falcon alike
	spreads := slices.ContainsFunc(call.Arguments(), func(a syntax.Argument) bool { return a.Stars > 0 })
	offByDefault := !spreads && !p.Imports("falcon")
	name := strings.Join(rule.NamesIn(p.Origin(call.Argument(0, "key"))), " ") + " " + p.Text(call.Argument(0, "key")) + " " + naming.Label(value)
	identifies := naming.SpeaksOf(name, "session sessionid sid token auth jwt user userid uid username login remember admin role password") && !naming.SpeaksOf(name, "csrf xsrf")
	var lacking []string
	doubt := plainHTTP
	for i, flag := range []string{"Secure", "HttpOnly"} {
		given := call.Argument(secureAt+i, strings.ToLower(flag))
		if given.OK() && p.Constant(given) == false && (identifies || flag == "Secure") || !given.OK() && identifies && offByDefault {
			if lacking = append(lacking, flag); given.OK() && flag == "Secure" || flag == "HttpOnly" && p.Constant(value) == nil && !naming.Mentions(p.Origin(value), "request") && naming.SpeaksOf(name, "session sessionid sid token auth jwt") {
				doubt = ""
			} else if flag == "HttpOnly" && doubt != "" {
				doubt = "That the cookie identifies a user is guessed from its name."
			}
		}
	}
	if len(lacking) > 0 {
		p.ReportHabit(p.Module.Root(), rule.Report{Site: call, Subject: "set_cookie", Doubt: doubt, Explanation: "The cookie is set without " + strings.Join(lacking, " and ") + "."})
	}
}
