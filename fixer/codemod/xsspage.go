package codemod

import (
	"path"
	"slices"
	"strings"

	"sentinel/audit"
	"sentinel/fixer/codemod/fix"
	"sentinel/internal/markup"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/rewrite"
	"sentinel/internal/python/templates"
)

// output is a tag of a template that writes a value.
type output struct {
	*fix.Context
	dialect    dialect
	page       string
	start, end int    // of the tag
	expression string // less a last filter `safe`
	safe       bool
	before     string // the page's markup up to the tag
}

var (
	outputTag = fix.Pattern(`^\{\{ *([\w.]+(?:\[(?:'\w+'|"\w+"|\w+)\][\w.]*)*(?: *\| *\w+(?:[:(]["'\w]+\)?)?)*?)( *\| *safe)? *\}\}$`)
	inHandler = fix.Pattern(`(?is)\son\w+\s*=\s*(?:"([^"]*)|'([^']*))$`)
	// makesMarkup matches a script's ways to run a string, or to make markup or an address of it.
	makesMarkup = fix.Pattern(`\b(?:html|append|prepend|before|after|write|writeln|eval|Function|setTimeout|setInterval|insertAdjacentHTML|open|assign|replace)\(\s*['"][^'"]*$|` +
		`(?:HTML|location|href|src)\s*\+?=\s*['"]$|\$\(\s*['"]$|['"][^'"]*<\w`)
)

