package codemod

import (
	"slices"
	"strings"

	"sentinel/fixer/codemod/fix"
	"sentinel/internal/python/rewrite"
	"sentinel/internal/python/syntax"
)

// formatHTML turns mark_safe of a string that is put together on the spot into format_html, and reports whether it did.
// That escapes every value, so the program's own must stand within attributes, where none can be markup.
func formatHTML(x *fix.Context, t *rewrite.Text, page syntax.Node) bool {
	if x.Callee(x.Site) != "django.utils.safestring.mark_safe" || x.Site.Argument(0, "").Unparen() != page || strings.ContainsAny(t.Content, "{}") {
		return false
	}
	untrusted := x.Untrusted(t, 0, len(t.Cells))
	var values []string
	for i, c := range t.Cells {
		if c.Root == nil || c.Root.Node.Unparen() != page {
			return false
		}
		if c.Hole == nil {
			continue
		}
		inAttribute := openAttribute().MatchString(t.Content[:i]) && !slices.ContainsFunc(x.OriginOf(c.Hole.Node).Literals, entity().MatchString)
		value, oneLine := rewrite.OneLine(c.Hole.Node)
		if c.Hole.Format != "" || !oneLine || !slices.Contains(untrusted, i) && !inAttribute && !x.IsNumber(c.Hole.Node) {
			return false
		}
		values = append(values, value)
	}
	literal := strings.ReplaceAll(t.Content, string(rewrite.HoleMark), "{}")
	if len(untrusted) == 0 || strings.ContainsFunc(literal, func(r rune) bool { return r < ' ' || r > '~' }) || len(literal) > maxFormat {
		return false // the literal stays as its author has written and broken it
	}
	x.Replace(x.Site, x.UseName(x.Site, "django.utils.html", "format_html")+"("+x.File.Str(literal)+", "+strings.Join(values, ", ")+")")
	return true
}

// maxFormat is the longest literal that fits a line of a method.
const maxFormat = 64

var openAttribute = fix.Pattern(`<\w[^<>]*=(?:"[^"<>]*|'[^'<>]*)$`)
