package codemod

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"sentinel/audit"
	"sentinel/fixer/codemod/fix"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/rewrite"
	"sentinel/internal/python/semantic"
	"sentinel/internal/python/syntax"
)

// dialect is the language of a template.
type dialect uint8

const (
	unknownDialect dialect = iota
	django
	jinja
)

var (
	onlyDjango = fix.Pattern(`\{% *(?:load|url|static|csrf_token|blocktrans|blocktranslate|comment|empty)\b|\{\{[^}"'(\[]*\|\w+:`)
	onlyJinja  = fix.Pattern(`\{%-? *(?:set|macro|import|from)\b|\{\{[^}"']*\w[(\[]`)
)

// dialectOf tells a template's language by the engines that the repository has and, if it has both, by what only one of them reads.
func dialectOf(x *fix.Context, page string) dialect {
	mayBeDjango := uses(x, "django") && !onlyJinja().MatchString(page)
	mayBeJinja := (escapesWithJinja(x) || uses(x, "jinja2 aiohttp_jinja2 django_jinja") || namesJinjaBackend(x)) && !onlyDjango().MatchString(page)
	switch {
	case mayBeDjango == mayBeJinja:
		return unknownDialect
	case mayBeDjango:
		return django
	}
	return jinja
}

func escapesWithJinja(x *fix.Context) bool { return uses(x, "flask quart fastapi starlette") }

// escapesByDefault reports whether only a framework sets up the repository's templates. Jinja by itself escapes nothing.
func escapesByDefault(x *fix.Context) bool {
	return (uses(x, "django") || escapesWithJinja(x)) && len(x.CallsNamed("Environment")) == 0
}

// uses reports whether the application imports one of some packages.
func uses(x *fix.Context, packages string) bool {
	type key struct{ packages string }
	return rewrite.Once(x.Workspace, key{packages}, func() bool {
		return slices.ContainsFunc(slices.Collect(x.Application()), func(f *rewrite.File) bool { return semantic.Imports(f.Module, packages) })
	})
}

func namesJinjaBackend(x *fix.Context) bool {
	type key struct{}
	return rewrite.Once(x.Workspace, key{}, func() bool {
		return slices.ContainsFunc(slices.Collect(x.Application()), func(f *rewrite.File) bool {
			return strings.Contains(f.Src, "backends.jinja2") || strings.Contains(f.Src, "django_jinja")
		})
	})
}

// isAlways reports whether the output is a variable of the context, and each value that a view gives it passes a test.
func (o output) isAlways(test func(*fix.Context, syntax.Node) bool) bool {
	rebound := regexp.MustCompile(`\{%[^%]*\b(?:for|with|set|as|macro)\b[^%]*\b` + regexp.QuoteMeta(o.expression) + `\b`)
	values := o.values()
	return len(values) > 0 && !rebound.MatchString(o.page) && !slices.ContainsFunc(values, func(n syntax.Node) bool { return !test(o.Context, n) })
}

// values lists what views give the output's variable. They are those on the finding's path, and any other that names the template.
func (o output) values() (values []syntax.Node) {
	name := path.Base(o.Finding.File)
	for f := range o.Application() {
		for view := range f.Root().Each() {
			onPath := slices.ContainsFunc(o.Finding.Path, func(hop audit.Hop) bool {
				return hop.File == f.Path && view.Line() <= hop.Line && hop.Line <= view.EndLine()
			})
			if !onPath && !strings.Contains(view.Text(), name) {
				continue
			}
			for _, s := range semantic.SettingsIn(view) {
				isEntry := s.Node.Is(syntax.Pair, syntax.KeywordArgument) || s.Node.First().Kind() == syntax.Subscript
				if s.Name == o.expression && isEntry {
					values = append(values, s.Value)
				}
			}
		}
	}
	return values
}

// isEscapedForScript reports whether the program may have put backslashes into a value, for a script to read as escapes.
func (o output) isEscapedForScript(n syntax.Node) bool {
	origin := o.OriginOf(n)
	return origin.Adds(`\`) || slices.ContainsFunc(origin.Steps, func(step syntax.Node) bool { return naming.SpeaksOf(step.Name(), "escape escapejs addslashes") })
}

func isJSONText(x *fix.Context, n syntax.Node) bool { return x.Callee(x.Value(n)) == "json.dumps" }

// isAsSent reports whether a view hands on a field of the request as it came.
func isAsSent(x *fix.Context, n syntax.Node) bool {
	n = x.Value(n)
	return checkPlainText(x, n) == nil && (rewrite.IsRequestField(n) || n.Kind() == syntax.Subscript && x.IsText(n))
}
