package codemod

import (
	"strings"

	"sentinel/internal/python/syntax"
)

var (
	// inRawElement matches content that ends within a script or a style sheet.
	inRawElement = pattern(`(?is)<(script|style)\b(?:[^<]|<[^/])*$`)
	inTag        = pattern(`(?s)<[a-zA-Z\x00/](?:[^>"']|"[^"]*"|'[^']*')*("[^"]*|'[^']*)?$`)
	// inActiveValue matches content that ends in an attribute of code, or before a URL's scheme is fixed.
	inActiveValue = pattern(`(?is)\s(?:(?:on\w+|style|srcdoc)\s*=\s*(?:"[^"]*|'[^']*)|` +
		`(?:href|action|formaction|data)\s*=\s*(?:["'][^"'/?#:]*|"javascript:[^"]*|'javascript:[^']*))$|` +
		`<(?:iframe|embed)\b[^>]*src\s*=\s*["'][^"'/?#:]*$`)
)

// escapeHTML escapes untrusted values as they go into HTML that is built as a
// string. It is safe in an element's text and in a quoted attribute that is
// neither code nor the start of a link, for values that are not meant as markup.
func escapeHTML(x *fix) error {
	page := x.operand.Unparen()
	if page.Is(syntax.ExpressionList, syntax.Tuple) {
		page = page.First()
	}
	t := x.readText(page, func(_, literal string) bool { return strings.Contains(literal, "<") })
	for _, i := range t.untrusted(0, len(t.cells)) {
		h := t.cells[i].hole
		if !isInert(t.current(i)) {
			return decline("%s goes into a script, a link or a bare attribute, where escaping does not protect", label(h.node))
		}
		if t.isBare() && !x.isText(h.node) || x.mayBeMarkup(h.node) {
			return decline("%s may be meant as markup, which escaping would show as text", label(h.node))
		}
		x.escapeHole(t, i)
	}
	t.rewrite()
	x.describe("Escape HTML output", "The value is now escaped as it goes into the page, so a browser shows it as text.")
	return nil
}

// isInert reports whether escaped text after some HTML can only be text.
func isInert(before string) bool {
	tag := inTag().FindStringSubmatch(before)
	return !inRawElement().MatchString(before) && (tag == nil || tag[1] != "" && !inActiveValue().MatchString(before))
}

func (x *fix) mayBeMarkup(n syntax.Node) bool {
	value := x.value(n)
	if value.Kind() == syntax.Call && speaksOf(value.First().Text(), "render markdown html template highlight read") {
		return true
	}
	return speaksOf(label(n), "html markup rendered svg")
}

// escapeHole uses the escape that the file already has. That of MarkupSafe will
// not do beside +, where it escapes the other operand too.
func (x *fix) escapeHole(t *text, i int) {
	h := t.cells[i].hole
	for _, module := range []string{"django.utils.html", "markupsafe", "flask"} {
		if escape := x.imported(h.node, module, "escape"); escape != "" && h.format == "" && (module == "django.utils.html" || !h.joined) &&
			(module != "flask" || escape == "escape") {
			h.text = escape + "(" + h.node.Text() + ")"
			return
		}
	}
	if !x.supports(x.fileOf(h.node), 2) {
		x.fail(decline("html.escape is missing from a Python that this file must run on"))
	}
	t.wrap(i, x.use(h.node, "html", "escape"))
}
