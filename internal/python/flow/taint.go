package flow

import (
	"slices"

	"sentinel/internal/python/flow/model"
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
	noSlash   // a filter or a pattern has left it none
	segment   // it is one segment of a URL's path
	inFolder  // the code has put it after a folder in a path
	joined    // it is a later part of a path that was joined as one, and so no URL
	escaped   // it is safe for some rules because it was quoted or escaped
)

// slotSet has a bit for each slot of a binding.
type slotSet uint64

const maxSlots = 64

// taint is the presence of one kind of data in a value.
type taint struct {
	kind   kind
	doubts reasonSet
	traits traits
	// slots says which of the running function's inputs the trail starts at. It is 0 when the trail starts at a source.
	slots slotSet
	safe  ruleSet
	trail *step
}

// covers reports whether a taint is at least as dangerous as another, so that a value which has it need not list that one.
func (t taint) covers(u taint) bool {
	return t.kind == u.kind && t.traits == u.traits && t.safe&^u.safe == 0 && t.doubts&^u.doubts == 0 &&
		u.slots&^t.slots == 0 && (t.slots == 0) == (u.slots == 0)
}

// maxTaints bounds the ways in which one value is tainted by one kind of data. Past it, taints are widened.
const maxTaints = 8

// merge is the join of two sets of taints. It keeps one trail for each way of being tainted.
func merge(a []taint, b ...taint) []taint {
	shared := true
	for _, t := range b {
		if isCovered(t, a) {
			continue
		}
		if shared {
			a, shared = append(make([]taint, 0, len(a)+1), a...), false
		}
		a = insert(a, t)
	}
	return a
}

func isCovered(t taint, by []taint) bool {
	for i := range by {
		if by[i].covers(t) {
			return true
		}
	}
	return false
}

// insert adds a taint that is not covered to a set that nobody else holds, in place.
func insert(set []taint, t taint) []taint {
	for _, u := range set {
		if u.doubts^t.doubts == checked && u.doubts&checked != 0 && t.doubts&checked != 0 && u.kind == t.kind && u.slots == t.slots {
			t.doubts &^= checked
			if u.traits == t.traits {
				t.safe &= u.safe
			}
		}
	}
	kept := set[:0]
	for _, u := range set {
		if !t.covers(u) {
			kept = append(kept, u)
		}
	}
	if kept = append(kept, t); len(kept) > maxTaints {
		return widen(kept)
	}
	return kept
}

// mergeAll is merge for two sets that are already reduced.
func mergeAll(a, b []taint) []taint {
	if len(a) == 0 {
		return b
	}
	return merge(a, b...)
}

// widen folds the last taint into an earlier one of its kind, which then claims only what holds of both.
func widen(taints []taint) []taint {
	last := len(taints) - 1
	t := taints[last]
	for i, u := range slices.Backward(taints[:last]) {
		if u.kind == t.kind && (u.slots == 0) == (t.slots == 0) {
			taints[i] = u.widenedBy(t)
			return taints[:last]
		}
	}
	return taints
}

// widenedBy is a taint that claims only what holds of both.
func (t taint) widenedBy(u taint) taint {
	t.traits, t.safe, t.slots = t.traits&u.traits|(t.traits|u.traits)&(parsed|built), t.safe&u.safe, t.slots|u.slots
	if common := t.doubts & u.doubts; common != 0 || u.doubts == 0 {
		t.doubts = common
	}
	return t
}

// retaint returns the value with every taint in it changed. One that becomes safe for all rules is dropped.
func (v *Value) retaint(change func(taint) taint) *Value {
	if !v.Tainted() {
		return v
	}
	next := v.mapParts(func(part *Value) *Value { return part.retaint(change) })
	next.taints = nil
	for _, t := range v.taints {
		if t = change(t); t.safe != allRules && !isCovered(t, next.taints) {
			next.taints = insert(next.taints, t)
		}
	}
	return next.sealed()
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
			all = mergeAll(all, part.allTaints())
		}
	}
	return all
}

// blend is a value of unknown type that is made from the given ones.
func blend(values ...*Value) *Value {
	var all []taint
	for _, v := range values {
		all = mergeAll(all, v.allTaints())
	}
	return tainted(all)
}

func tainted(taints []taint) *Value {
	if len(taints) == 0 {
		return unknown
	}
	return (&Value{taints: taints}).sealed()
}
