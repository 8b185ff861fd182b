package flow

import (
	"slices"
	"strings"

	"sentinel/internal/python/flow/model"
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
			if p.Type.OK() && f.typeIn(fn, p.Type).IsInstance() {
				v = (&Value{refs: f.typeIn(fn, p.Type).refs, taints: v.taints}).sealed()
			}
		}
		inputs = append(inputs, input{p.Name.Text(), piece{value: v}})
	}
	c := &call{node: fn.node.Field(syntax.FieldName), receiver: piece{value: unknown}, self: unknown}
	f.callWithAny(fn, c, inputs)
	return c.self
}

// isCallersChoice reports whether a hit is a path that a caller gives. A caller may name any file, unless the code means to keep it within a folder.
func (f *frame) isCallersChoice(h hit) bool {
	return h.taint.kind == f.public && f.paths&(1<<h.rule) != 0 && h.taint.slots == 0 && h.taint.traits&inFolder == 0
}

// takesData reports whether a parameter may be given text, bytes or a record of them, by its annotation and its default.
func (f *frame) takesData(fn *function, i int) bool {
	p := fn.parameters[i]
	if i == 0 && fn.hasSelf() || isRequest(p.Name.Text()) || p.Default.Is(syntax.True, syntax.False, syntax.Integer, syntax.Float) {
		return false
	}
	if !p.Type.OK() {
		return true
	}
	typed := f.typeIn(fn, p.Type)
	return !typed.fixed && (!typed.IsInstance() || isPlainRecord(typed.refs[0].node))
}

// isPlainRecord reports whether a class declares fields and has no constructor, so that its objects hold what their maker gave them.
func isPlainRecord(class syntax.Node) bool {
	return declaresFields(class) && !slices.ContainsFunc(class.Field(syntax.FieldBody).Children(), func(s syntax.Node) bool { return s.Name() == "__init__" })
}

// mattersToOutsider reports whether a call can take a caller's data to a sink, or give any back.
// What an object is given is not followed here: reading the attribute finds it.
func (f *frame) mattersToOutsider(fn *function, c *call) bool {
	if fn.gives && c.isUsed() {
		return c.carries() || fn.hasSelf()
	}
	return c.carries() && (fn.raises || fn.refuses || fn.changes != nil || f.isExposed(fn.place))
}

// callWithAny applies the one summary that a function has for the data of a library's callers.
func (f *frame) callWithAny(fn *function, c *call, inputs []input) *Value {
	inputs = inputs[:len(fn.parameters)]
	if slices.ContainsFunc(inputs, f.hasShape) && f.isExposed(fn.place) && f.affords(fn, inputs) {
		return f.instantiate(fn, f.shaped(fn, inputs), c, inputs)
	}
	b := f.blank(fn, inputs)
	for i, in := range inputs {
		if !f.takesData(fn, i) {
			continue
		}
		var behind []actual
		for _, t := range some(in.value).withoutAttributes().allTaints() {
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

// hasShape reports whether a caller's data stands in a list of words or in a line, which decides what a sink makes of it.
func (f *frame) hasShape(in input) bool {
	v := some(in.value)
	return v.kinds&(1<<f.public) != 0 && (len(v.items) > 1 && v.items[0].constant != nil || v.isBuilt() && strings.Contains(v.text, " "))
}

// shaped is a detailed binding that holds no objects, and no taint but that of a library's callers.
func (f *frame) shaped(fn *function, inputs []input) binding {
	b := f.blank(fn, inputs)
	for i, in := range inputs {
		if i == 0 && fn.hasSelf() || some(in.value).refs != nil {
			continue
		}
		if b.shapes[i].value = nil; in.value != nil {
			b.shapes[i].value = in.value.without(^(kindSet(1) << f.public)).trimmed(2).retaint(func(t taint) taint {
				return taint{kind: t.kind, traits: t.traits &^ built, safe: t.safe, slots: b.slot(actual{taint: t, node: in.node})}
			})
		}
	}
	b.coarse = false
	return b.keyed()
}

// exposure says where the data that a function is given could come to a sink, if it were a caller's.
type exposure struct {
	direct  bool    // in the function itself
	callees []place // to which it passes something that is not fixed
}

// exposureSummary spares the second interpretation to most of a library's functions, which lead to no sink.
func (r *run) exposureSummary(q query) *summary {
	own := r.demand(query{about: aFunction, place: q.place}).exposure
	r.exposure.direct = own.direct || slices.ContainsFunc(own.callees, r.isExposed)
	return &summary{}
}

func (r *run) isExposed(function place) bool {
	return r.demand(query{about: anExposure, place: function}).exposure.direct
}

// mayExpose reports whether the running function's exposure is wanted, and a call could add to it.
func (f *frame) mayExpose(c *call) bool {
	return f.isLibrary && f.about == aFunction && f.task.module != nil && !f.exposure.direct &&
		slices.ContainsFunc(c.args, func(a argument) bool { return !a.value.fixed })
}

func (f *frame) noteSinks(at *model.Member, c *call) {
	if !f.isLibrary || f.about != aFunction {
		return
	}
	for _, s := range at.Sinks {
		if !f.exposure.direct && !s.Minor && slices.Contains(f.model.Minds[s.Rule], f.public) && c.meets(s) {
			f.exposure.direct = slices.ContainsFunc(c.pick(s.Args), func(p piece) bool { return !p.value.fixed })
		}
	}
}

// noteCallees records the functions that a value may be. Arguments that are functions count too, as they may be called back.
func (f *frame) noteCallees(callee *Value) {
	for _, r := range some(callee).refs {
		switch r.is {
		case isFunction, isMethod:
			f.exposure.callees = union(f.exposure.callees, []place{r.place})
		case isClass:
			f.noteCallees(f.method(refer(ref{is: isInstance, place: r.place}), "__init__"))
		}
	}
}
