package security

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"sentinel/analysts/security/rule"
	"sentinel/analysts/security/rules"
	"sentinel/audit"
	"sentinel/internal/markup"
	"sentinel/internal/project"
	"sentinel/internal/python/flow"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/semantic"
	"sentinel/internal/python/syntax"
	"sentinel/internal/python/templates"
	"sentinel/internal/repo"
)

// pageContext is outside or stored data that a view gives a template. The modules' results end
// there, and the templates are read afterwards, so that no result depends on one.
type pageContext struct {
	flow.Rendered
	Finding audit.Finding // at the call that renders
	Data    string        // starts the explanation
	Stored  bool
	Field   string // of a record, if the view has read one
	Unsent  bool   // the rendered text is not seen to become a response
	AsHTML  bool   // a message's tags or category ask for it to be shown as HTML
}

func (a *analysis) contextOf(found flow.Flow) pageContext {
	c := pageContext{Rendered: found.Rendered, Finding: a.candidate(found).Finding, Data: describe(found), Stored: found.Kind == rule.Stored}
	if found.Field != nil {
		c.Field = found.Field.Name
	}
	m, site := a.project.Index.Module(found.File), a.site(found)
	if found.Rendered.Template == flow.Flash {
		c.AsHTML = naming.Mentions(site.Argument(2, "extra_tags"), "safe html") || naming.Mentions(site.Argument(1, "category"), "safe html") && site.Name() == "flash"
		rule.Lower(&c.Finding, rule.When(!naming.Among(found.Entry.In, "query path"), "The message is shown only to whoever sent the data, and no link is seen to carry that."))
	}
	c.Unsent = c.Form != "response" && !slices.ContainsFunc(semantic.Takers(m, site), c.isSent)
	rule.Lower(&c.Finding, rule.When(c.Unsent, "The rendered text is not seen to reach a browser."))
	rule.Lower(&c.Finding, rule.When(c.Stored, "The code does not show that a stranger can write this field."))
	return c
}

// isMessage reports whether the data is a whole part of the request, whose entries the sender names.
func (c pageContext) isMessage() bool {
	return c.Finding.Facts.Sources[0].Name == "" && len(c.Finding.Path) <= longWayToPage
}

// longWayToPage is the most steps by which a view hands data to a template with no helper between.
const longWayToPage = 3

// isSent reports whether rendered text is made into a response or into markup, or is returned as a page.
func (c pageContext) isSent(text syntax.Node) bool {
	for n := text.Parent(); n.OK() && n.Kind() != syntax.Block; n = n.Parent() {
		if n.Kind() == syntax.Call {
			return strings.Contains(strings.ToLower(n.Name()), "response") && n.Name() != "JsonResponse" || naming.Among(n.Name(), "mark_safe Markup finish html")
		} else if n.Kind() == syntax.Return {
			return c.Form == "page" || rule.IsRoute(n.Enclosing(syntax.Function))
		}
	}
	return false
}

// pages finds where templates write dangerous data.
type pages struct {
	*templates.Set
	project *project.Project
	found   map[templates.Place]audit.Finding
	unread  map[string]string
	filled  filledFields
}

func pageFiles(p *project.Project) []string {
	return slices.DeleteFunc(slices.Clone(p.Files), func(file string) bool {
		return !templates.IsTemplate(file) || repo.IsTest(file) || strings.HasPrefix(file, "docs/")
	})
}

func digestPages(p *project.Project) string {
	var all []byte
	for _, file := range pageFiles(p) {
		stat, _ := p.Snapshot.Stat(file)
		all = fmt.Append(all, file, stat.Hash)
	}
	return audit.Hash(all)
}

// findInPages joins the views' contexts with the templates. It also names the templates that it could not read.
func findInPages(p *project.Project, units []unit, filled filledFields) (findings []audit.Finding, unread map[string]string) {
	all := &pages{project: p, found: map[templates.Place]audit.Finding{}, unread: map[string]string{}, filled: filled}
	files := pageFiles(p)
	all.Set = templates.NewSet(files, all.read)
	var messages []pageContext
	for _, u := range units {
		for _, c := range u.Contexts {
			if c.Template == flow.Flash {
				messages = append(messages, c)
			} else if file := all.Find(c.Template, c.Finding.File); file != "" {
				all.follow(c, file)
			}
		}
	}
	for _, file := range files {
		if strings.Contains(all.Text(file), "request.") {
			all.followRequest(file)
		}
		if messages != nil && strings.Contains(all.Text(file), "messages") {
			all.followMessages(messages, file)
		}
	}
	for _, file := range all.Unfinished {
		all.unread[file] = "its includes and macros are too involved to follow to their end"
	}
	for _, f := range all.found {
		if !Suppressed(p, f) {
			findings = append(findings, f)
		}
	}
	return findings, all.unread
}

func (all *pages) read(file string) string {
	content, err := all.project.Snapshot.Read(file)
	if err == nil && len(content) > repo.MaxSourceSize {
		err = fmt.Errorf("it is larger than %d MB", repo.MaxSourceSize>>20)
	}
	if err != nil {
		all.unread[file] = err.Error()
		return ""
	}
	return repo.Text(content)
}

