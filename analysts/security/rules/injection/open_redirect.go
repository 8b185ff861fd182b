package injection

import (
	"cmp"
	"strings"

	"sentinel/analysts/security/rule"
	"sentinel/audit"
	"sentinel/internal/python/flow"
	"sentinel/internal/python/syntax"
)

func openRedirect() rule.Rule {
	return rule.Rule{
		Rule: audit.Rule{
			ID: "open-redirect", Title: "Open redirect", CWE: []int{601}, Severity: audit.Medium,
			Doc: "Request data decides which site a visitor is redirected to, so a link to this site can lead to a fake " +
				"one.",
			Advice: "Redirect only to paths on this site, or check the host against a fixed list.",
		},
		Watch:   rule.WatchRedirect,
		Aliases: "redirect",
		Reaches: "the target of a redirect",
		Flow:    flow.Rule{Context: flow.Redirect, Forms: []string{"header", "headers", "tuple"}, Narrow: narrowRedirect},
		On:      []syntax.Kind{syntax.Comparison},
		Check:   checkJoinedHost,
		Doubt:   doubtRedirect,
		Once:    true,
	}
}

func narrowRedirect(u flow.Use) *flow.Value {
	if name := u.Argument("0"); u.Form == "header" && (name == nil || !strings.EqualFold(name.Text(), "location")) {
		return nil
	}
	if u.Form == "tuple" {
		items := u.Operand.Items()
		if len(items) < 2 || len(items) == 3 && !mayRedirect(items[1]) {
			return nil
		}
		u.Operand = items[len(items)-1]
	}
	if u.Form == "headers" && !mayRedirect(u.Argument("status", "status_code")) {
		return nil
	}
	if u.Form == "tuple" || u.Form == "headers" {
		if u.Operand = cmp.Or(u.Operand.Entry("Location"), u.Operand.Entry("location")); u.Operand == nil {
			return nil
		}
	}
	return narrowHost(u)
}

// mayRedirect passes over a status such as 201, whose Location no browser follows.
func mayRedirect(status *flow.Value) bool {
	return status == nil || status.Constant() == nil || strings.HasPrefix(status.Text(), "3")
}

// doubtRedirect trusts only a target that is used much as it came. Applications build most of their own addresses in helpers, from parts of the request.
func doubtRedirect(app *rule.Application, f *audit.Finding) string {
	const mostFunctions = 2
	return cmp.Or(app.CheckOnPath(f, "urlparse urlsplit url_map netloc"),
		rule.When(len(f.Facts.Sources) > 0 && f.Facts.Sources[0].In == "path", "The value is a part of this site's own path, which its routes confine."),
		rule.When(len(app.Functions(f)) > mostFunctions, "The target is put together by the application, which may fix its host."))
}
