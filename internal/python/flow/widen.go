package flow

import (
	"cmp"
	"math/bits"
	"slices"

	"sentinel/internal/python/syntax"
)

// A coarse summary is applied at many calls, for each override and each input, and in every round of a
// cycle. So it is widened to a small size, whatever objects its function has built.

// outlined answers a detailed query that has used up its budget in the rounds of a cycle, from the function's coarse summaries.
func (r *run) outlined(fn *function) *summary {
	f, inputs := r.newFrame(fn.module, fn.scope), slices.Clone(r.inputs)
	for i, p := range fn.parameters {
		inputs[i].node = p.Name
	}
	for _, in := range inputs {
		f.set(in.name, in.value)
	}
	c := &call{node: cmp.Or(fn.node.Field(syntax.FieldName), fn.node), receiver: piece{value: unknown}}
	f.out.returns = f.callCoarsely(fn, c, inputs)
	f.exit = f.fork()
	for _, fact := range f.vouched.facts {
		fact()
	}
	f.exitTrue = f.env
	return f.finish(r.inputs)
}

// widen keeps of a coarse summary what becomes of its one tainted input.
func (s *summary) widen() {
	s.returns = s.returns.widened(2, false)
	for i := range s.inputs {
		s.inputs[i], s.inputsTrue[i] = s.inputs[i].widened(1, true), s.inputsTrue[i].widened(1, true)
	}
}

// widened is a value, which may be nil, to some depth and without the taint that starts at a source.
// Of one that is only added to what a caller knows, the parts with no taint are left out too.
func (v *Value) widened(depth int, isAdded bool) *Value {
	if v == nil || v.size == 0 && !v.Tainted() {
		return v
	}
	if depth == 0 {
		v = v.flat()
	}
	next := v.mapParts(func(part *Value) *Value { return part.widened(depth-1, isAdded) })
	next.taints = condensed(slices.DeleteFunc(slices.Clone(v.taints), func(t taint) bool { return t.slots == 0 }))
	if isAdded && v.form == other {
		next.fields = slices.DeleteFunc(next.fields, func(f field) bool { return !f.value.Tainted() })
	}
	return next.sealed()
}

// condensed merges, in place, the taints of each origin into one that is sure and one that is doubted.
func condensed(taints []taint) []taint {
	kept := taints[:0]
	for _, t := range taints {
		i := slices.IndexFunc(kept, func(u taint) bool {
			return u.kind == t.kind && u.slots == t.slots && (u.doubts == 0) == (t.doubts == 0)
		})
		switch {
		case i < 0:
			kept = append(kept, t)
		case bits.OnesCount64(uint64(t.safe)) < bits.OnesCount64(uint64(kept[i].safe)): // its trail is right for more rules
			kept[i] = t.widenedBy(kept[i])
		default:
			kept[i] = kept[i].widenedBy(t)
		}
	}
	return kept
}
