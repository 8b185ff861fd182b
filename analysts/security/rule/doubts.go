package rule

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"sentinel/audit"
	"sentinel/internal/python/index"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/semantic"
	"sentinel/internal/python/syntax"
)

// Lower lowers a finding's confidence for the first of some doubts that is not empty.
func Lower(f *audit.Finding, doubts ...string) {
	if doubt := cmp.Or(doubts...); doubt != "" {
		f.Lower(doubt)
	}
}

// When gives a doubt if a condition holds, and else none.
func When(holds bool, doubt string) string {
	if holds {
		return doubt
	}
	return ""
}

// StageDoubt says why code of a stage may never be deployed. It is empty for code that is.
func StageDoubt(stage semantic.Stage) string {
	switch stage {
	case semantic.Example:
		return "This seems to be an example or a demonstration."
	case semantic.Tooling:
		return "This seems to be a developer's script, which is not deployed."
	case semantic.Development:
		return "This seems to be only for development or tests."
	}
	return ""
}

// IsAskedFor reports whether code runs only under a condition that speaks of some words, which makes it its user's choice.
func IsAskedFor(n syntax.Node, words string) bool {
	for n = n.Enclosing(syntax.If, syntax.Elif, syntax.Conditional); n.OK(); n = n.Enclosing(syntax.If, syntax.Elif, syntax.Conditional) {
		condition := n.First()
		if n.Kind() == syntax.Conditional {
			condition = condition.Next()
		}
		if naming.Mentions(condition, words) {
			return true
		}
	}
	return false
}

// Overridden is a Rule's Doubt for a setting that other settings build on and then replace.
func Overridden(app *Application, f *audit.Finding) string {
	site := app.Site(f)
	if site.Kind() != syntax.Assignment || site.First().Kind() != syntax.Identifier || site.Enclosing(syntax.Function).OK() {
		return ""
	}
	name := site.First().Text()
	for other := range app.Naming(name) {
		replaces := other.Role() == syntax.FieldLeft && other.Node != site.First() && !other.Enclosing(syntax.Function).OK()
		if replaces && semantic.StageOf(other.Module, other.Node) == semantic.Deployed && buildsOn(app, other, site) &&
			app.Reader.Constant(other.Module, other.Parent().Field(syntax.FieldRight)) != app.Reader.Constant(site.Module, site.Field(syntax.FieldRight)) {
			return "`" + name + "` is set again in " + other.Module.Path + ", so this value may never be deployed."
		}
	}
	return ""
}

// buildsOn reports whether an assignment comes after another: in its scope, in a subclass, or in a module that imports all of the other's.
func buildsOn(app *Application, later, first semantic.Expr) bool {
	base, derived := first.Module.ScopeOf(first.Node), later.Module.ScopeOf(later.Node)
	switch {
	case base == derived:
		return later.Span().Start > first.Span().Start
	case base.Symbol != nil && derived.Symbol != nil:
		own, _ := app.Reader.Ancestry(derived.Symbol)
		return slices.Contains(own, base.Symbol)
	}
	return slices.ContainsFunc(later.Module.Stars(), func(star *index.Import) bool {
		p, _ := app.Index.Source(star)
		return p.Module == first.Module
	})
}

// Clients are the packages that show that a module talks to other people's servers, whose protocols it must follow.
const Clients = "requests httpx urllib urllib2 urllib3 socket websocket websockets"

// Replaceable is a Rule's Doubt for a setting that is one of a condition's two choices, or in a module that goes on to load an installation's own settings.
func Replaceable(app *Application, f *audit.Finding) string {
	site := app.Site(f)
	if site.Kind() != syntax.Assignment || site.Enclosing(syntax.Function).OK() || semantic.Literal(site.Field(syntax.FieldRight).Unparen()) == nil {
		return ""
	}
	if choice := site.Enclosing(syntax.If); choice.OK() {
		for other := range choice.Find(syntax.Assignment) {
			if other != site.Node && other.First().Text() == site.First().Text() && semantic.Literal(other.Field(syntax.FieldRight).Unparen()) == nil {
				return "Another branch gives `" + site.First().Text() + "` a value from outside the source."
			}
		}
	}
	isAbsent := func(star *index.Import) bool {
		p, _ := app.Index.Source(star)
		return p.Module == nil && star.Statement.Span().Start > site.Span().Start
	}
	runsFile := slices.ContainsFunc(site.Module.Root().Children(), func(n syntax.Node) bool {
		return n.Span().Start > site.Span().Start && n.Is(syntax.Try, syntax.With, syntax.If) && Calls(n, "exec execfile")
	})
	return When(runsFile || slices.ContainsFunc(site.Module.Stars(), isAbsent), "Each installation's own settings are loaded after this, and may replace it.")
}

// Variant is a Rule's Doubt for a module of settings that is named for some purpose of its own, and that no other file names.
func Variant(app *Application, f *audit.Finding) string {
	name := strings.TrimSuffix(path.Base(f.File), ".py")
	purpose := slices.DeleteFunc(naming.Words(name), func(word string) bool {
		return naming.Among(word, "settings prod production base common default defaults core main app docker")
	})
	site := app.Site(f)
	isSettings := naming.LastWord(name) == "settings" || naming.SpeaksOf(name, "settings") && site.OK() && len(site.Module.Stars()) > 0
	return When(isSettings && len(purpose) > 0 && len(app.Index.Unimported([]string{f.File})) > 0, "These settings are for a purpose of their own, and nothing imports them.")
}
