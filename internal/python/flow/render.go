package flow

import (
	"slices"
	"strings"

	"sentinel/internal/python/flow/model"
	"sentinel/internal/python/syntax"
)

// Rendered is data in a template's context. The engine reads no template, so whoever takes the flow finds out what becomes of it.
type Rendered struct {
	Template string // as the code names it
	Variable string // its name in the context, and the keys and attributes below it, joined by dots. "*" is any element.
	Form     string // of the sink
}

// Flash is the Template of a message that is kept for whichever page comes next, in its variable `messages`.
const Flash = "flash"

// maxRendered bounds the depth at which the parts of a context are told apart.
const maxRendered = 4

// render reports each tainted part of a template's context.
func (f *frame) render(at *model.Member, s model.CompiledSink, c *call) {
	context := emptyMapping()
	for _, name := range s.Args {
		switch p, isGiven := c.find(name); {
		case name == "**":
			context = context.updated(surplusKeywords(c.args, nil))
		case isGiven && s.Template == Flash:
			context = context.with("[messages", listOf(p.value))
		case isGiven && !p.value.IsSequence() && p.value.form != str:
			context = context.updated(p.value)
		}
	}
	if !context.Tainted() || f.outsider {
		return
	}
	for _, template := range f.templatesOf(s, c) {
		context.eachTainted(nil, func(path []string, part *Value) {
			for _, t := range f.dangerous(at, s, c, part) {
				f.report(hit{
					place: f.at(c.node), operand: c.node, taint: t, rule: s.Rule, callee: at.Name, library: at.Library(),
					rendered: Rendered{template, strings.Join(path, "."), s.Form},
				})
			}
		})
	}
}

// eachTainted visits the parts of a value that have taint of their own.
func (v *Value) eachTainted(path []string, visit func([]string, *Value)) {
	if len(path) == maxRendered {
		v = v.flat()
	}
	if len(v.taints) > 0 && len(path) > 0 {
		visit(path, tainted(v.taints))
	}
	below := func(step string, part *Value) {
		if part != nil && part.Tainted() {
			part.eachTainted(append(slices.Clip(path), step), visit)
		}
	}
	for _, part := range v.fields {
		if isEntry(part) || part.key[0] == '.' {
			below(part.key[1:], part.value)
		}
	}
	if len(path) > 0 { // a variable whose name is not known would match every output
		below("*", join(joinAll(v.items...), v.rest))
	}
}

// templatesOf lists the templates that a call may render.
func (f *frame) templatesOf(s model.CompiledSink, c *call) (names []string) {
	add := func(v *Value) {
		for _, choice := range append([]*Value{some(v)}, some(v).items...) {
			if name, known := choice.Literal(); known && strings.Contains(name, ".") && name[0] != '/' {
				names = append(names, name)
			}
		}
	}
	for where := range strings.FieldsSeq(s.Template) {
		switch where {
		case Flash:
			names = append(names, Flash)
		case "self":
			add(c.receiver.value.Setting("0"))
		case "class":
			add(f.attribute(some(f.get("self")), "template_name", c.node))
		case "decorator":
			for _, decorator := range f.scope.Node.Decorators() {
				for _, a := range decorator.Arguments() {
					if text, ok := a.Value.StringValue(); ok {
						add(constant(text))
					}
				}
			}
		default:
			p, _ := c.find(where)
			if add(p.value); names == nil {
				for n := range f.origin(p.node).Find(syntax.String) { // as in `"a.html" if x else "b.html"`
					text, _ := n.StringValue()
					add(constant(text))
				}
			}
		}
	}
	return names
}
