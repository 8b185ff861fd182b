package security

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"sentinel/analysts/security/rule"
	"sentinel/analysts/security/rules"
	"sentinel/audit"
	"sentinel/internal/python/flow"
	"sentinel/internal/python/index"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/routes"
	"sentinel/internal/python/semantic"
	"sentinel/internal/python/syntax"
	"sentinel/internal/python/templates"
)

// weigh lowers a finding for where its code stands and for who can reach it.
func weigh(app *rule.Application, f *audit.Finding) {
	site := app.Site(f)
	if site.OK() {
		doubt := rule.StageDoubt(semantic.StageOf(site.Module, site.Node))
		rule.Lower(f, doubt)
		f.Facts.Aside = doubt != ""
	}
	sources := f.Facts.Sources
	if len(sources) > 0 && !slices.ContainsFunc(sources, func(s audit.Source) bool { return semantic.StageOfFile(s.File) == semantic.Deployed }) {
		f.Lower("Only an example or a developer's script is seen to send data here.")
		f.Facts.Aside = true
	}
	for _, doubt := range []func(*rule.Application, *audit.Finding) string{pathDoubt, sourceDoubt, senderDoubt, rules.Named(f.Rule).Doubt} {
		if doubt != nil && f.Confidence != audit.LowConfidence {
			rule.Lower(f, doubt(app, f))
		}
	}
}

// The most steps of a path that is trusted, and of one that ends in a template. Of the longer ones in real applications, about one in twenty was true.
const (
	longPath       = 12
	longPathToPage = 5
)

func pathDoubt(app *rule.Application, f *audit.Finding) string {
	switch {
	case len(f.Path) > longPath && !isWrongAlone(f), len(f.Path) > longPathToPage && templates.IsTemplate(f.File) && app.IsWeb():
		return "The path is long, and may join values that never meet or pass a check that was missed."
	case app.OnlyThrough(f, isForAdministrators) || entersInAdminPackage(app, f):
		f.Facts.Aside = true
		return "Only an administrator can reach this, who may be meant to have such power."
	case app.OnlyThrough(f, isNumbered):
		return "The route's pattern seems to allow only a number here."
	}
	switch context := rules.Named(f.Rule).Flow.Context; context {
	case flow.Path, flow.Address, flow.Redirect:
		return cmp.Or(app.Refusal(f, rule.Inspections), app.Roundabout(f), rule.When(context == flow.Redirect, browserDoubt(app, f)), app.Unrouted(f, "network"), rule.When(app.IsWeb() && hasUnseenPattern(app, f),
			"The value is a part of a URL's path, and no pattern is seen to let it hold a slash."))
	case flow.SQL:
		return rule.When(app.IsWeb(), app.Refusal(f, rule.Lists))
	case flow.Markup:
		return cmp.Or(rule.When(app.IsWeb(), app.Refusal(f, checksOnPage(f))), browserDoubt(app, f), app.Referred(f))
	case flow.Program:
		return app.Roundabout(f)
	}
	return ""
}

// browserDoubt knows data that an attacker can send, but cannot make a visitor send.
func browserDoubt(app *rule.Application, f *audit.Finding) string {
	return cmp.Or(app.NeedsToken(f), app.NoBrowserSends(f), app.NoLinkLeads(f))
}

// checksOnPage minds more checks where a template shows a part of the URL's path, since that mostly names what the page is about.
func checksOnPage(f *audit.Finding) rule.Checking {
	if templates.IsTemplate(f.File) && len(f.Facts.Sources) > 0 && f.Facts.Sources[0].In == "path" {
		return rule.Inspections
	}
	return rule.Lookups
}

// senderDoubt knows data that is not all that its sender likes.
func senderDoubt(app *rule.Application, f *audit.Finding) string {
	return cmp.Or(app.Declared(f), app.Defaulted(f), app.Routed(f), app.Validated(f), rule.When(app.IsWeb(), app.Filtered(f)))
}

// sourceDoubt knows, in a web application, code and data that no request has to do with.
func sourceDoubt(app *rule.Application, f *audit.Finding) string {
	start := f.File
	if len(f.Facts.Sources) > 0 {
		start = f.Facts.Sources[0].File
	}
	return cmp.Or(rule.When(app.IsSideScript(start), "This is a script beside the application, which nothing imports."),
		rule.When((len(f.Facts.Sources) > 0 || app.Site(f).Enclosing(syntax.Function).Name() == "downgrade") && isMigration(app.Index.Module(f.File)), "This is a migration, which runs once, on the rows that are there."),
		rule.When(!isWrongAlone(f) || f.Facts.Callee == "builtins.eval", app.Unrouted(f, flow.Untraced+" response "+flow.Public)),
		rule.When(!app.OnlyThrough(f, func(routes.Route, audit.Source) bool { return true }), app.Unrouted(f, "archive-member")))
}

func isMigration(m *index.Module) bool {
	return m != nil && (semantic.Imports(m, "alembic") && m.Symbol("upgrade") != nil || path.Base(path.Dir(m.Path)) == "migrations" && m.Symbol("Migration") != nil)
}

// isWrongAlone reports whether a finding that is still sure runs data as code with no sender in sight. Only its rule's Evident leaves it so.
func isWrongAlone(f *audit.Finding) bool {
	return rules.Named(f.Rule).Flow.Context == flow.Program && rule.From(f, flow.Untraced+" "+flow.Public)
}

// isForAdministrators also knows a guarded route that is in an admin area by its address or its package.
func isForAdministrators(r routes.Route, _ audit.Source) bool {
	return r.Access() == routes.Admin || r.Access() > routes.Open && naming.SpeaksOf(r.Path+" "+path.Dir(r.Handler.Module.Path), "admin")
}

// entersInAdminPackage stands in for isForAdministrators where no route was understood.
func entersInAdminPackage(app *rule.Application, f *audit.Finding) bool {
	return rule.From(f, "request") && len(f.Facts.Sources) == 1 && rules.Named(f.Rule).Flow.Context != flow.Markup &&
		(naming.LastWord(path.Dir(f.Path[0].File)) == "admin" || strings.Contains(f.Path[0].File, "/admin/")) && strings.Count(f.Path[0].File, "/") > 1 && len(app.Routes.At(f.Path[0].File, f.Path[0].Line)) == 0
}

func hasUnseenPattern(app *rule.Application, f *audit.Finding) bool {
	return len(f.Facts.Sources) > 0 && f.Facts.Sources[0].In == "path" && !naming.SpeaksOf(f.Facts.Sources[0].Name, "path filepath subpath") && !app.OnlyThrough(f, func(r routes.Route, _ audit.Source) bool {
		return strings.Contains(r.Path, "path") || strings.ContainsAny(r.Path, "*+")
	})
}

func isNumbered(r routes.Route, source audit.Source) bool {
	return slices.ContainsFunc(r.Parameters, func(p routes.Parameter) bool { return p.In == "path" && p.Type == "int" && p.Name == source.Name })
}
