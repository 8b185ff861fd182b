package flow

import (
	"slices"
	"strings"

	"sentinel/internal/python/semantic"
)

// Tainted reports whether the value or a part of it has taint of any kind.
func (v *Value) Tainted() bool { return v.kinds&^yieldsTaint != 0 }

// Constant returns a string, int64, bool or None, or nil when the value is not known.
func (v *Value) Constant() any { return v.constant }

// Literal returns the text of a string that has no unknown part. Unlike a
// Constant, it may be that of a variable which other code could change.
func (v *Value) Literal() (string, bool) {
	return v.text, v.form == str && !v.Tainted() && !strings.ContainsAny(v.text, Hole+TaintedHole)
}

// Items lists the leading entries of a sequence, as far as they are known.
func (v *Value) Items() []*Value { return v.items }

// Unlisted returns what a sequence may hold besides its Items.
func (v *Value) Unlisted() *Value { return some(v.rest) }

// IsSequence reports whether the value is known to be a list, tuple or set.
func (v *Value) IsSequence() bool { return v.form == sequence }

// IsMapping reports whether the value is known to be a dictionary.
func (v *Value) IsMapping() bool { return v.form == mapping }

// IsInstance reports whether the value may be an object of one of the repository's classes.
func (v *Value) IsInstance() bool {
	return slices.ContainsFunc(v.refs, func(r ref) bool { return r.is == isInstance })
}

// IsRecord reports whether the value is no text but an object, whose taint is all in attributes that were assigned.
func (v *Value) IsRecord() bool {
	return v.form == other && len(v.taints) == 0 && v.rest == nil && v.Tainted() &&
		!slices.ContainsFunc(v.fields, func(f field) bool { return f.value.Tainted() && !strings.HasPrefix(f.key, ".") })
}

// isModule reports whether the value is a library's top package or one of the repository's modules. What is
// written to one of its members, as to flask.session, is not in the results of its functions.
func (v *Value) isModule() bool {
	return slices.ContainsFunc(v.refs, func(r ref) bool {
		return r.is == isPackage || r.is == isLibrary && !strings.ContainsAny(r.lib.Name, ".<")
	})
}

// Entry returns what a mapping has under a key, or a library's object under the
// arguments of an effect "set". It is nil when nothing was put there.
func (v *Value) Entry(key string) *Value {
	f, _ := v.field("[" + key)
	return f.value
}

// Element returns what iterating over the value gives.
func (v *Value) Element() *Value { return v.element() }

// Keys returns a mapping's keys, and any other value itself.
func (v *Value) Keys() *Value {
	if v.form != mapping {
		return tainted(v.taints)
	}
	return v.element()
}

// Without returns the value with no entry under some keys, at any depth.
func (v *Value) Without(keys ...string) *Value {
	next := v.mapParts(func(part *Value) *Value { return part.Without(keys...) })
	next.fields = slices.DeleteFunc(next.fields, func(f field) bool { return isEntry(f) && slices.Contains(keys, f.key[1:]) })
	return next.sealed()
}

// Within returns the taint under a key, at any depth.
func (v *Value) Within(key string) *Value {
	found := []*Value{some(v.Entry(key))}
	for part := range v.parts {
		found = append(found, part.Within(key))
	}
	return blend(found...)
}

// Attribute returns what was assigned to an attribute of the object, or nil.
func (v *Value) Attribute(name string) *Value {
	f, _ := v.field("." + name)
	return f.value
}

// Setting returns an argument of the call that made a library's object, by its
// keyword or position, or nil.
func (v *Value) Setting(name string) *Value {
	f, _ := v.field("(" + name)
	return f.value
}

// Name gives the model's name for a library's object, or "".
func (v *Value) Name() string {
	if i := slices.IndexFunc(v.refs, func(r ref) bool { return r.is == isLibrary }); i >= 0 {
		return v.refs[i].lib.Name
	}
	return ""
}

// Parsed returns the taint within the value that may be a mapping or list.
func (v *Value) Parsed() *Value { return v.only(parsed, parsed) }

// Unparsed returns the rest of the taint.
func (v *Value) Unparsed() *Value { return v.only(parsed, 0) }

// Joined returns the taint within the value that was joined to a folder as a path.
func (v *Value) Joined() *Value { return v.only(joined, joined) }

// NotUploaded returns the taint within the value that is not an uploaded file. A file's name does not make the file a path.
func (v *Value) NotUploaded() *Value {
	if slices.ContainsFunc(v.taints, func(t taint) bool { return t.traits&upload != 0 }) {
		return unknown
	}
	return v.only(upload, 0)
}

func (v *Value) only(mask, want traits) *Value {
	return tainted(slices.DeleteFunc(slices.Clone(v.allTaints()), func(t taint) bool { return t.traits&mask != want }))
}

// Truth gives the value as a condition, if that is known.
func (v *Value) Truth() (truth, known bool) { return semantic.Truth(v.constant) }

// Unescaped returns the taint within the value that was quoted or escaped, as if it had not been.
// A rule asks for it where the escaping does not fit the place, as with HTML escapes inside a script.
func (v *Value) Unescaped() *Value {
	return v.only(escaped, escaped).retaint(func(t taint) taint { t.safe = 0; return t })
}

// Unchecked returns the taint within the value as if nothing had made it safe.
// A rule asks for it where a check that the engine accepts is too weak for the sink.
func (v *Value) Unchecked() *Value {
	return v.only(0, 0).retaint(func(t taint) taint { t.safe = 0; return t })
}

func isEntry(f field) bool { return strings.HasPrefix(f.key, "[") }

func isSetting(f field) bool { return strings.HasPrefix(f.key, "(") }
