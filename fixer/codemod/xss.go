package codemod

import (
	"slices"
	"strings"

	"sentinel/fixer/codemod/fix"
	"sentinel/internal/markup"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/rewrite"
	"sentinel/internal/python/semantic"
	"sentinel/internal/python/syntax"
)

// xssFix escapes untrusted values as they go into HTML that is built as a string. That is right where
// the text is a page and nothing else, and the value is plain text that stands where the page shows text.
func xssFix() fix.Codemod {
	return fix.Codemod{Rule: "xss", Run: escapeHTML, RunInPage: escapeOutputs}
}

// responses are the calls that take a whole response's body.
const responses = "make_response Response HttpResponse HTMLResponse HttpResponseNotFound HttpResponseBadRequest HttpResponseForbidden"

func escapeHTML(x *fix.Context) error {
	page := x.Operand.Unparen()
	if page.Is(syntax.ExpressionList, syntax.Tuple) {
		page = page.First()
	}
	x.Describe("Escape HTML output", "The value is now escaped as it goes into the page, so a browser shows it as text.")
	t, whole := readHTML(x, page), x.Site.Kind() == syntax.Return || naming.Among(x.Site.Name(), responses)
	if opensJSON().MatchString(t.Content) {
		return fix.Decline("the value is a part of a script or of data, which escaping would garble")
	}
	marked := naming.Among(x.Site.Name(), "Markup mark_safe") && !t.IsBare() // a value alone is marked because it is markup
	if markup.HasTag(t.Content) || (whole || marked) && isProse(x, t) {
		return escapeHoles(x, t, page, whole)
	}
	if rewrite.IsRequestField(x.Value(page)) && len(x.Site.Arguments()) == 1 && naming.Among(x.Callee(x.Site), "django.http.HttpResponse flask.Response") {
		x.Pass(x.Site, "content_type="+x.File.Str("text/plain"))
		x.Describe("Echo a value as plain text", "The response has the same bytes, but a browser no longer reads it as a page.")
		return nil
	}
	// The page takes a way that cannot be followed, so mend the markup where the detector saw it built.
	mended := false
	for _, s := range x.Tainted {
		piece := rewrite.EnclosingText(x.File.Tree().At(s))
		if t := readHTML(x, piece); markup.HasTag(t.Content) && goesOnlyTo(x, piece, page) {
			if err := escapeHoles(x, t, piece, false); err != nil {
				return err
			}
			mended = true
		}
	}
	if !mended {
		return fix.Decline("nothing shows that the value is plain text in a page: it may be meant as markup, or be a part of a script or of data")
	}
	return nil
}

var (
	opensJSON = fix.Pattern(`^\s*[\[{][\s\[{]*"`)
	sentence  = fix.Pattern(`^[A-Z][a-z]+ [a-z]+ [a-z]+ `)
)

func readHTML(x *fix.Context, n syntax.Node) *rewrite.Text {
	return x.ReadText(n, func(_, literal string) bool { return strings.ContainsAny(literal, "<>\"") })
}

// isProse reports whether a text without tags is a sentence or one value, and so no JSON, CSV or script.
func isProse(x *fix.Context, t *rewrite.Text) bool {
	if t.IsBare() {
		return len(t.Cells) == 1 && x.IsText(t.Cells[0].Hole.Node) && !x.OriginOf(t.Cells[0].Hole.Node).Adds("<{[\"")
	}
	code := "{}[]=;\\\""
	if sentence().MatchString(t.Content) {
		code = "{}[]=;"
	}
	return strings.Contains(t.Content, " ") && !strings.ContainsAny(t.Content, code) && !strings.Contains(t.Content, "\x00(") && !strings.Contains(t.Content, ",\x00")
}

// goesOnlyTo reports whether a piece lies in the page's own expression, or is appended to a list that only the page takes.
func goesOnlyTo(x *fix.Context, piece, page syntax.Node) bool {
	call := piece.Parent().Parent()
	if list := semantic.Target(x.Value(call.First().First())); call.Name() == "append" && list.OK() {
		return !slices.ContainsFunc(x.Readers(list), func(use syntax.Node) bool {
			return use.Parent().Name() != "append" && !page.Contains(use) && !x.Value(page).Contains(use)
		})
	}
	return page.Name() == "bytes" && page.Argument(0, "") == piece
}

func escapeHoles(x *fix.Context, t *rewrite.Text, page syntax.Node, whole bool) error {
	earlier := ""
	if !whole {
		earlier = markupBefore(x, t, page)
	}
	for _, i := range x.Untrusted(t, 0, len(t.Cells)) {
		value := t.Cells[i].Hole.Node
		if markup.After(earlier+pageBefore(x, t, i)) != markup.Text {
			return fix.Decline("%s goes into a script, a style, a link or a tag, where escaping does not protect", fix.Label(value))
		}
		if err := checkPlainText(x, value); err != nil {
			return err
		}
	}
	if formatHTML(x, t, page) {
		return nil
	}
	for _, i := range x.Untrusted(t, 0, len(t.Cells)) {
		escapeHole(x, t, i)
	}
	return t.RewriteGuarding(func(use syntax.Node) bool {
		return rewrite.IsLogged(use) || rewrite.Receiver(use).Name() == x.Site.Name() && x.Site.Kind() == syntax.Call || isSent(x, rewrite.EnclosingText(use), 0)
	})
}

