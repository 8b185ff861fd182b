package injection

import (
	"cmp"
	"slices"
	"strings"

	"sentinel/analysts/security/rule"
	"sentinel/audit"
	"sentinel/internal/markup"
	"sentinel/internal/python/flow"
	"sentinel/internal/python/index"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/semantic"
	"sentinel/internal/python/syntax"
	"sentinel/internal/python/templates"
)

func xss() rule.Rule {
	return rule.Rule{
		Rule: audit.Rule{
			ID: "xss", Title: "Cross-site scripting", CWE: []int{79}, Severity: audit.Medium,
			Doc: "Request data, or a database row, goes into an HTML response or is marked as safe HTML without being " +
				"escaped, so it can run scripts in a visitor's browser. Escaping does not count inside a script or a tag, or at the start of a link. " +
				"Responses of other media types are not reported.",
			Advice: "Render the page from a template with autoescaping, or escape each value with html.escape.",
		},
		Watch:   rule.WatchHTML,
		Aliases: "308 703 704 xss markup safe html",
		Doubt:   doubtPage,
		Reaches: "an HTML page unescaped",
		Flow:    flow.Rule{Context: flow.Markup, Forms: []string{"cgi", "context", "markup", "page", "plain", "response", "returned", "text"}, Kinds: []string{flow.Untrusted, rule.Stored}, Narrow: narrowPage},
		Once:    true,
	}
}

func narrowPage(u flow.Use) *flow.Value {
	if (u.Public || u.Kind == flow.Untraced) && (u.Form != "markup" || !markup.HasTag(u.Operand.Text())) { // a whole page is meant as one
		return nil
	}
	if u.Kind == flow.Untraced && !writesAsText(u) {
		return nil
	}
	if u.Form == "context" {
		return narrowContext(u)
	}
	if naming.Among(u.Form, "page response text") { // a template's context
		if media := u.Argument("content_type", "media_type"); media != nil && !strings.Contains(media.Text(), "html") {
			return nil
		}
		return u.Operand
	}
	body := u.Operand
	if items := body.Items(); u.Form == "returned" && len(items) > 0 && !u.Site.First().Is(syntax.List) {
		body = items[0]
	}
	if body.IsSequence() && !markup.HasTag(body.Element().Text()) || body.IsMapping() || body.IsInstance() || body.IsRecord() || u.Form != "markup" && !servesHTML(u) {
		return nil
	}
	if naming.Among(u.Site.Parent().Name(), "unescape striptags") { // Markup's ways to get plain text
		return nil
	}
	if body.Name() == "<response>" || body.Attribute("headers") != nil || u.Kind == rule.Stored && !markup.HasTag(body.Text()) {
		return nil
	}
	if escaped := body.Unescaped(); escaped.Tainted() && escapesInVain(u, body.Text()) {
		return escaped
	}
	return body.Unparsed()
}

// writesAsText reports whether a function that escapes nothing puts a value between tags. The values within tags are mostly the program's own addresses and classes.
func writesAsText(u flow.Use) bool {
	return !naming.Mentions(rule.Region(u.Site), "escape clean sanitize render gettext") && !rule.Calls(rule.Region(u.Site), "_ format_html") &&
		slices.ContainsFunc(leadsOf(u.Operand.Text()), func(lead string) bool { return strings.LastIndex(lead, ">") > strings.LastIndex(lead, "<") })
}

// escapesInVain reports whether a function escapes only as HTML, and puts a value into a script, a tag or the start of a link.
func escapesInVain(u flow.Use, page string) bool {
	region := rule.Region(u.Site)
	if !rule.Uses(region, "escape") || rule.Uses(region, "quote quote_plus urlencode dumps escapejs url_for reverse urlparse startswith") {
		return false
	}
	const whole = 300 // the engine may leave out the middle of a longer text
	for i := range len(page) {
		if page[i:i+1] != flow.TaintedHole {
			continue
		}
		before := page[:i]
		if i > whole {
			before = before[strings.LastIndex(before, flow.Hole)+1:]
		}
		if place := markup.After(strings.ReplaceAll(before, flow.TaintedHole, flow.Hole)); place == markup.Script || place == markup.Tag || place == markup.Link {
			return true
		}
	}
	return false
}

