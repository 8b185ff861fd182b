package codemod

import (
	"strings"

	"sentinel/fixer/codemod/fix"
	"sentinel/internal/markup"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/rewrite"
	"sentinel/internal/python/semantic"
	"sentinel/internal/python/syntax"
)

var (
	inTemplateTag = fix.Pattern(`(?s)\{[{%#](?:[^}%#]|[%#][^}])*$|\{$|\{%-?\s*(?:raw|verbatim)`)
	templateTag   = fix.Pattern(`\{[{%][^}]*\}`)
	identifier    = fix.Pattern(`\w+`)
)

// templateFix turns values that are pasted into a template's source
// into variables of the template. That is right where they stand in its plain text,
// the call that renders it is at hand, and they come out escaped in a page and nowhere else.
func templateFix() fix.Codemod {
	return fix.Codemod{Rule: "template-injection", Run: passTemplateVariables}
}

func passTemplateVariables(x *fix.Context) error {
	t := x.ReadText(x.Operand, func(_, literal string) bool { return strings.ContainsAny(literal, "<{") })
	if t.IsBare() {
		return fix.Decline("the whole template comes from outside: render a fixed one, or use Jinja's sandbox")
	}
	render, context, err := renderCall(x)
	if err != nil {
		return err
	}
	taken := identifier().FindAllString(strings.Join(templateTag().FindAllString(t.Content, -1), " "), -1)
	for _, a := range render.Arguments() {
		taken = append(taken, a.Keyword)
	}
	for pair := range context.Each() {
		key, _ := pair.First().StringValue()
		taken = append(taken, key)
	}
	ns := fix.NewNames(append(taken, "source", "request", "session", "config", "g")...)
	page, filter := isSent(x, render, 0) && (markup.HasTag(t.Content) || isProse(x, t) || render == x.Site), ""
	switch plain := isPlainJinja(x); {
	case page && render != x.Site && !context.OK():
		filter = "|e" // Jinja on its own does not escape
	case !page && (!plain || markup.HasTag(t.Content)):
		return fix.Decline("the engine may escape a template's variables as HTML, and this text may not be a page")
	}
	var items []string
	for _, i := range x.Untrusted(t, 0, len(t.Cells)) {
		h := t.Cells[i].Hole
		switch {
		case inTemplateTag().MatchString(t.Current(i)):
			return fix.Decline("%s stands inside a template tag, where it is code", naming.Label(h.Node))
		case page && markup.After(templateTag().ReplaceAllString(t.Current(i), "\x00")) != markup.Text:
			return fix.Decline("%s goes into a script, a style, a link or a tag, where escaping does not protect", naming.Label(h.Node))
		case h.Format != "" || checkPlainText(x, h.Node) != nil || x.OriginOf(h.Node).Adds("{"):
			return fix.Decline("%s is formatted, or may be meant as markup", naming.Label(h.Node))
		case !x.AtHand(h.Node, render):
			return fix.Decline("%s is not at hand where the template is rendered", naming.Label(h.Node))
		}
		name, isNew := ns.Of(h.Node, h.Node.Text())
		t.Put(i, i+1, "{{ "+name+filter+" }}")
		if isNew && context.OK() {
			items = append(items, x.File.Str(name)+": "+h.Node.Text())
		} else if isNew {
			items = append(items, name+"="+h.Node.Text())
		}
	}
	if len(items) == 0 {
		return nil
	}
	if context.OK() {
		x.Add(context, items...)
	} else {
		x.Pass(render, items...)
	}
	x.Describe("Pass values to the template", "The value is now a variable of the template and no longer part of its source, so it is never run.")
	return t.RewriteAlone()
}

// isPlainJinja reports whether the site makes a Jinja template that is known not to escape.
func isPlainJinja(x *fix.Context) bool {
	maker := x.Site
	if x.Site.Name() == "from_string" {
		maker = x.Follow(x.Site.First().First())
	}
	return naming.Among(x.Callee(maker), "jinja2.Template jinja2.Environment") && !rewrite.Spreads(maker) && !maker.Argument(-1, "autoescape").OK()
}

// renderCall finds the call that renders the site's template and, for Django, the dictionary of its context.
func renderCall(x *fix.Context) (render, context syntax.Node, err error) {
	if x.Site.Name() == "render_template_string" {
		return x.Site, context, nil
	}
	template := x.Site
	if variable := semantic.Target(template); variable.OK() && len(x.Readers(variable)) == 1 {
		template = x.Readers(variable)[0]
	}
	render = template.Parent().Parent()
	if render.Kind() != syntax.Call || !naming.Among(render.Name(), "render render_async") || template.Parent().Kind() != syntax.Attribute {
		return render, context, fix.Decline("the template is rendered somewhere else")
	}
	switch callee := x.Callee(x.Site); {
	case strings.HasPrefix(callee, "django."):
		if context = x.Value(render.Argument(0, "context")); context.Kind() == syntax.Call {
			context = context.Argument(len(context.Arguments())-1, "")
		}
		if context.Kind() != syntax.Dict || context.Statement() != render.Statement() {
			err = fix.Decline("the template's context is not written out where it is rendered")
		}
	case !strings.HasPrefix(callee, "jinja2.") && x.Imported(x.Site, "jinja2", "Environment") == "" && !naming.Mentions(x.Site.First(), "jinja"):
		err = fix.Decline("the codemod knows only Jinja's and Django's templates")
	}
	return render, context, err
}
