package codemod

import (
	"regexp"
	"strings"

	"sentinel/audit"
	"sentinel/fixer/codemod/fix"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/rewrite"
	"sentinel/internal/python/syntax"
)

const cookieFlags = "secure httponly cookie_secure cookie_httponly https_only SESSION_COOKIE_SECURE SESSION_COOKIE_HTTPONLY " +
	"CSRF_COOKIE_SECURE REMEMBER_COOKIE_SECURE REMEMBER_COOKIE_HTTPONLY JWT_COOKIE_SECURE"

// cookieFix keeps a cookie off plain HTTP and away from scripts. That is right
// where the site is served over HTTPS, which the PR asks about, and no script of
// the repository reads the cookie.
func cookieFix() fix.Codemod {
	return fix.Codemod{Rule: "insecure-cookie", Basis: audit.OnIntent, Run: flagCookie}
}

func flagCookie(x *fix.Context) error {
	if x.Site.Kind() == syntax.Call && naming.Among(x.Site.Name(), "set_cookie set_signed_cookie set_secure_cookie") {
		return flagSetCookie(x, x.Site)
	}
	s := x.Setting(cookieFlags)
	if s.Value.Kind() != syntax.False {
		return fix.Decline("the flag is not a plain False that the codemod can turn round")
	}
	if !x.IsDeployed(s.Value) {
		return fix.Advise("these settings are for development, which runs without HTTPS")
	}
	x.Replace(s.Value, "True")
	describeCookie(x, !naming.SpeaksOf(s.Name, "httponly"), naming.SpeaksOf(s.Name, "httponly"))
	return nil
}

func flagSetCookie(x *fix.Context, call syntax.Node) error {
	if rewrite.Spreads(call) || len(call.Arguments()) > 6 && call.Arguments()[6].Keyword == "" {
		return fix.Decline("the cookie's flags are not written out by name")
	}
	name, _ := x.Value(call.Argument(0, "key")).StringValue()
	var added []string
	changed := map[string]bool{}
	for _, flag := range []string{"secure", "httponly"} {
		value := call.Argument(-1, flag)
		if value.OK() && value.Kind() != syntax.False {
			continue
		}
		if script := scriptReading(x, name); flag == "httponly" && script != "" {
			if !changed["secure"] || !isForScripts(name) {
				return fix.Advise("a script uses this cookie (%s), and HttpOnly would hide it", script)
			}
			continue
		}
		if changed[flag] = true; value.OK() {
			x.Replace(value, "True")
		} else {
			added = append(added, flag+"=True")
		}
	}
	if len(added) > 0 {
		x.Pass(call, added...)
	}
	describeCookie(x, changed["secure"], changed["httponly"])
	return nil
}

func describeCookie(x *fix.Context, secure, httpOnly bool) {
	x.Describe("Protect the cookie", "")
	if secure {
		x.Summary = "Browsers now send the cookie only over HTTPS. "
		x.BeforeMerge = []string{"Check that every deployment is served over HTTPS: over plain HTTP, browsers will not keep the cookie."}
	}
	if httpOnly {
		x.Summary += "Scripts in the page can no longer read the cookie."
	}
	x.Summary = strings.TrimSpace(x.Summary)
}

// scriptReading says what shows that scripts read a cookie.
func scriptReading(x *fix.Context, cookie string) string {
	if isForScripts(cookie) {
		return "as is usual for a CSRF token"
	}
	named := regexp.MustCompile("[\"'`/^ ]" + regexp.QuoteMeta(cookie) + "[\"'`=]")
	for name, content := range x.Pages() {
		if cookie != "" && (strings.Contains(content, "document.cookie") || strings.Contains(content, "ookies.get(") || strings.Contains(content, "getCookie(")) && named.MatchString(content) {
			return name
		}
	}
	return ""
}

func isForScripts(cookie string) bool { return naming.SpeaksOf(cookie, "csrf xsrf csrftoken") }