func (all *pages) follow(c pageContext, file string) {
	variable := strings.Split(c.Variable, ".")
	for _, o := range all.Outputs(file) {
		name := o.Path[len(o.Path)-1]
		isRowNumber := naming.Among(name, "id pk") && (c.Stored || len(o.Path) > len(variable) && !c.isMessage())
		if !o.Shows(variable) || isRowNumber || c.Stored && (o.Exposure == templates.Escaped || !all.isFilled(c, name)) {
			continue
		}
		if c.Unsent && o.Exposure == templates.EscapingOff && !markup.HasTag(all.Text(file)) && !markup.HasTag(all.Text(o.File)) {
			continue // plain text, as a mail's is
		}
		f := c.Finding
		isFormsOwn := len(o.Path) > 1 && naming.Among(name, "help_text id_for_label") && variable[len(variable)-1] != name
		rule.Lower(&f, rule.When(isFormsOwn || len(o.Path) > len(variable) && len(f.Path) > longWayToPage, "The data is somewhere in an object, and perhaps not in the part that is shown."))
		all.report(f, c.Data, o, "template-safe-variable")
	}
}

// isFilled reports whether an output shows a field whose name, or a part of it as in body_html, is one that outside data is stored in.
// Where no such field is known, as with SQL written by hand, any may be.
func (all *pages) isFilled(c pageContext, name string) bool {
	return len(all.filled) == 0 || slices.ContainsFunc(append(naming.Words(name), name, c.Field), func(name string) bool { return all.filled[name] != nil })
}

// followRequest finds the request's own data, which Flask and Django give every template.
func (all *pages) followRequest(file string) {
	for _, o := range all.Outputs(file) {
		if len(o.Path) < 2 || o.Path[0] != "request" {
			continue
		}
		isAddress := naming.Among(o.Path[1], "path url full_path get_full_path") // of this site, and with no spaces
		if naming.Among(o.Path[1], "args form values cookies GET POST COOKIES query_params") || o.Exposure != templates.Escaped &&
			(isAddress || o.Path[1] == "headers" || o.Path[1] == "META" && (len(o.Path) == 2 || o.Path[2] == strings.ToUpper(o.Path[2]))) { // other entries are the application's
			all.report(rules.Named("xss").Finding(audit.CheckFlow), "Request data from `"+strings.Join(o.Path, ".")+"`", o, "template-safe-request")
		}
	}
}

// followMessages finds where a template shows flashed messages unescaped. One that also has a place to show them escaped is taken to choose by their tags.
func (all *pages) followMessages(messages []pageContext, file string) {
	shown := slices.DeleteFunc(slices.Clone(all.Outputs(file)), func(o templates.Output) bool {
		return o.File != file || len(o.Path) < 2 || o.Path[0] != "messages" || !naming.Among(o.Path[len(o.Path)-1], templates.Any+" message")
	})
	chooses := slices.ContainsFunc(shown, func(o templates.Output) bool { return o.Exposure == templates.Escaped && !all.InTag(o.Place) })
	for _, o := range shown {
		for _, c := range messages {
			if o.Exposure != templates.Escaped && (c.AsHTML || !chooses && !c.Stored) {
				all.report(c.Finding, c.Data+", in a flashed message,", o, "template-safe-variable")
			}
		}
	}
}

// report keeps the surest finding for an output, if that is dangerous. Subjects are part of findings' IDs, and never change.
func (all *pages) report(f audit.Finding, data string, o templates.Output, subject string) {
	how := "is marked safe, so the template writes it into the page unescaped"
	switch o.Exposure {
	case templates.EscapingOff:
		subject, how = "template-autoescape-off", "goes into the page in a block where escaping is off"
	case templates.Escaped:
		switch all.Standing(o.Place) {
		case markup.Tag:
			subject, how = "template-unquoted-attribute", "goes into a tag without quotes, where it can add an attribute such as onmouseover"
		case markup.Script:
			subject, how = "template-script", "goes into a script or an event handler, where escaping it as HTML does not protect"
		case markup.Link:
			if f.Confidence == audit.LowConfidence { // most values that start a link are the program's own addresses
				return
			}
			subject, how = "template-link", "starts a link's address, which may then be a javascript: one"
			f.Lower("A check of the address may have been missed, and the visitor must follow the link.")
		default:
			return
		}
	}
	rule.Lower(&f, rule.When(o.Through != "", "The data passes through `"+o.Through+"`, which may make it safe."))
	if known, ok := all.found[o.Place]; ok && (known.Confidence != audit.LowConfidence || f.Confidence == audit.LowConfidence) {
		return
	}
	f.Path = slices.Clip(f.Path)
	for _, via := range o.Via {
		f.Path = append(f.Path, audit.Hop{File: via.File, Line: all.lineAt(via.File, via.Span.Start), Note: "is passed to another template or a macro"})
	}
	f.File, f.Symbol, f.Subject, f.Explanation = o.File, "", subject, data+" "+how+"."
	f.Line, f.EndLine = all.lineAt(o.File, o.Span.Start), all.lineAt(o.File, o.Span.End)
	f.Path = append(f.Path, audit.Hop{File: f.File, Line: f.Line, Note: "is written into the page"})
	f.Facts = audit.Facts{Sources: f.Facts.Sources}
	text := all.Text(o.File)
	if content, _ := all.project.Snapshot.Read(o.File); bytes.HasSuffix(content, []byte(text)) { // it is UTF-8, perhaps after a byte-order mark
		f.Facts.Site = audit.Span{Start: o.Span.Start + len(content) - len(text), End: o.Span.End + len(content) - len(text)}
	}
	all.found[o.Place] = f
}

func (all *pages) lineAt(file string, offset int) int {
	return 1 + strings.Count(all.Text(file)[:offset], "\n")
}