// escapeOutputs mends each tag of a template with the filter that suits the place where it stands. That is right where the
// browser gets the same value from it: in a script's string, as JSON, or as text that the view gives no markup.
func escapeOutputs(x *fix.Context) error {
	content, _ := x.Snapshot.Read(x.Finding.File)
	o := output{Context: x, page: string(content), dialect: dialectOf(x, string(content))}
	for i, site := range append([]audit.Span{x.Finding.Facts.Site}, x.Finding.Facts.Repeats...) {
		o.start, o.end = site.Start, site.End
		if err := o.escape(); err != nil && i > 0 {
			return fix.Decline("at line %d, %v", 1+strings.Count(o.page[:o.start], "\n"), err)
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (o output) escape() error {
	x, match := o.Context, outputTag().FindStringSubmatch(o.page[o.start:o.end])
	switch {
	case match == nil || strings.Contains(match[1], "safe") || x.Finding.Subject == "template-autoescape-off":
		return fix.Decline("the tag does more than write one value")
	case o.dialect == unknownDialect:
		return fix.Decline("the code does not show whether Django or Jinja renders this template, and their filters differ")
	case strings.HasPrefix(x.Finding.Subject, "template-safe") && match[2] == "":
		return fix.Decline("the value is marked safe somewhere else")
	}
	o.expression, o.safe, o.before = match[1], match[2] != "", templates.Markup(o.page[:o.start])
	handler := inHandler().FindStringSubmatch(o.before)
	switch place := markup.After(o.before); {
	case place == markup.ScriptString:
		return o.inString(false)
	case place == markup.Script && handler != nil && markup.After("<script>"+handler[1]+handler[2]) == markup.ScriptString:
		return o.inString(true)
	case place == markup.Script && handler == nil && o.safe:
		return o.asJSON()
	case place == markup.Script:
		return fix.Decline("the value is a part of the script's code, and nothing shows its type: convert it in the view, or pass it as JSON")
	case place == markup.Tag && !o.safe:
		return o.quote()
	case place == markup.Text && o.safe:
		return o.asText()
	}
	return fix.Decline("the value goes into a style, a link or a tag, where escaping does not protect")
}

// write puts text in place of the tag, and of some bytes on either side of it.
func (o output) write(margin int, text string) {
	o.Edits = append(o.Edits, o.Snapshot.Edit(o.Finding.File, rewrite.Span(o.start-margin, o.end+margin), text))
}

// filtered gives the tag with more filters, spaced as it is.
func (o output) filtered(filters ...string) string {
	tag, bar := o.page[o.start:o.end], "|"
	if strings.Contains(tag, " | ") {
		bar = " | "
	}
	return tag[:strings.Index(tag, o.expression)] + strings.Join(slices.Insert(filters, 0, o.expression), bar) + tag[len(strings.TrimRight(tag, "} ")):]
}

// inString escapes a value in a string of a script. Jinja has no filter for a part of one, so there the value must be all of it.
func (o output) inString(inAttribute bool) error {
	line := o.before[strings.LastIndexByte(o.before, '\n')+1:]
	if handler := inHandler().FindStringSubmatch(o.before); inAttribute {
		line = handler[1] + handler[2]
	}
	rest, _, _ := strings.Cut(o.page[o.end:], "\n")
	whole := rest != "" && strings.Contains(`'"`, rest[:1]) && o.page[o.start-1] == rest[0] && markup.After("<script>"+strings.TrimSuffix(line, rest[:1])) == markup.Script
	switch {
	case makesMarkup().MatchString(line) || strings.ContainsAny(line, "`") || strings.Contains(line, "//") && !strings.Contains(line, "://") || !strings.ContainsAny(rest, `'"`):
		return fix.Decline("the script may run this string, or make markup or an address of it")
	case slices.ContainsFunc(o.values(), o.isEscapedForScript):
		return fix.Decline("the view may escape the value for the script already, and it would be so twice")
	case o.dialect == django:
		o.write(0, o.filtered("escapejs"))
	case !whole:
		return fix.Decline("the value is a part of a script's string, for which Jinja has no filter: join the parts in the script, with tojson")
	case inAttribute:
		o.write(1, o.filtered("string", "tojson", "forceescape"))
	default:
		o.write(1, o.filtered("string", "tojson"))
	}
	o.Describe("Escape a value for its script", "The script gets the same string, and quotes or tags in the value can no longer end it.")
	return nil
}

// asJSON has the browser parse a string in place of JSON that is pasted into a script, where </script> in it ends the script.
func (o output) asJSON() error {
	line := strings.TrimSpace(o.before[strings.LastIndexByte(o.before, '\n')+1:])
	if !o.isAlways(isJSONText) || line == "" || !strings.Contains("=:(,", line[len(line)-1:]) || !isJavaScript(o.before) {
		return fix.Decline("nothing shows that the value is JSON, in a place where a script takes a value")
	}
	if o.dialect == django {
		o.write(0, `JSON.parse("`+o.filtered("escapejs")+`")`)
	} else {
		o.write(0, "JSON.parse("+o.filtered("tojson")+")")
	}
	o.Describe("Pass JSON to a script safely", "The script gets the same data, and `</script>` in one of its strings can no longer end it.",
		"Check that the data holds no NaN or infinite float: json.dumps writes those, and JSON.parse refuses them.")
	return nil
}

var dataScript = fix.Pattern(`(?i)^<script[^>]*\btype\s*=\s*["']?[\w/+-]*(?:json|template|html|importmap)`)

func isJavaScript(before string) bool {
	at := strings.LastIndex(strings.ToLower(before), "<script")
	return at >= 0 && !dataScript().MatchString(before[at:])
}

// quote puts quotes around the value of an attribute that holds text.
func (o output) quote() error {
	rest := o.page[o.end:]
	if o.page[max(o.start-1, 0)] != '=' || markup.After(o.before+`"`) != markup.Text || rest == "" || !strings.Contains(" \t\r\n>", rest[:1]) {
		return fix.Decline("the value is not all of an attribute that holds text, so quotes would not protect")
	}
	o.write(0, `"`+o.page[o.start:o.end]+`"`)
	o.Describe("Quote an attribute", "A space in the value can no longer start another attribute.")
	return nil
}

// asText lets the engine escape a value from the address of the page, to which no view adds markup. A form may be meant to take some.
func (o output) asText() error {
	fromAddress := strings.HasPrefix(o.expression, "request.GET.") || strings.HasPrefix(o.expression, "request.args.")
	if sources := o.Finding.Facts.Sources; !fromAddress && len(sources) > 0 {
		fromAddress = sources[0].In == "query" && o.isAlways(isAsSent)
	}
	if !fromAddress || strings.Contains(o.expression, "|") || naming.SpeaksOf(o.expression, markupWords) {
		return fix.Decline("the value may be meant as markup, which escaping would show as text")
	}
	if !naming.Among(path.Ext(o.Finding.File), ".html .htm") || !escapesByDefault(o.Context) {
		return fix.Decline("nothing shows that this template escapes what is not marked safe")
	}
	o.write(0, o.filtered())
	o.Describe("Escape HTML output", "The value is no longer marked safe, so a browser shows it as text.")
	return nil
}
