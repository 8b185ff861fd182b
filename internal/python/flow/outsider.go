package flow

import (
	"slices"
	"strings"

	"sentinel/internal/python/semantic"
	"sentinel/internal/python/syntax"
)

// In a library every public parameter is a source, so nearly every call passes taint. Those are followed
// apart from all other data, with one summary for each function, in which each parameter has a slot.

// isShipped reports whether a function is part of what a library's users install.
func isShipped(fn *function) bool {
	return semantic.StageOfFile(fn.module.Path) == semantic.Deployed && fn.scope.Parent.Node.Kind() != syntax.Function &&
		fn.module.Path != "setup.py"
}

// isPublic reports whether a function's name and its class's invite calls from other projects.
func isPublic(fn *function) bool {
	name := fn.node.Name()
	return isShipped(fn) && (!strings.HasPrefix(name, "_") || oneOf(name, "__init__ __call__ __new__ __getitem__ __setitem__")) &&
		!strings.HasPrefix(fn.class.node.Name(), "_")
}

// callAsOutsider calls a function as another project would. It returns the object that a method leaves.
func (f *frame) callAsOutsider(fn *function) *Value {
	var inputs []input
	for i, p := range fn.parameters {
		v := unknown
		if isPublic(fn) && f.takesData(fn, i) {
			v = tainted([]taint{f.begin(f.public, p.Name, p.Name.Text(), "argument")})
		}
		inputs = append(inputs, input{p.Name.Text(), piece{value: v}})
	}
	c := &call{node: fn.node.Field(syntax.FieldName), receiver: piece{value: unknown}, self: unknown}
	f.callWithAny(fn, c, inputs)
	f.out.hits = slices.DeleteFunc(f.out.hits, func(h hit) bool { return h.taint.kind != f.public })
	return c.self
}

// takesData reports whether a parameter may be given text or bytes, by its annotation and its default.
func (f *frame) takesData(fn *function, i int) bool {
	p := fn.parameters[i]
	if i == 0 && fn.hasSelf() || isRequest(p.Name.Text()) || p.Default.Is(syntax.True, syntax.False, syntax.Integer, syntax.Float) {
		return false
	}
	if !p.Type.OK() {
		return true
	}
	typed := f.newFrame(fn.module, fn.scope.Parent).annotated(p.Type)
	return !typed.fixed && !typed.IsInstance()
}

// callWithAny applies the one summary that a function has for the data of a library's callers.
func (f *frame) callWithAny(fn *function, c *call, inputs []input) *Value {
	inputs = inputs[:len(fn.parameters)]
	b := f.blank(fn, inputs)
	for i, in := range inputs {
		if !f.takesData(fn, i) {
			continue
		}
		var behind []actual
		for _, t := range some(in.value).allTaints() {
			if t.kind == f.public {
				behind = append(behind, actual{t, in.node, t.safe})
			}
		}
		b.shapes[i].value = tainted([]taint{{kind: f.public, slots: b.slot(behind...)}})
		if fn.parameters[i].Stars == 2 {
			b.shapes[i].value = mappingOf(b.shapes[i].value)
		}
	}
	return f.instantiate(fn, b, c, inputs)
}
