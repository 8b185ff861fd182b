package access

import (
	"fmt"
	"slices"

	"sentinel/analysts/security/rule"
	"sentinel/audit"
	"sentinel/internal/python/routes"
	"sentinel/internal/python/syntax"
)

func missingAuthorization() rule.Rule {
	return rule.Rule{
		Rule: audit.Rule{
			ID: "missing-authorization", Title: "Missing ownership or permission check", CWE: []int{639, 862}, Severity: audit.High,
			Doc: "A route acts on a record that the caller names, or does a privileged thing, without checking that this caller may. " +
				"Without a model, this is a record fetched by its ID alone, where most routes of the module that fetch one of its kind check its owner.",
			Advice: "Limit the query to the current user's records, or check the permission before acting.",
		},
		OnAccess:     true,
		Watch:        rule.WatchOwner,
		KnownByPlace: true,
		Survey:       surveyUnowned,
	}
}

// fetch is a record that a caller of a route chooses.
type fetch struct {
	routes.Record
	route routes.Route
}

func surveyUnowned(r *rule.Rule, app *rule.Application) (findings []audit.Finding) {
	for _, group := range siblings(app.Routes) {
		var fetches []fetch
		counts := map[string][routes.Checked + 1]int{} // by model and ownership
		for _, route := range group {
			for _, record := range route.Records {
				if record.Chosen && route.Access() < routes.Permitted && !route.Public {
					fetches = append(fetches, fetch{record, route})
					count := counts[record.Model]
					count[record.Owner]++
					counts[record.Model] = count
				}
			}
		}
		for _, bare := range fetches {
			if count := counts[bare.Model]; bare.isBare() && count[routes.Checked] > count[routes.Unchecked] {
				findings = append(findings, bare.finding(r, count[routes.Checked]))
			}
		}
	}
	return findings
}

// isBare reports whether nothing in the handler holds any of its records against the caller.
func (f fetch) isBare() bool {
	return f.Owner == routes.Unchecked && !slices.ContainsFunc(f.route.Records, func(other routes.Record) bool { return other.Chosen && other.Owner == routes.Checked })
}

func (f fetch) finding(r *rule.Rule, checked int) audit.Finding {
	found := r.At(f.route.Handler.Module, f.Query)
	found.Subject, found.Facts.NoFix = f.Model, "the code does not show who else is meant to reach these records"
	found.Explanation = fmt.Sprintf("%s takes any `%s` that the caller names, while %d other routes of this module check its owner.", f.route.Path, f.Model, checked)
	mayCheck := slices.ContainsFunc(f.route.Guards, func(g routes.Guard) bool { return g.Access == routes.Unclear && g.Reach != routes.OnApplication })
	rule.Lower(&found, rule.When(mayCheck || handsOnRequest(f.route), "The route has a check that may be about this record."),
		rule.When(!f.Changed, "The route only reads the record, which others may be meant to see."))
	return found
}

// handsOnRequest reports whether a handler gives the whole request to a method, as in form.save(request), which can then tell who is calling.
func handsOnRequest(r routes.Route) bool {
	for call := range r.Handler.Node.Find(syntax.Call) {
		if call.First().Kind() == syntax.Attribute && call.First().First().Name() != "messages" &&
			slices.ContainsFunc(call.Arguments(), func(a syntax.Argument) bool { return a.Value.Name() == "request" }) {
			return true
		}
	}
	return false
}
