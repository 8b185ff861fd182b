package flow

import (
	"fmt"
	"slices"

	"sentinel/internal/python/syntax"
)

func emptyMapping() *Value { return &Value{form: mapping, closed: true, fixed: true} }

// keyOf gives the field for a constant key, or for a library's constant.
func keyOf(key *Value) (string, bool) {
	switch c := key.constant.(type) {
	case nil:
		return "[" + key.Name(), key.Name() != "" && !key.Tainted()
	case string:
		return "[" + c, true
	}
	return fmt.Sprint("[#", key.constant), true
}

// derived is something computed from the value alone.
func (v *Value) derived() *Value {
	if v.fixed && !v.Tainted() {
		return number
	}
	return blend(v)
}

// unlisted is an entry or attribute that the value does not list. It may be nil.
func (v *Value) unlisted() *Value {
	if len(v.taints) > 0 {
		return join(v.rest, tainted(v.taints))
	}
	if v.rest == nil && !v.closed {
		return v.flatClean()
	}
	return v.rest
}

func (v *Value) flatClean() *Value {
	if v.fixed && v.form == str {
		return number
	}
	return unknown
}

// entry is `v[key]`. The key's own taint does not pass: a lookup is an allow-list.
func (v *Value) entry(key *Value) *Value {
	if i, ok := key.constant.(int64); ok {
		if text, isText := v.constant.(string); isText && isASCII(text) && i >= 0 && int(i) < len(text) {
			return constant(text[i : i+1])
		}
		if i < 0 && v.closed {
			i += int64(len(v.items))
		}
		if i >= 0 && int(i) < len(v.items) {
			return v.items[i]
		}
	}
	name, isConstant := keyOf(key)
	if !isConstant || v.form == sequence {
		return v.anyEntry()
	}
	f, found := v.field(name)
	if found && !f.maybe {
		return f.value
	}
	return some(f.value, v.unlisted()).orNone()
}

func (v *Value) anyEntry() *Value {
	all := join(joinAll(v.items...), v.unlisted())
	for _, f := range v.fields {
		if isEntry(f) {
			all = join(all, f.value)
		}
	}
	return some(all).orNone()
}

// element is what iterating over the value gives.
func (v *Value) element() *Value {
	if v.form != mapping {
		return v.anyEntry()
	}
	keys, _ := v.field(keysField)
	if len(v.taints) == 0 && (v.closed || v.fixed) {
		return some(keys.value, number)
	}
	return some(keys.value, tainted(v.taints))
}

// withEntry is the value after `v[key] = entry`.
func (v *Value) withEntry(key, entry *Value) *Value {
	if i, ok := key.constant.(int64); ok && v.closed && i >= 0 && int(i) < len(v.items) {
		items := slices.Clone(v.items)
		items[i] = entry
		return list(items...)
	}
	if name, isConstant := keyOf(key); isConstant && v.form != sequence {
		return v.with(name, entry)
	}
	next := v.mapParts(func(part *Value) *Value { return part })
	next.rest, next.items = joinAll(v.rest, joinAll(v.items...), entry), nil
	next.closed = false
	for i := range next.fields {
		next.fields[i].maybe = true
	}
	if keys, _ := v.field(keysField); key.Tainted() {
		return next.with(keysField, join(keys.value, key.flat()))
	}
	return next.sealed()
}

// extended is the sequence followed by another's elements.
func (v *Value) extended(more *Value) *Value {
	if v.closed && more.closed && v.form == sequence && more.form == sequence && v.refs == nil {
		return list(slices.Concat(v.items, more.items)...)
	}
	next := &Value{form: sequence, refs: v.refs, items: v.items, rest: more.element()}
	if !v.closed || len(v.items) > 0 {
		next.rest = join(v.element(), next.rest)
	}
	return next.sealed()
}

// updated is the mapping with another's entries laid over it.
func (v *Value) updated(more *Value) *Value {
	if !more.closed || more.form != mapping {
		v = v.withEntry(more.element(), some(more.unlisted()))
	}
	for _, f := range more.fields {
		if isEntry(f) {
			v = v.with(f.key, f.value)
		}
	}
	return v
}

func (f *frame) sequence(n syntax.Node) *Value {
	var items []*Value
	v := list()
	for child := range n.Each() {
		if child.Kind() == syntax.ListSplat {
			v, items = v.extended(list(items...)).extended(f.eval(child.First())), nil
		} else {
			items = append(items, f.eval(child))
		}
	}
	if v.size == 0 {
		return list(items...)
	}
	return v.extended(list(items...))
}

func (f *frame) dictionary(n syntax.Node) *Value {
	v := emptyMapping()
	for child := range n.Each() {
		if child.Kind() != syntax.Pair {
			v = v.updated(f.eval(child.First()))
			continue
		}
		key, value := f.eval(child.First()), piece{f.eval(child.Field(syntax.FieldValue)), child.Field(syntax.FieldValue)}
		if name, ok := key.constant.(string); ok {
			value.value = f.given(name, child, value)
		}
		if len(v.fields) >= maxItems {
			key = key.derived()
		}
		v = v.withEntry(key, value.value)
	}
	return v
}

func (f *frame) comprehension(n syntax.Node) *Value {
	outer := f.env
	f.env = slices.Clone(outer)
	defer func() { f.env = outer }()
	for clause := n.First().Next(); clause.OK() && f.env != nil; clause = clause.Next() {
		if clause.Kind() == syntax.ForIn {
			f.assign(clause.First(), piece{value: f.eval(clause.Field(syntax.FieldRight)).element()})
		} else {
			f.env, _ = f.branch(clause.First())
		}
	}
	switch body := n.First(); {
	case f.env == nil:
		return list()
	case body.Kind() == syntax.Pair:
		return emptyMapping().withEntry(f.eval(body.First()).orNone(), f.eval(body.Field(syntax.FieldValue)))
	default:
		return listOf(f.eval(body))
	}
}

// mappingOf is a mapping whose keys the program chose.
func mappingOf(entry *Value) *Value { return (&Value{form: mapping, rest: entry}).sealed() }
