package access

import (
	"fmt"
	"slices"

	"sentinel/analysts/security/rule"
	"sentinel/audit"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/routes"
	"sentinel/internal/python/syntax"
)

func missingAuthentication() rule.Rule {
	return rule.Rule{
		Rule: audit.Rule{
			ID: "missing-authentication", Title: "Missing authentication", CWE: []int{306}, Severity: audit.High,
			Doc: "A route reads private data or changes state, and nothing checks who is calling. Without a model, this is the one " +
				"route of a module that has no guard, where at least three others have one.",
			Advice: "Require a signed-in user, in the way that the application's other routes do.",
		},
		OnAccess:     true,
		Watch:        rule.WatchSignIn,
		KnownByPlace: true,
		Survey:       surveyUnguarded,
	}
}

// minGuarded is how many guarded siblings make a guard the rule.
const minGuarded = 3

func surveyUnguarded(r *rule.Rule, app *rule.Application) (findings []audit.Finding) {
	for _, group := range siblings(app.Routes) {
		group = slices.DeleteFunc(group, func(route routes.Route) bool { return route.Access() < routes.SignedIn && isEntrance(route) })
		i := slices.IndexFunc(group, func(route routes.Route) bool { return route.Access() < routes.SignedIn })
		if i < 0 || group[i].Access() == routes.Unclear && !onlyGloballyGuarded(group[i]) || len(group[i].Skipped) > 0 {
			continue
		}
		open, guarded := group[i], slices.Delete(slices.Clone(group), i, i+1)
		if len(guarded) < minGuarded || slices.ContainsFunc(guarded, func(route routes.Route) bool { return route.Access() < routes.SignedIn }) ||
			!open.Changes() && !slices.ContainsFunc(open.Records, func(record routes.Record) bool { return record.Chosen }) {
			continue
		}
		f := r.At(open.Handler.Module, open.Handler.Node.Field(syntax.FieldName))
		f.Subject, f.Facts.NoFix = "route", "the code does not show who is meant to call this route"
		f.Explanation = fmt.Sprintf("Anyone can call %s, while the %d other routes of this module check the caller.", open.Path, len(guarded))
		rule.Lower(&f, rule.When(open.Access() == routes.Unclear, "A check for the whole application may cover this route."),
			rule.When(!slices.ContainsFunc(open.Records, func(record routes.Record) bool {
				return record.Chosen && record.Changed && record.Owner == routes.Unchecked
			}),
				"The route may be public on purpose."))
		findings = append(findings, f)
	}
	return findings
}

func onlyGloballyGuarded(r routes.Route) bool {
	return !slices.ContainsFunc(r.Guards, func(g routes.Guard) bool { return g.Reach != routes.OnApplication })
}

// isEntrance knows the routes that strangers must be able to call, or that carry their own credential.
func isEntrance(r routes.Route) bool {
	const words = "login logout signin signout signup sign register registration auth authenticate authorize oauth oidc sso saml callback webhook webhooks hook " +
		"token forgot reset recover recovery confirm verify activate invite invitation unsubscribe subscribe health healthz ping status setup contact public share shared"
	return r.Public || naming.SpeaksOf(r.Path+" "+r.Handler.Name, words) ||
		slices.ContainsFunc(r.Parameters, func(p routes.Parameter) bool { return naming.SpeaksOf(p.Name, "token key secret signature password") })
}