// pageBefore gives the page before an index, with the markup that the program's other values put in.
func pageBefore(x *fix.Context, t *rewrite.Text, i int) string {
	var page strings.Builder
	for _, c := range t.Cells[i-len(t.Current(i)) : i] {
		if c.Hole == nil {
			page.WriteByte(c.Char)
		} else if own := strings.Join(x.OriginOf(c.Hole.Node).Literals, ""); markup.HasTag(own) {
			page.WriteString(own)
		} else {
			page.WriteByte(markup.Hole)
		}
	}
	return page.String()
}

// markupBefore gives the markup that a function spells out above a piece of a page, and may have sent already.
func markupBefore(x *fix.Context, t *rewrite.Text, piece syntax.Node) string {
	var page strings.Builder
	for literal := range semantic.Body(piece).Find(syntax.String) {
		if literal.Span().Start >= piece.Statement().Span().Start {
			break
		}
		if text := x.ReadExpression(literal); !t.Visited(rewrite.EnclosingText(literal)) {
			if raw, _ := literal.StringValue(); strings.ContainsAny(raw, "<>") {
				page.WriteString(raw)
			} else if strings.ContainsAny(text.Content, "<>") {
				page.WriteString(text.Content)
			}
		}
	}
	return page.String()
}

// markupWords name a value that is meant as markup.
const markupWords = "html markup rendered svg"

// checkPlainText passes a value that comes as it was sent or stored, with no markup of the program's.
func checkPlainText(x *fix.Context, value syntax.Node) error {
	origin := x.OriginOf(value)
	switch {
	case slices.ContainsFunc(origin.Literals, func(text string) bool { return markup.HasTag(text) || entity().MatchString(text) }),
		naming.SpeaksOf(naming.Label(value), markupWords):
		return fix.Decline("%s may be meant as markup, which escaping would show as text", fix.Label(value))
	case origin.Unknown() != "":
		return fix.Decline("%s passes through %s, which may make markup of it", fix.Label(value), origin.Unknown())
	}
	return nil
}

var entity = fix.Pattern(`&#?\w+;`)

// isSent reports whether all that takes a value makes an HTML response of it.
func isSent(x *fix.Context, value syntax.Node, depth int) bool {
	return depth < rewrite.MaxDepth/2 && !slices.ContainsFunc(x.Takers(value), func(use syntax.Node) bool {
		holder := semantic.Outermost(use).Parent()
		if holder.Is(syntax.ExpressionList, syntax.Tuple) && holder.Child(syntax.Dict).OK() {
			return true // its headers may give another type
		}
		if holder.Is(syntax.ExpressionList, syntax.Tuple, syntax.ArgumentList) {
			holder = holder.Parent()
		}
		if function := x.Function(holder); holder.Kind() == syntax.Return && function != nil {
			return slices.ContainsFunc(x.Calls(function), func(call syntax.Node) bool { return !isSent(x, call, depth+1) })
		}
		return !naming.Among(holder.Name(), responses) || slices.ContainsFunc(holder.Arguments(), func(a syntax.Argument) bool {
			media, _ := x.Constant(a.Value)
			return naming.Among(a.Keyword, "mimetype content_type media_type headers") && !strings.HasPrefix(media, "text/html")
		})
	})
}

// escapeHole uses the escape that the file already has, or else Django's. That of MarkupSafe will
// not do beside +, where it escapes the other operand too.
func escapeHole(x *fix.Context, t *rewrite.Text, i int) {
	h := t.Cells[i].Hole
	for _, module := range []string{"django.utils.html", "markupsafe", "flask"} {
		if escape := x.Imported(h.Node, module, "escape"); escape != "" && h.Format == "" && (module == "django.utils.html" || !h.Joined && h.Node != t.Cells[i].Root.Node) &&
			(module != "flask" || escape == "escape") {
			h.Text = escape + "(" + h.Node.Text() + ")"
			return
		}
	}
	if frameworkAt(x, h.Node) == "django" && h.Format == "" && x.FileOf(h.Node).Free("escape") {
		h.Text = x.UseName(h.Node, "django.utils.html", "escape") + "(" + h.Node.Text() + ")"
		return
	}
	if !x.Supports(x.FileOf(h.Node), 2) {
		x.Fail(fix.Decline("html.escape is missing from a Python that this file must run on"))
	}
	t.Wrap(i, x.Use(h.Node, "html", "escape"))
}
