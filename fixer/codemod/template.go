package codemod

import (
	"slices"
	"strings"

	"sentinel/internal/python/naming"
	"sentinel/internal/python/syntax"
)

var (
	inTemplateTag = pattern(`(?s)\{[{%#](?:[^}%#]|[%#][^}])*$|\{$|\{%-?\s*(?:raw|verbatim)`)
	templateTag   = pattern(`\{[{%][^}]*\}`)
	identifier    = pattern(`\w+`)
)

// passTemplateVariables turns values that are pasted into a template's source
// into variables of the template. It is safe where they stand in its plain text
// and the call that renders it is at hand.
func passTemplateVariables(x *fix) error {
	t := x.readText(x.operand, func(_, literal string) bool { return strings.ContainsAny(literal, "<{") })
	if t.isBare() {
		return decline("the whole template comes from outside: render a fixed one, or use Jinja's sandbox")
	}
	render, context, err := x.renderCall()
	if err != nil {
		return err
	}
	taken := identifier().FindAllString(strings.Join(templateTag().FindAllString(t.content, -1), " "), -1)
	for _, a := range render.Arguments() {
		taken = append(taken, a.Keyword)
	}
	for pair := range context.Each() {
		key, _ := pair.First().StringValue()
		taken = append(taken, key)
	}
	ns, filter := newNames(append(taken, "source", "request", "session", "config", "g")...), ""
	if render != x.site && !context.OK() && strings.Contains(t.content, "<") {
		filter = "|e" // Jinja on its own does not escape
	}
	if render == x.site && !strings.Contains(t.content, "<") && !x.isPage(render) {
		return decline("Flask escapes a template's variables as HTML, and this text may not be a page")
	}
	var items []string
	for _, i := range t.untrusted(0, len(t.cells)) {
		h := t.cells[i].hole
		switch {
		case inTemplateTag().MatchString(t.current(i)):
			return decline("%s stands inside a template tag, where it is code", naming.Label(h.node))
		case h.format != "" || x.mayBeMarkup(h.node):
			return decline("%s is formatted, or may be meant as markup", naming.Label(h.node))
		case !x.atHand(h.node, render):
			return decline("%s is not at hand where the template is rendered", naming.Label(h.node))
		}
		name, isNew := ns.of(h.node, h.node.Text())
		t.put(i, i+1, "{{ "+name+filter+" }}")
		if isNew && context.OK() {
			items = append(items, x.file.str(name)+": "+h.node.Text())
		} else if isNew {
			items = append(items, name+"="+h.node.Text())
		}
	}
	if len(items) == 0 {
		return nil
	}
	if context.OK() {
		x.add(context, items...)
	} else {
		x.pass(render, items...)
	}
	x.describe("Pass values to the template", "The value is now a variable of the template and no longer part of its source, so it is never run.")
	return t.rewriteAlone()
}

// isPage reports whether a value is returned as it is, or made a response.
func (x *fix) isPage(value syntax.Node) bool {
	return !slices.ContainsFunc(x.takers(value), func(use syntax.Node) bool {
		holder := outermost(use).Parent()
		if holder.Is(syntax.ExpressionList, syntax.Tuple, syntax.ArgumentList) {
			holder = holder.Parent()
		}
		return holder.Kind() != syntax.Return && !naming.Among(holder.Name(), "make_response Response")
	})
}

// renderCall finds the call that renders the site's template and, for Django, the dictionary of its context.
func (x *fix) renderCall() (render, context syntax.Node, err error) {
	if x.site.Name() == "render_template_string" {
		return x.site, context, nil
	}
	template := x.site
	if variable := target(template); variable.OK() && len(x.readers(variable)) == 1 {
		template = x.readers(variable)[0]
	}
	render = template.Parent().Parent()
	if render.Kind() != syntax.Call || !naming.Among(render.Name(), "render render_async") || template.Parent().Kind() != syntax.Attribute {
		return render, context, decline("the template is rendered somewhere else")
	}
	switch callee := x.callee(x.site); {
	case strings.HasPrefix(callee, "django."):
		if context = x.value(render.Argument(0, "context")); context.Kind() == syntax.Call {
			context = context.Argument(len(context.Arguments())-1, "")
		}
		if context.Kind() != syntax.Dict || context.Statement() != render.Statement() {
			err = decline("the template's context is not written out where it is rendered")
		}
	case !strings.HasPrefix(callee, "jinja2.") && x.imported(x.site, "jinja2", "Environment") == "" && !naming.SpeaksOf(x.site.First().Text(), "jinja"):
		err = decline("the codemod knows only Jinja's and Django's templates")
	}
	return render, context, err
}
