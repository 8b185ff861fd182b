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
	filled := filledBy(units)
	findings, unread = findInPages(p, units, filled)
	for _, r := range rules.All() {
		if r.Survey != nil {
			findings = append(findings, slices.DeleteFunc(r.Survey(r, app), func(f audit.Finding) bool { return r.Suppresses(p, f) })...)
		}
	}
	for i := range findings {
		weigh(app, &findings[i])
	}
	findings = append(findings, merge(app, standing(units, filled))...)
	audit.SortFindings(findings)
	return foldRepeats(findings), unread, ctx.Err()
}
