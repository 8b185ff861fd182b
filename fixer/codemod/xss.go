package codemod

import (
	"cmp"
	"strings"

	"sentinel/internal/python/naming"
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
	x.describe("Escape HTML output", "The value is now escaped as it goes into the page, so a browser shows it as text.")
	t := x.readHTML(page)
	if x.onTwin || strings.Contains(t.content, "<") || x.isField(page) {
		return x.escapeHoles(t, page)
	}
	// The page takes a way that cannot be followed, so mend the markup where the detector saw it built.
	for _, s := range x.finding.Facts.Tainted {
		if markup := enclosingText(x.file.Tree().At(s)); strings.Contains(x.readHTML(markup).content, "<") {
			if err := x.escapeHoles(x.readHTML(markup), markup); err != nil {
				return err
			}
		}
	}
	if len(x.Edits) == 0 {
		return x.escapeHoles(t, page)
	}
	return nil
}

func (x *fix) readHTML(n syntax.Node) *text {
	return x.readText(n, func(_, literal string) bool { return strings.Contains(literal, "<") })
}

// enclosingText returns the whole string expression that a value is put into.
func enclosingText(n syntax.Node) syntax.Node {
	for {
		parent := n.Parent()
		switch {
		case parent.Is(syntax.Interpolation, syntax.String, syntax.ConcatenatedString, syntax.Binary, syntax.Parenthesized),
			parent.Kind() == syntax.Tuple && parent.Parent().Operator() == "%":
			n = parent
		case parent.Is(syntax.ArgumentList, syntax.KeywordArgument) && n.Enclosing(syntax.Call).Name() == "format":
			n = n.Enclosing(syntax.Call)
		default:
			return n
		}
	}
}

func (x *fix) escapeHoles(t *text, page syntax.Node) error {
	if x.onTwin && !strings.Contains(t.content, "<") && (t.isBare() && !x.isField(page) || strings.Contains(body(page).Text(), "text/plain")) {
		return nil
	}
	for _, i := range t.untrusted(0, len(t.cells)) {
		h := t.cells[i].hole
		if !isInert(t.current(i)) {
			return decline("%s goes into a script, a link or a bare attribute, where escaping does not protect", naming.Label(h.node))
		}
		if t.isBare() && !x.isField(h.node) || x.mayBeMarkup(h.node) {
			return decline("%s may be meant as markup, which escaping would show as text", cmp.Or(naming.Label(h.node), "the value"))
		}
		x.escapeHole(t, i)
	}
	// Whoever else takes markup shows it too, but plain text may be stored or sent.
	return t.rewriteGuarding(func(*root) bool { return !strings.Contains(t.content, "<") }, func(use syntax.Node) bool {
		return isLogged(use) || use.Statement().Kind() == syntax.Return
	})
}

// isInert reports whether escaped text after some HTML can only be text.
func isInert(before string) bool {
	tag := inTag().FindStringSubmatch(before)
	return !inRawElement().MatchString(before) && (tag == nil || tag[1] != "" && !inActiveValue().MatchString(before))
}

var tagOrEntity = pattern(`<|&#?\w+;`)

// mayBeMarkup reports whether the program, or a helper that it calls, puts markup of its own into a value.
func (x *fix) mayBeMarkup(n syntax.Node) bool {
	value := x.value(n)
	for _, part := range append(x.makers(n), x.makers(value)...) {
		if helper := x.Index.Definition(x.fileOf(part).Module, part.First()); part.Kind() == syntax.Call && helper != nil && !helper.IsClass() {
			part = helper.Node.Child(syntax.Block)
		}
		for literal := range part.Find(syntax.String) {
			if tagOrEntity().MatchString(literal.Text()) {
				return true
			}
		}
	}
	if value.Kind() == syntax.Call && naming.SpeaksOf(value.First().Text(), "render markdown html template highlight read tostring toxml") {
		return true
	}
	return naming.SpeaksOf(naming.Label(n), "html markup rendered svg")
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
