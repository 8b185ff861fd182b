package flow

import (
	"encoding/binary"
	"fmt"
	"slices"
)

// joinAll is a value that may be any of the given ones. It is nil for none.
func joinAll(values ...*Value) *Value {
	var all *Value
	for _, v := range values {
		all = join(all, v)
	}
	return all
}

// some is joinAll, but unknown for none.
func some(values ...*Value) *Value {
	if all := joinAll(values...); all != nil {
		return all
	}
	return unknown
}

// join is the least value that covers two. nil, for no value at all, is the bottom of the lattice.
func join(a, b *Value) *Value {
	switch {
	case a == nil:
		return b
	case b == nil || a == b || a == unknown && b == number:
		return a
	case b == unknown && a == number:
		return b
	case a.constant == None{} && b.constant != None{}:
		return b.orNone()
	case b.constant == None{} && a.constant != None{}:
		return a.orNone()
	case a.absorbs(b):
		return a
	case b.absorbs(a) && len(a.taints) == 0:
		return b
	}
	v := &Value{taints: mergeAll(a.taints, b.taints), refs: union(a.refs, b.refs), form: max(a.form, b.form), fixed: a.fixed && b.fixed}
	if a.constant == b.constant {
		v.constant = a.constant
	}
	if a.form != b.form && v.form > str {
		v.form = joinForms(a, b)
	}
	if v.form == str {
		v.text = joinTexts(a, b)
	}
	v.joinParts(a, b)
	fixed := v.fixed
	v = v.sealed()
	v.fixed = v.fixed && fixed
	return v
}

// absorbs reports whether a value plainly covers another. It spares most joins a new value.
func (v *Value) absorbs(w *Value) bool {
	return v.size == 0 && w.size == 0 && v.form == other && w.form == other && v.constant == nil && (w.fixed || !v.fixed) &&
		!slices.ContainsFunc(w.refs, func(r ref) bool { return !slices.Contains(v.refs, r) }) &&
		!slices.ContainsFunc(w.taints, func(t taint) bool { return !slices.ContainsFunc(v.taints, func(u taint) bool { return u.covers(t) }) })
}

// joinForms prefers the form of the tainted value, which is the one that a sink minds.
func joinForms(a, b *Value) form {
	switch {
	case a.Tainted() && !b.Tainted():
		return a.form
	case b.Tainted() && !a.Tainted():
		return b.form
	}
	return min(a.form, b.form)
}

func (v *Value) orNone() *Value {
	if v.constant == nil {
		return v
	}
	next := *v
	next.constant = nil
	return &next
}

func (v *Value) joinParts(a, b *Value) {
	v.closed = a.closed && b.closed && a.form == b.form && len(a.items) == len(b.items)
	v.rest = join(a.rest, b.rest)
	if v.closed {
		for i := range a.items {
			v.items = append(v.items, join(a.items[i], b.items[i]))
		}
	} else {
		v.rest = joinAll(v.rest, joinAll(a.items...), joinAll(b.items...))
		v.items = commonStart(a, b)
	}
	v.fields = slices.Grow(v.fields, max(len(a.fields), len(b.fields)))
	shared := 0
	for i, f := range a.fields {
		var g field
		if i < len(b.fields) && b.fields[i].key == f.key { // as in two versions of one object
			g = b.fields[i]
		} else {
			g, _ = b.field(f.key)
		}
		shared += int(bit(g.value != nil))
		v.fields = append(v.fields, field{f.key, join(f.value, g.value), f.maybe || g.maybe || g.value == nil})
	}
	for _, g := range b.fields {
		if len(v.fields)+shared == len(a.fields)+len(b.fields) {
			break
		}
		if _, both := a.field(g.key); !both {
			v.fields = append(v.fields, field{g.key, g.value, true})
		}
	}
}

// commonStart joins the leading items that two sequences both have. In a sequence
// that is not closed, rest covers these too.
func commonStart(a, b *Value) []*Value {
	var items []*Value
	for i := range min(len(a.items), len(b.items)) {
		items = append(items, join(a.items[i], b.items[i]))
	}
	return items
}

// grown reports whether a join told more than the value before it did, in a way that matters to a loop.
func grown(before, after *Value) bool {
	if before == nil || before == after {
		return before == nil && after != nil && after.Tainted()
	}
	return before.constant != after.constant || before.closed != after.closed || before.kinds != after.kinds ||
		before.weight() != after.weight()
}

func (v *Value) weight() int {
	weight := len(v.taints)
	for part := range v.parts {
		weight += part.weight()
		if part.constant != nil {
			weight += maxTaints
		}
	}
	return weight
}

// shape appends a text that is the same for two values if a function treats them alike.
func (v *Value) shape(out []byte) []byte {
	if v == nil || v == unknown {
		return append(out, '?')
	}
	out = append(out, '(', byte(v.form), bit(v.closed), bit(v.fixed), bit(v.constant != nil), byte(len(v.text)), byte(len(v.text)>>8))
	if out = append(out, v.text...); v.constant != nil && v.form != str {
		out = fmt.Append(out, v.constant, ';')
	}
	for _, t := range v.taints {
		out = t.shape(out)
	}
	for _, r := range v.refs {
		out = r.shape(out)
	}
	for _, f := range v.fields {
		out = f.value.shape(append(append(out, f.key...), bit(f.maybe)))
	}
	for _, item := range v.items {
		out = item.shape(out)
	}
	return append(v.rest.shape(out), ')')
}

func (t taint) shape(out []byte) []byte {
	out = append(out, 't', byte(t.kind), byte(t.doubts), byte(t.traits), byte(t.traits>>8))
	return binary.AppendUvarint(binary.AppendUvarint(out, uint64(t.slots)), uint64(t.safe))
}

func (r ref) shape(out []byte) []byte {
	out = append(out, 'r', byte(r.is), bit(r.exact))
	switch r.is {
	case isLibrary:
		return append(out, r.lib.Name...)
	case isPackage:
		return append(out, r.pkg.Key()...)
	}
	return binary.AppendUvarint(binary.AppendUvarint(out, uint64(r.module.Place)), uint64(r.node.Span().Start))
}

func bit(b bool) byte {
	if b {
		return 1
	}
	return 0
}
