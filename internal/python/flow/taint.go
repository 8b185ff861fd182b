package flow

import (
	"slices"

	"sentinel/internal/python/flow/model"
	"sentinel/internal/python/index"
	"sentinel/internal/python/syntax"
)

type (
	kind    = model.KindID
	kindSet = model.KindSet
	ruleSet = model.RuleSet
	traits  uint16
)

const (
	untrusted = model.UntrustedID
	unseen    = model.UnseenID

	allRules = model.AllRules
	// yieldsTaint marks an object, such as a request, that has sources among its members.
	yieldsTaint kindSet = 1 << model.MaxKinds
)

// What is known of tainted data besides the rules for which it is safe.
const (
	parsed     traits = 1 << iota // it may be a mapping or list
	built                         // the running function has put it into a longer text
	normalised                    // it is a path with ".." resolved
	upload                        // it is a file, and not a name
	noDots
	relative
	noQuote
	noDoubleQuote
	noBacktick
	noBracket // that closes
)

// taint is the presence of one kind of data in a value.
type taint struct {
	kind   kind
	traits traits
	// slot, from 1, says which of the running function's inputs the trail starts at.
	// It is 0 when the trail starts at a source.
	slot  uint16
	safe  ruleSet
	trail *step
}

// step is the last hop of a trail. With inner set it joins two trails instead.
type step struct {
	previous, inner *step
	place
	note, name string
	length     int
}

type place struct {
	module *index.Module
	node   syntax.Node
}

// The notes of hops that take one entry out of tainted data, and that leave a function.
const (
	readAs     = "is read as"
	returnedBy = "is returned by"
)

// maxTrail bounds a trail's length. Later hops are left out.
const maxTrail = 40

func (t taint) through(at place, note, name string) taint {
	if length := t.trail.len(); length < maxTrail {
		t.trail = &step{previous: t.trail, place: at, note: note, name: name, length: length + 1}
	}
	return t
}

// after puts the trail of the caller's taint before that of a summary's.
func (t taint) after(actual taint) taint {
	inner := t.trail
	t.slot, t.trail = actual.slot, actual.trail
	t.traits |= actual.traits & built
	if length := inner.len() + actual.trail.len(); inner != nil && length < 2*maxTrail {
		t.trail = &step{previous: actual.trail, inner: inner, length: length}
	}
	return t
}

func (s *step) len() int {
	if s == nil {
		return 0
	}
	return s.length
}

func (s *step) list() []*step {
	switch {
	case s == nil:
		return nil
	case s.inner != nil:
		return append(s.previous.list(), s.inner.list()...)
	}
	return append(s.previous.list(), s)
}

// maxTaints bounds the ways in which one value is tainted.
const maxTaints = 8

// merge keeps one trail for each way of being tainted.
func merge(a, b []taint) []taint {
	if len(a) == 0 {
		return b
	}
	for _, t := range b {
		same := func(u taint) bool { return u.kind == t.kind && u.traits == t.traits && u.safe&^t.safe == 0 }
		if len(a) < maxTaints && !slices.ContainsFunc(a, same) {
			a = append(slices.Clip(a), t)
		}
	}
	return a
}

// retaint returns the value with every taint in it changed. One that becomes safe for all rules is dropped.
func (v *Value) retaint(change func(taint) taint) *Value {
	if !v.Tainted() {
		return v
	}
	next := v.mapParts(func(part *Value) *Value { return part.retaint(change) })
	next.taints = nil
	for _, t := range v.taints {
		if t = change(t); t.safe != allRules {
			next.taints = merge(next.taints, []taint{t})
		}
	}
	return next.sealed()
}

// through adds a hop to the trails in a value, unless it is a large object.
func (v *Value) through(at place, note, name string) *Value {
	if v.size > maxHops {
		return v
	}
	return v.retaint(func(t taint) taint { return t.through(at, note, name) })
}

func (v *Value) safeFor(rules ruleSet) *Value {
	if rules == 0 {
		return v
	}
	if rules == allRules {
		next := *v.retaint(func(t taint) taint { t.safe = allRules; return t })
		next.fixed = true
		return &next
	}
	return v.retaint(func(t taint) taint { t.safe |= rules; return t })
}

func (v *Value) marked(add, remove traits) *Value {
	return v.retaint(func(t taint) taint { t.traits = t.traits&^remove | add; return t })
}

func (v *Value) without(kinds kindSet) *Value {
	if v.kinds&kinds == 0 {
		return v
	}
	return v.retaint(func(t taint) taint {
		if kinds&(1<<t.kind) != 0 {
			t.safe = allRules
		}
		return t
	})
}

// allTaints gathers the taints of the value and of its parts.
func (v *Value) allTaints() []taint {
	all := v.taints
	if v.Tainted() {
		for part := range v.parts {
			all = merge(all, part.allTaints())
		}
	}
	return all
}

// blend is a value of unknown type that is made from the given ones.
func blend(values ...*Value) *Value {
	var all []taint
	for _, v := range values {
		all = merge(all, v.allTaints())
	}
	return tainted(all)
}

func tainted(taints []taint) *Value {
	if len(taints) == 0 {
		return unknown
	}
	return (&Value{taints: taints}).sealed()
}
