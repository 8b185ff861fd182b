package flow

import (
	"cmp"
	"slices"

	"sentinel/internal/python/index"
	"sentinel/internal/python/syntax"
)

// Values never change, so two names for one object hold the same *Value. When taint is written
// into an object, every variable and field that holds the old value is given the new one.

// mutate records that the object which an expression gave has changed.
func (f *frame) mutate(object piece, v *Value) {
	f.replace(object.node, v)
	if !v.Tainted() || object.value == v {
		return
	}
	if object.value.isObject() {
		for i, holder := range f.env {
			f.env[i] = holder.substituted(object.value, v)
		}
	}
	if n := object.node.Unparen(); n.Kind() == syntax.Identifier {
		f.mutateOwner(n, v)
	}
}

// mutateOwner writes to the attribute or container that a variable's one value was read from.
func (f *frame) mutateOwner(variable syntax.Node, v *Value) {
	own := f.scope.Own(variable.Text())
	if len(own) != 1 || v.size == 0 {
		return
	}
	if from := own[0].Value.Unparen(); from.Kind() != syntax.Identifier && isPath(from) {
		f.replace(from, v)
	} else if loop := own[0].Name.Parent(); loop.Kind() == syntax.For && isPath(loop.Field(syntax.FieldRight)) {
		items := loop.Field(syntax.FieldRight)
		if all := f.eval(items); all.form != mapping && len(all.taints) == 0 {
			f.replace(items, listOf(join(all.element(), v)))
		}
	}
}

// isObject reports whether the value is one that code can change, and that no unrelated expression shares.
func (v *Value) isObject() bool { return v.form == sequence || v.form == mapping || v.IsInstance() }

// another is an equal value that is not the same object, as each call of a factory gives.
func (v *Value) another() *Value {
	if !v.isObject() {
		return v
	}
	next := *v
	return &next
}

// copied is another value down to its innermost objects.
func (v *Value) copied() *Value {
	if !v.isObject() {
		return v
	}
	return v.mapParts((*Value).copied)
}

func (v *Value) holds(object *Value) bool {
	if v == nil || v == object || v.size <= object.size {
		return v == object
	}
	for part := range v.parts {
		if part.holds(object) {
			return true
		}
	}
	return false
}

func (v *Value) substituted(old, replacement *Value) *Value {
	switch {
	case v == old:
		return replacement
	case v == replacement || !v.holds(old):
		return v
	}
	return v.mapParts(func(part *Value) *Value { return part.substituted(old, replacement) }).sealed()
}

// home is the argument that a function returns, or the attribute of a method's object that is or holds what it returns.
type home struct {
	argument int // from 1, without self; -1 for self
	field    string
	within   bool
}

// homeOf finds where a method's object keeps what the method returns.
func (f *frame) homeOf(result syntax.Node, v *Value) home {
	isOwn := func(n syntax.Node) bool { return n.Kind() == syntax.Attribute && n.First().Text() == "self" }
	switch {
	case f.parameterAt(result) != 0:
		return home{argument: f.parameterAt(result)}
	case !v.isObject():
		return home{}
	case isOwn(result):
		return home{field: "." + result.Name()}
	case result.Kind() != syntax.Identifier:
		return home{}
	}
	for _, use := range f.scope.Uses(result.Text()) {
		n := use.Statement().First()
		switch target := n.First(); {
		case !n.Is(syntax.Assignment, syntax.Call) || written(n).Text() != "self" || use.Parent() != n && use.Parent().Parent() != n:
		case n.Kind() == syntax.Assignment && isOwn(target):
			return home{field: "." + target.Name()}
		case isOwn(target.First()) && target.Is(syntax.Subscript, syntax.Attribute):
			return home{field: "." + target.First().Name(), within: true}
		}
	}
	return home{}
}

// parameterAt gives the place, as in home, of the parameter that an expression is, if that is never rebound. Else it is 0.
func (f *frame) parameterAt(n syntax.Node) int {
	if n.Kind() != syntax.Identifier || f.scope.Symbol == nil {
		return 0
	}
	if own := f.scope.Own(n.Text()); len(own) != 1 || own[0].Kind != index.Parameter {
		return 0
	}
	fn := f.function(f.at(f.scope.Node))
	i := slices.IndexFunc(fn.parameters, func(p syntax.Parameter) bool { return p.Name.Text() == n.Text() })
	if !fn.hasSelf() {
		return i + 1
	}
	return cmp.Or(i, -1)
}

// housed gives a call's result, and puts that very value where the method's object keeps it.
func (f *frame) housed(v *Value, h home, c *call) *Value {
	same := c.receiver.value
	if h.argument > 0 {
		same = c.arg(h.argument - 1)
	}
	if h.argument != 0 && same.isObject() && !same.Tainted() && !v.Tainted() && v.form == other && (v.refs == nil || h.argument < 0) {
		return same
	}
	if v = v.another(); h.field == "" || !v.isObject() || !isPath(c.receiver.node) {
		return v
	}
	owner := f.eval(c.receiver.node)
	kept, _ := owner.field(h.field)
	switch {
	case !h.within:
		f.replace(c.receiver.node, owner.with(h.field, v))
	case kept.value == nil || !kept.value.Tainted():
		f.replace(c.receiver.node, owner.with(h.field, (&Value{rest: v}).sealed()))
	}
	return v
}
