package injection

import (
	"regexp"
	"strings"
	"sync"

	"sentinel/analysts/security/rule"
	"sentinel/audit"
	"sentinel/internal/python/flow"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/syntax"
)

func xss() rule.Rule {
	return rule.Rule{
		Rule: audit.Rule{
			ID: "xss", Title: "Cross-site scripting", CWE: []int{79}, Severity: audit.Medium,
			Doc: "Request data, or a database row, goes into an HTML response or is marked as safe HTML without being " +
				"escaped, so it can run scripts in a visitor's browser. Responses of other media types are not reported.",
			Advice: "Render the page from a template with autoescaping, or escape each value with html.escape.",
		},
		Aliases: "308 703 704 xss markup safe html",
		Reaches: "an HTML page unescaped",
		Flow:    flow.Rule{Forms: []string{"cgi", "context", "markup", "plain", "returned"}, Kinds: []string{flow.Untrusted, rule.Stored}, Narrow: narrowPage},
		Once:    true,
	}
}

var (
	htmlTag   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`</?[a-zA-Z][a-zA-Z0-9]*[\s/>]`) })
	cgiHeader = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?:print|stdout\.write)[ (]+["']+Content-[tT]ype: *text/html`)
	})
	markedSafe = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\{\{\s*([A-Za-z_]\w*)[\w.]*\s*\|\s*safe\b`) })
	otherMedia = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)(content.type|mimetype).{1,8}(application/|text/(plain|csv)|image/)`)
	})
)

func narrowPage(u flow.Use) *flow.Value {
	if u.Form == "context" {
		return narrowContext(u)
	}
	body := u.Operand
	if items := body.Items(); u.Form == "returned" && len(items) > 0 && !u.Site.First().Is(syntax.List) {
		body = items[0]
	}
	if body.IsSequence() && !htmlTag().MatchString(body.Element().Text()) || body.IsMapping() || body.IsInstance() || u.Form != "markup" && !servesHTML(u) {
		return nil
	}
	if naming.Among(u.Site.Parent().Name(), "unescape striptags") { // Markup's ways to get plain text
		return nil
	}
	if body.Name() == "<response>" || body.Attribute("headers") != nil || u.Kind == rule.Stored && !htmlTag().MatchString(body.Text()) {
		return nil
	}
	return body.Unparsed()
}

// narrowContext keeps a variable that a template in the code marks as safe. A long template is looked for in its file.
func narrowContext(u flow.Use) *flow.Value {
	template := u.Argument("0", "source")
	if template == nil || template.Tainted() || u.Kind == rule.Stored {
		return nil
	}
	text, whole := template.Literal()
	if !whole {
		text = u.Site.Tree().Source()
	}
	for _, match := range markedSafe().FindAllStringSubmatch(text, -1) {
		if u.Argument(match[1]) == u.Operand {
			return u.Operand
		}
	}
	return nil
}

func servesHTML(u flow.Use) bool {
	if u.Form == "cgi" {
		source := u.Site.Tree().Source()
		return strings.Contains(source, "text/html") && cgiHeader().MatchString(source)
	}
	for _, keyword := range []string{"content_type", "mimetype", "media_type"} {
		if media := u.Argument(keyword); media != nil {
			return strings.Contains(media.Text(), "html")
		}
	}
	before, after := surroundings(u.Site)
	around := before + after
	returned := u.Site.Kind() == syntax.Return && u.Form == "returned" && !strings.Contains(around, "response.")
	if returned || u.Form == "plain" && u.Site.Kind() == syntax.Call {
		around = u.Site.Text()
	}
	if strings.Contains(around, "text/html") {
		return true
	}
	return u.Form != "plain" && (!strings.Contains(around, "ype") || !otherMedia().MatchString(around))
}

// surroundings gives the source of a site's function before the site and from it on, each up to a bounded length.
func surroundings(site syntax.Node) (before, after string) {
	const reach = 6000
	function, source, at := site.Enclosing(syntax.Function, syntax.Module).Span(), site.Tree().Source(), site.Span().Start
	return source[max(function.Start, at-reach):at], source[at:min(function.End, at+reach)]
}
