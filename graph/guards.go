package graph

import (
	"context"
	"fmt"
	"slices"

	"sentinel/analysts/security"
	"sentinel/audit"
	"sentinel/internal/python/routes"
	"sentinel/internal/python/syntax"
)

// addLostGuards reports the routes that a change opens to more callers. One version of
// the code rarely shows that a route is meant to be guarded; two do.
func (r *run) addLostGuards(ctx context.Context, out *Analysed) error {
	if !r.wants(audit.CheckFlow) || !slices.ContainsFunc(r.changed, func(file string) bool { return r.earlier.Index.Module(file) != nil }) {
		return nil
	}
	before, err := routes.Build(ctx, r.earlier.Index)
	if err != nil || len(before) == 0 {
		return err
	}
	now, err := routes.Build(ctx, r.project.Index)
	if err != nil {
		return err
	}
	was := earlierRoutes(before)
	for _, route := range now {
		for _, f := range r.lostGuards(was(route), route) {
			same := func(other audit.Finding) bool {
				return other.Rule == f.Rule && other.File == f.File && other.Symbol == f.Symbol
			}
			if !security.Suppressed(r.project, f) {
				out.Findings = append(slices.DeleteFunc(out.Findings, same), f)
			}
		}
	}
	audit.Identify(out.Findings)
	return nil
}

// earlierRoutes gives a function that finds what a route was: the one with its handler, or else its address. Of several it takes the most open.
func earlierRoutes(before routes.Table) func(routes.Route) routes.Route {
	keys := func(r routes.Route) []string {
		handler := r.Handler.Module.Path + " " + r.Handler.Name
		if r.Class != nil {
			handler += " " + r.Class.Name
		}
		all := []string{fmt.Sprint(handler, r.Path, r.Methods), handler}
		if r.Mounted {
			all = append(all, fmt.Sprint(r.Path, r.Methods))
		}
		return all
	}
	known := map[string]routes.Route{}
	for _, r := range before {
		for _, key := range keys(r) {
			if other, ok := known[key]; !ok || r.Access() < other.Access() {
				known[key] = r
			}
		}
	}
	return func(r routes.Route) routes.Route {
		for _, key := range keys(r) {
			if was, ok := known[key]; ok {
				return was
			}
		}
		return routes.Route{}
	}
}

func (r *run) lostGuards(was, now routes.Route) (findings []audit.Finding) {
	lost, gained := guardsOnlyIn(was, now), guardsOnlyIn(now, was)
	report := func(rule string, at syntax.Node, subject, explanation string, doubtful bool) {
		rules := Catalogue()
		f := rules[slices.IndexFunc(rules, func(known audit.Rule) bool { return known.ID == rule })].Finding(audit.CheckFlow)
		r.project.Place(&f, now.Handler.Module.Path, at.Span())
		f.Symbol, f.Subject, f.Explanation = now.Handler.Name, subject, explanation
		f.Advice, f.Facts.NoFix = "Put the check back, or say in an ignore comment why it is not needed.", "only its author knows why the check was removed"
		if doubtful || slices.ContainsFunc(gained, func(g routes.Guard) bool { return g.Access != routes.SignedIn }) {
			f.Lower("The change may have put another check in its place.")
		}
		findings = append(findings, f)
	}
	if now.Access() < was.Access() && now.Access() < routes.Permitted && len(lost) > 0 {
		rule := map[bool]string{true: "missing-authorization", false: "missing-authentication"}[now.Access() == routes.SignedIn]
		report(rule, now.Handler.Node.Field(syntax.FieldName), "route", fmt.Sprintf("The change takes `%s` off %s, so more callers can reach it.", lost[0].Name, now.Path), was.Access() == routes.Unclear)
	}
	checks := func(route routes.Route, model string) bool {
		return slices.ContainsFunc(route.Records, func(record routes.Record) bool { return record.Model == model && record.Owner == routes.Checked })
	}
	for _, record := range now.Records {
		if record.Chosen && checks(was, record.Model) && !checks(now, record.Model) {
			report("missing-authorization", record.Query, record.Model,
				fmt.Sprintf("%s checked who owns the `%s` that the caller names, and no longer does.", now.Path, record.Model), record.Owner == routes.MaybeChecked)
			break
		}
	}
	return findings
}

// guardsOnlyIn lists the guards of one route that another lacks, the most demanding first.
func guardsOnlyIn(one, other routes.Route) []routes.Guard {
	only := slices.DeleteFunc(slices.Clone(one.Guards), func(g routes.Guard) bool {
		return g.Access == routes.Open || slices.ContainsFunc(other.Guards, func(o routes.Guard) bool { return o.Name == g.Name && o.Access == g.Access })
	})
	slices.SortStableFunc(only, func(a, b routes.Guard) int { return int(b.Access) - int(a.Access) })
	return only
}
