package access

import (
	"slices"

	"sentinel/analysts/security/rule"
	"sentinel/audit"
	"sentinel/internal/python/routes"
	"sentinel/internal/python/semantic"
)

func guardAboveRoute() rule.Rule {
	return rule.Rule{
		Rule: audit.Rule{
			ID: "guard-above-route", Title: "Guard is never applied", CWE: []int{306, 862}, Severity: audit.High,
			Doc: "A decorator that checks the caller stands above the one that routes the function. Decorators apply from the " +
				"bottom up, so the framework has already taken the bare function, and every request skips the check.",
			Advice: "Put the route's decorator first, above every other.",
		},
		Watch:  rule.WatchSignIn,
		Survey: surveySkipped,
	}
}

func surveySkipped(r *rule.Rule, app *rule.Application) (findings []audit.Finding) {
	seen := map[semantic.Expr]bool{}
	for _, route := range app.Routes {
		for _, guard := range route.Skipped {
			f := r.At(guard.At.Module, guard.At.Parent())
			if guard.Access <= route.Access() || seen[guard.At] {
				continue
			}
			seen[guard.At] = true
			f.Explanation = "`" + guard.Name + "` stands above the route, so requests for " + route.Path + " never pass through it."
			rule.Lower(&f, rule.When(isRoutedAbove(app.Routes.At(f.File, f.Line), route, guard), "Another route of this function is guarded, so this one may be open on purpose."),
				rule.When(route.Access() == routes.Unclear, "Another check may cover this route."))
			findings = append(findings, f)
		}
	}
	return findings
}

func isRoutedAbove(table routes.Table, route routes.Route, guard routes.Guard) bool {
	return slices.ContainsFunc(table, func(other routes.Route) bool {
		return other.Handler == route.Handler && other.Site.Span().Start < guard.At.Span().Start
	})
}
