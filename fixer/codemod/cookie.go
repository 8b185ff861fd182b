package codemod

import (
	"regexp"
	"strings"

	"sentinel/internal/python/naming"
	"sentinel/internal/python/syntax"
)

const cookieFlags = "secure httponly cookie_secure cookie_httponly https_only SESSION_COOKIE_SECURE SESSION_COOKIE_HTTPONLY " +
	"CSRF_COOKIE_SECURE REMEMBER_COOKIE_SECURE REMEMBER_COOKIE_HTTPONLY JWT_COOKIE_SECURE"

// flagCookie keeps a cookie off plain HTTP and away from scripts. It is safe
// where the site is served over HTTPS, which the PR asks about, and no script of
// the repository reads the cookie.
func flagCookie(x *fix) error {
	if x.site.Kind() == syntax.Call && naming.Among(x.site.Name(), "set_cookie set_signed_cookie set_secure_cookie") {
		return x.flagSetCookie(x.site)
	}
	s := x.setting(cookieFlags)
	if s.value.Kind() != syntax.False {
		return decline("the flag is not a plain False that the codemod can turn round")
	}
	if x.isForDevelopment(s.value) {
		return advise("these settings are for development, which runs without HTTPS")
	}
	x.replace(s.value, "True")
	x.describeCookie(!naming.SpeaksOf(s.name, "httponly"), naming.SpeaksOf(s.name, "httponly"))
	return nil
}

func (x *fix) flagSetCookie(call syntax.Node) error {
	if spreads(call) || len(call.Arguments()) > 6 && call.Arguments()[6].Keyword == "" {
		return decline("the cookie's flags are not written out by name")
	}
	name, _ := x.value(call.Argument(0, "key")).StringValue()
	var added []string
	changed := map[string]bool{}
	for _, flag := range []string{"secure", "httponly"} {
		value := call.Argument(-1, flag)
		if value.OK() && value.Kind() != syntax.False {
			continue
		}
		if script := x.scriptReading(name); flag == "httponly" && script != "" {
			if !changed["secure"] || strings.Contains(x.finding.Explanation, "HttpOnly") {
				return advise("a script uses this cookie (%s), and HttpOnly would hide it", script)
			}
			continue
		}
		if changed[flag] = true; value.OK() {
			x.replace(value, "True")
		} else {
			added = append(added, flag+"=True")
		}
	}
	if len(added) > 0 {
		x.pass(call, added...)
	}
	x.describeCookie(changed["secure"], changed["httponly"])
	return nil
}

func (x *fix) describeCookie(secure, httpOnly bool) {
	x.describe("Protect the cookie", "")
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
func (x *fix) scriptReading(cookie string) string {
	if naming.SpeaksOf(cookie, "csrf xsrf csrftoken") {
		return "as is usual for a CSRF token"
	}
	named := regexp.MustCompile("[\"'`/^ ]" + regexp.QuoteMeta(cookie) + "[\"'`=]")
	for name, content := range x.pages() {
		if cookie != "" && (strings.Contains(content, "document.cookie") || strings.Contains(content, "ookies.get(") || strings.Contains(content, "getCookie(")) && named.MatchString(content) {
			return name
		}
	}
	return ""
}
