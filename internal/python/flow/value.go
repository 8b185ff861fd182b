package flow

import (
	"slices"

	"sentinel/internal/python/flow/model"
	"sentinel/internal/python/index"
	"sentinel/internal/python/semantic"
)

// Value is what is known of a Python value. It never changes once it is sealed.
type Value struct {
	taints   []taint // of the whole, and so of any part that is not listed
	refs     []ref   // what it may be
	constant any     // a string, int64, bool or None, when that is known
	text     string  // for a string: its text, with a hole for each unknown part
	fields   []field
	items    []*Value // of a closed sequence
	rest     *Value   // any entry of a container that is not listed
	form     form
	closed   bool // the container's entries are all listed
	fixed    bool // the program chose it, or it is a number

	kinds kindSet // of all the taint within
	size  int32
}

type form uint8

const (
	other form = iota
	str
	sequence
	mapping
)

// None is the constant of that name.
type None = semantic.None

// field is an attribute (".name"), an entry ("[key"), a captured variable ("^name"),
// or an argument that made a library's object ("(name").
type field struct {
	key   string
	value *Value
	maybe bool // set on some paths only
}

const (
	keysField    = "keys"    // the keys of a mapping that are not constants
	contentField = "content" // of a file in memory
	partialField = "partial" // the arguments that functools.partial has given a function
	selfField    = "^self"   // the object of a bound method
)

// ref is one thing that a value may be.
type ref struct {
	is    refKind
	exact bool // an instance of this very class, and of none below it
	lib   *model.Member
	place // of a function or class
	pkg   index.Package
}

type refKind uint8

const (
	isLibrary refKind = iota
	isPackage
	isFunction
	isMethod // bound to selfField
	isClass
	isInstance
	isSuper // an instance, seen from above its class
)

// Limits on one value. Past them, parts are merged.
const (
	maxSize  = 120
	maxItems = 32
)

var (
	unknown = &Value{}
	none    = &Value{constant: None{}, fixed: true}
	number  = &Value{fixed: true}
)

func refer(refs ...ref) *Value { return (&Value{refs: refs}).sealed() }

func constant(c any) *Value {
	text, isText := c.(string)
	switch {
	case c == None{}:
		return none
	case !isText:
		return &Value{constant: c, fixed: true}
	case len(text) > maxText:
		return &Value{form: str, text: clip(text), fixed: true}
	}
	return &Value{form: str, constant: c, text: text, fixed: true}
}

func list(items ...*Value) *Value {
	if len(items) > maxItems {
		return listOf(joinAll(items...))
	}
	return (&Value{form: sequence, items: items, closed: true}).sealed()
}

func listOf(element *Value) *Value { return (&Value{form: sequence, rest: element}).sealed() }

func (v *Value) parts(yield func(*Value) bool) {
	for _, f := range v.fields {
		if !yield(f.value) {
			return
		}
	}
	for _, item := range v.items {
		if !yield(item) {
			return
		}
	}
	if v.rest != nil {
		yield(v.rest)
	}
}

// mapParts returns a copy, not yet sealed, with each part changed.
func (v *Value) mapParts(change func(*Value) *Value) *Value {
	next := *v
	next.fields, next.items = slices.Clone(v.fields), slices.Clone(v.items)
	for i := range next.fields {
		next.fields[i].value = change(next.fields[i].value)
	}
	for i := range next.items {
		next.items[i] = change(next.items[i])
	}
	if v.rest != nil {
		next.rest = change(v.rest)
	}
	return &next
}

// sealed computes what follows from the value's parts, and keeps it within the limits.
func (v *Value) sealed() *Value {
	v.kinds, v.size = 0, 0
	for _, t := range v.taints {
		v.kinds |= 1 << t.kind
	}
	for _, r := range v.refs {
		if r.lib != nil && r.lib.HasSource {
			v.kinds |= yieldsTaint
		}
	}
	container := v.form == sequence || v.form == mapping
	if container {
		v.fixed = len(v.taints) == 0
	}
	for part := range v.parts {
		v.kinds |= part.kinds
		v.size += part.size + 1
		v.fixed = v.fixed && (part.fixed || !container)
	}
	if v.size > maxSize {
		return v.shrunk()
	}
	return v
}

func (v *Value) shrunk() *Value {
	if int(v.size) > len(v.fields)+len(v.items)+1 {
		return v.mapParts((*Value).flat).sealed()
	}
	if v.form == other {
		return v.flat()
	}
	next := &Value{form: v.form, taints: v.taints, refs: v.refs, rest: joinAll(slices.Collect(v.parts)...)}
	return next.sealed()
}

// flat is the value without its parts, but with their taint.
func (v *Value) flat() *Value {
	if v.size == 0 {
		return v
	}
	taints := v.taints
	for part := range v.parts {
		if v.IsInstance() { // its other attributes may be harmless
			part = part.retaint(func(t taint) taint { t.doubts |= 1 << Approximated; return t })
		}
		taints = mergeAll(taints, part.allTaints())
	}
	return (&Value{taints: taints, refs: v.refs, fixed: v.fixed}).sealed()
}

// loose forgets what holds only until other code changes the value.
func (v *Value) loose() *Value {
	if v.constant == nil && !v.closed {
		return v
	}
	next := *v.opened()
	next.fixed = next.fixed && v.constant != None{} && (!v.closed || v.size > 0)
	next.constant = nil
	return &next
}

// maybe is the value with each of its fields set on some paths only.
func (v *Value) maybe() *Value {
	next := v.mapParts(func(part *Value) *Value { return part.loose() })
	for i := range next.fields {
		next.fields[i].maybe = true
	}
	return next.sealed()
}

// opened forgets that a container's entries are all known, and a sequence's order.
func (v *Value) opened() *Value {
	if !v.closed {
		return v
	}
	next := v.mapParts((*Value).loose)
	next.closed, next.items, next.rest = false, nil, join(next.rest, joinAll(next.items...))
	return next.sealed()
}

func (v *Value) field(key string) (field, bool) {
	for _, f := range v.fields {
		if f.key == key {
			return f, true
		}
	}
	return field{}, false
}

func (v *Value) with(key string, value *Value) *Value {
	next := *v
	next.fields = append(make([]field, 0, len(v.fields)+1), v.fields...)
	if i := slices.IndexFunc(v.fields, func(f field) bool { return f.key == key }); i >= 0 {
		next.fields[i] = field{key: key, value: value}
	} else {
		next.fields = append(next.fields, field{key: key, value: value})
	}
	return next.sealed()
}
