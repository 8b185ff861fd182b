package access

import (
	"slices"
	"strings"

	"sentinel/analysts/security/rule"
	"sentinel/audit"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/semantic"
	"sentinel/internal/python/syntax"
)

func csrfDisabled() rule.Rule {
	return rule.Rule{
		Rule: audit.Rule{
			ID: "csrf-disabled", Title: "CSRF protection off", CWE: []int{352}, Severity: audit.Medium,
			Doc: "The check for forged requests is off for the application, or for a view that changes something. Another " +
				"site can then act in the name of a signed-in visitor. Webhooks, single sign-on and views that take a token in a header are not reported, " +
				"and a view that is not seen to rely on the session cookie has low confidence.",
			Advice: "Send the CSRF token with every form and script that posts, then turn the check back on.",
		},
		Aliases:         "csrf",
		MendedByRemoval: true,
		On:              rule.SettingsAnd(syntax.Decorator),
		Doubt:           rule.Overridden,
		Check:           checkCSRF,
	}
}

func checkCSRF(p *rule.Pass, n syntax.Node) {
	if n.Kind() == syntax.Decorator {
		checkExemption(p, n)
		return
	}
	s := semantic.SettingAt(n)
	r := rule.Report{Site: n, Operand: s.Value}
	switch s.Name {
	case "WTF_CSRF_ENABLED", "CSRF_ENABLED", "JWT_COOKIE_CSRF_PROTECT", "xsrf_cookies":
		if p.IsOff(s.Value) {
			r.Explanation = "`" + s.Name + "` is off, so other sites can post in a visitor's name."
		}
	case "MIDDLEWARE", "MIDDLEWARE_CLASSES", "middlewares", "middleware":
		if lacksCSRFMiddleware(s.Value) {
			r.Explanation = "The middleware that checks CSRF tokens is left out, so other sites can post in a visitor's name."
			r.Doubt = rule.When(rule.Uses(p.Module.Root(), "REST_FRAMEWORK"), "The REST framework checks CSRF tokens for its own views.")
		}
	}
	if r.Explanation != "" && !rule.IsAskedFor(n, "csrf xsrf") {
		p.Report(r)
	}
}

// lacksCSRFMiddleware knows a list that has sessions but no check.
func lacksCSRFMiddleware(list syntax.Node) bool {
	if !list.Is(syntax.List, syntax.Tuple) || slices.ContainsFunc(list.Children(), func(item syntax.Node) bool {
		return item.Kind() == syntax.ListSplat || naming.Mentions(item, "csrf")
	}) {
		return false
	}
	return slices.ContainsFunc(list.Children(), func(item syntax.Node) bool {
		return semantic.Literal(item) == "django.contrib.sessions.middleware.SessionMiddleware"
	})
}

func checkExemption(p *rule.Pass, decorator syntax.Node) {
	isExempt := decorator.Name() == "exempt" && naming.Mentions(decorator, "csrf")
	if !isExempt && !rule.Uses(decorator, "csrf_exempt") && !strings.HasSuffix(p.Name(decorator.First()), ".csrf_exempt") {
		return
	}
	view := decorator.Parent().Field(syntax.FieldDefinition)
	if changesState(view) && !naming.SpeaksOf(strings.Join(rule.NamesIn(view), " "), "webhook webhooks hook callback ipn signature hmac authorization bearer saml openid oidc oauth") {
		p.ReportHabit(p.Module.Root(), rule.Report{
			Site: decorator, Subject: "csrf_exempt", Explanation: "`" + view.Name() + "` changes something and accepts requests that other sites forge.",
			Doubt: rule.When(!usesSession(p, view), "The view is not seen to rely on the session cookie, which a forged request would need."),
		})
	}
}

// usesSession reports whether a view acts as the signed-in user, with no guard of the application's own that might take a token instead.
func usesSession(p *rule.Pass, view syntax.Node) bool {
	for _, d := range view.Decorators() {
		if d.Kind() == syntax.Call {
			d = d.First()
		}
		if d.Name() == "login_required" {
			return true
		} else if p.Definition(d) != nil {
			return false
		}
	}
	if naming.Mentions(view.Field(syntax.FieldSuperclasses), "protected token oauth api") {
		return false
	}
	for n := range view.Find(syntax.Attribute) {
		if naming.Among(n.Dotted(), "request.user request.session") || n.First().Text() == "current_user" {
			return true
		}
	}
	return rule.Uses(view.Field(syntax.FieldSuperclasses), "LoginRequiredMixin")
}

func changesState(view syntax.Node) bool {
	for call := range view.Find(syntax.Call) {
		if naming.Among(call.Name(), "save create delete update commit set_password create_user get_or_create update_or_create bulk_create send_mail") {
			return true
		}
	}
	return naming.SpeaksOf(view.Name(), "transfer pay delete remove update change edit create add upload reset")
}
