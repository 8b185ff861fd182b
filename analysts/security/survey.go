package security

import (
	"context"
	"fmt"
	"slices"

	"sentinel/analysts/security/rule"
	"sentinel/analysts/security/rules"
	"sentinel/audit"
	"sentinel/internal/project"
	"sentinel/internal/python/index"
	"sentinel/internal/python/routes"
	"sentinel/internal/python/semantic"
)

// survey merges the modules' findings, adds those that only the whole application shows, and weighs each against it.
// It also names the templates that it could not read.
func survey(ctx context.Context, p *project.Project, units []unit) (findings []audit.Finding, unread map[string]string, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error, please report it: %v", cause)
		}
	}()
	table, err := routes.BuildFrom(ctx, p.Index, func(m *index.Module) bool { return units[m.Place].Routes })
	if err != nil {
		return nil, nil, err
	}
	app := &rule.Application{Project: p, Reader: semantic.NewReader(p.Index), Routes: table}
	findings, unread = findInPages(p, units)
	findings = append(findings, merge(units)...)
	for _, r := range rules.All() {
		if r.Survey != nil {
			findings = append(findings, slices.DeleteFunc(r.Survey(r, app), func(f audit.Finding) bool { return r.Suppresses(p, f) })...)
		}
	}
	for i := range findings {
		weigh(app, &findings[i])
	}
	audit.SortFindings(findings)
	return findings, unread, ctx.Err()
}

// weigh lowers a finding for where its code stands and for who can reach it.
func weigh(app *rule.Application, f *audit.Finding) {
	site := app.Site(f)
	if site.OK() {
		rule.Lower(f, rule.StageDoubt(semantic.StageOf(site.Module, site.Node)))
	}
	entries := entriesOf(f)
	all := func(holds func(audit.Hop) bool) bool {
		return !slices.ContainsFunc(entries, func(entry audit.Hop) bool { return !holds(entry) })
	}
	if all(func(entry audit.Hop) bool { return semantic.StageOfFile(entry.File) != semantic.Deployed }) {
		f.Lower("Only an example or a developer's script is seen to send data here.")
	}
	if len(f.Path) > 0 && all(func(entry audit.Hop) bool { return isForAdmins(app.Routes.At(entry.File, entry.Line)) }) {
		f.Lower("Only an administrator can reach this, who may be meant to have such power.")
	}
	if doubt := rules.Named(f.Rule).Doubt; doubt != nil && site.OK() && f.Confidence != audit.LowConfidence {
		rule.Lower(f, doubt(app, f))
	}
}

// entriesOf lists where a finding's data enters the program, or else the finding's own place.
func entriesOf(f *audit.Finding) (entries []audit.Hop) {
	for _, source := range f.Facts.Sources {
		entries = append(entries, audit.Hop{File: source.File, Line: source.Line})
	}
	switch {
	case entries != nil:
		return entries
	case len(f.Path) > 0:
		return f.Path[:1]
	}
	return []audit.Hop{{File: f.File, Line: f.Line}}
}

func isForAdmins(table routes.Table) bool {
	return len(table) > 0 && !slices.ContainsFunc(table, func(r routes.Route) bool { return r.Access() != routes.Admin })
}
