package flow

import (
	"slices"

	"sentinel/internal/python/syntax"
)

// assign binds a target.
func (f *frame) assign(target syntax.Node, p piece) {
	switch target.Kind() {
	case syntax.Identifier, syntax.Attribute:
		p.value = f.given(target.Name(), target.Parent(), p)
		f.put(target, p)
	case syntax.Subscript:
		f.put(target, p)
	case syntax.PatternList, syntax.TuplePattern, syntax.ListPattern, syntax.Tuple, syntax.List, syntax.ExpressionList:
		f.unpack(target.Children(), p.value)
	case syntax.ListSplatPattern, syntax.ListSplat:
		f.assign(target.First(), piece{value: listOf(p.value)})
	case syntax.AsTarget, syntax.Parenthesized:
		f.assign(target.First(), p)
	}
}

func (f *frame) unpack(targets []syntax.Node, v *Value) {
	starred := slices.ContainsFunc(targets, func(n syntax.Node) bool { return n.Is(syntax.ListSplatPattern, syntax.ListSplat) })
	for i, target := range targets {
		if len(v.items) == len(targets) && !starred {
			f.assign(target, piece{value: v.items[i]})
		} else {
			f.assign(target, piece{value: v.element()})
		}
	}
}

// put assigns to a variable, attribute or entry, which may be a sink.
func (f *frame) put(target syntax.Node, p piece) {
	p.value = p.value.through(f.at(target), assignedTo, target.Text())
	if target.Kind() == syntax.Identifier {
		f.set(target.Text(), p.value)
		pair := [2]string{target.Text(), p.node.Text()}
		if p.node.Kind() == syntax.Identifier && len(f.scope.Own(pair[0])) == 1 && len(f.scope.Own(pair[1])) == 1 && len(f.aliases) < maxItems {
			f.aliases = append(f.aliases, pair)
		}
		return
	}
	object := piece{f.eval(target.First()), target.First()}
	c := &call{node: target.Parent(), receiver: object, args: []argument{{piece: p}}}
	if target.Kind() == syntax.Attribute {
		f.reachAll(object.value, target.Name()+"=", c)
		if p.value.Tainted() {
			f.store(recordIn(object.value), target.Name(), p.value)
		}
		if !f.callSetter(target.Name(), c) {
			f.mutate(object, object.value.with("."+target.Name(), p.value))
		}
		return
	}
	key := piece{f.eval(target.Field(syntax.FieldSubscript)), target.Field(syntax.FieldSubscript)}
	if name, ok := key.value.constant.(string); ok {
		p.value = f.given(name, c.node, p)
	}
	c.args = []argument{{piece: key}, {piece: p}}
	f.reachAll(object.value, "__setitem__", c)
	f.mutate(object, object.value.withEntry(key.value, p.value))
}

// replace records that the object which an expression names has changed, or that more is known of it.
func (f *frame) replace(n syntax.Node, v *Value) {
	if !isPath(n) {
		return
	}
	switch n = n.Unparen(); n.Kind() {
	case syntax.Identifier:
		f.set(n.Text(), v)
		for _, pair := range f.aliases {
			if i := slices.Index(pair[:], n.Text()); i >= 0 {
				f.set(pair[1-i], v)
			}
		}
	case syntax.Attribute:
		f.replace(n.First(), f.eval(n.First()).with("."+n.Name(), v))
	case syntax.Subscript:
		f.replace(n.First(), f.eval(n.First()).withEntry(f.eval(n.Field(syntax.FieldSubscript)), v))
	case syntax.Call:
		object := n.First().First()
		f.replace(object, f.eval(object).withEntry(f.eval(n.Argument(0, "")), v))
	}
}

// isPath reports whether an expression only reads a part of a variable.
func isPath(n syntax.Node) bool {
	const maxLength = 16
	for range maxLength {
		switch n = n.Unparen(); {
		case n.Kind() == syntax.Identifier:
			return true
		case n.Kind() == syntax.Attribute, n.Kind() == syntax.Subscript && n.Field(syntax.FieldSubscript).Kind() != syntax.Slice:
			n = n.First()
		case n.Kind() == syntax.Call && n.First().Kind() == syntax.Attribute && (n.Name() == "get" || n.Name() == "setdefault"):
			n = n.First().First()
		default:
			return false
		}
	}
	return false
}