// narrowContext keeps a variable that a template in the code exposes. One too long for the engine to keep is looked for among the file's strings.
func narrowContext(u flow.Use) *flow.Value {
	template := u.Argument("0", "source")
	if template == nil || template.Tainted() || u.Kind == rule.Stored {
		return nil
	}
	exposes := func(text string) bool {
		return slices.ContainsFunc(templates.Inline(text), func(o templates.Output) bool {
			return o.Exposure != templates.Escaped && u.Argument(o.Path[0]) == u.Operand
		})
	}
	text, whole := template.Literal()
	if whole && exposes(text) {
		return u.Operand
	}
	start, _, _ := strings.Cut(text, flow.Hole)
	for n := range u.Site.Tree().Root().Find(syntax.String) {
		if text, _ := n.StringValue(); !whole && strings.HasPrefix(text, start) && exposes(text) {
			return u.Operand
		}
	}
	return nil
}

func servesHTML(u flow.Use) bool {
	if u.Form == "cgi" {
		return printsHTMLHeader(u.Site.Tree().Root())
	}
	for _, keyword := range []string{"content_type", "mimetype", "media_type"} {
		if media := u.Argument(keyword); media != nil {
			return strings.Contains(media.Text(), "html")
		}
	}
	media := mediaType(u.Site)
	if isWhole := u.Site.Kind() == syntax.Call && u.Form == "plain"; media == "" && !isWhole {
		media = mediaTypeAround(u.Site)
	}
	return strings.Contains(media, "html") || media == "" && u.Form != "plain"
}

func printsHTMLHeader(module syntax.Node) bool {
	for call := range module.Find(syntax.Call, syntax.Print) {
		if call.Kind() == syntax.Print || naming.Among(call.Name(), "print write") {
			if strings.Contains(mediaType(call), "text/html") {
				return true
			}
		}
	}
	return false
}

// mediaTypeAround finds the media type that the statements on a site's own branch give a response. The nearest counts.
func mediaTypeAround(site syntax.Node) string {
	for n := site.Statement(); n.OK() && n.Kind() != syntax.Function; n = n.Parent() {
		if !n.Parent().Is(syntax.Block, syntax.Module) {
			continue
		}
		media := ""
		for statement := range n.Parent().Each() {
			if statement.Is(syntax.ExpressionStatement, syntax.Return) && (media == "" || statement.Span().Start < n.Span().Start) &&
				!semantic.Exclusive(site.Statement(), statement) {
				media = cmp.Or(mediaType(statement), media)
			}
		}
		if media != "" {
			return media
		}
	}
	return ""
}

// mediaType returns the media type that some code gives as a content type, or "".
func mediaType(code syntax.Node) string {
	isNamed, media := false, ""
	for n := range code.Find(syntax.Identifier, syntax.String) {
		text, isString := n.StringValue()
		if !isString {
			text = n.Name()
		}
		text = strings.ToLower(text[:min(len(text), 60)])
		header, value, _ := strings.Cut(text, ":")
		if naming.Among(header, "content-type content_type mimetype media_type") {
			isNamed, text = true, strings.TrimSpace(value)
		}
		if kind, _, found := strings.Cut(text, "/"); isNamed && found && media == "" && naming.Among(kind, "text application image") {
			media = text
		}
	}
	return media
}

func doubtPage(app *rule.Application, f *audit.Finding) string {
	const mostFunctions = 2
	site, functions := app.Site(f), app.Functions(f)
	return cmp.Or(rule.When(rule.From(f, rule.Stored) && site.OK(), "No request is seen to write the stored value."),
		rule.When(len(functions) > 1 && isJSON(site, f.Facts.Operand, functions), "The page is JSON that helpers put together, and may not hold the value."),
		rule.When(site.Kind() == syntax.Return && (len(functions) > mostFunctions || rule.From(f, "model-output")) && !rule.HasText(rule.Region(site.Node), "<"),
			"What the helpers return may be a response of another type than HTML."))
}

// isJSON reports whether a function on a finding's path returns JSON text, or gives it to the sink.
func isJSON(site semantic.Expr, operand audit.Span, functions []*index.Symbol) bool {
	if site.OK() && semantic.Origin(site.Module, site.Tree().At(operand)).Name() == "dumps" {
		return true
	}
	return slices.ContainsFunc(functions, func(s *index.Symbol) bool {
		last := semantic.LastChild(s.Node.Field(syntax.FieldBody))
		return last.Kind() == syntax.Return && last.First().Name() == "dumps"
	})
}
