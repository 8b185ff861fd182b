package flow

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

// A join may keep either of two texts or trails, so the laws hold of what sinks judge: which taints a value has, where.

func randomTaint(r *rand.Rand) taint {
	return taint{
		kind: kind(r.IntN(2)), traits: traits(r.IntN(2)) * parsed, safe: ruleSet(r.IntN(4)),
		doubts: reasonSet(r.IntN(2)) << UnmodelledCall, slots: slotSet(r.IntN(2)),
	}
}

func randomValue(r *rand.Rand, depth int) *Value {
	switch choice := r.IntN(9); {
	case choice == 0:
		return []*Value{unknown, none, number}[r.IntN(3)]
	case choice == 1:
		return constant([]any{"a", "b", int64(1), true}[r.IntN(4)])
	case choice < 5 || depth == 0:
		return tainted([]taint{randomTaint(r)})
	case choice == 5:
		return list(randomValue(r, depth-1), randomValue(r, depth-1))
	case choice == 6:
		return listOf(randomValue(r, depth-1))
	case choice == 7:
		return emptyMapping().with([]string{"[a", "[b"}[r.IntN(2)], randomValue(r, depth-1))
	}
	return unknown.with([]string{".a", ".b"}[r.IntN(2)], randomValue(r, depth-1))
}

// views are the ways in which code can read a value.
func views(v *Value) []*Value {
	return []*Value{v, v.entry(constant("a")), v.entry(constant("b")), v.entry(constant(int64(0))), some(v.Attribute("a")), some(v.Attribute("b"))}
}

// below is the lattice's order.
func below(a, b *Value) bool {
	if b.constant != nil && a.constant != b.constant {
		return false
	}
	upper := views(b)
	for i, view := range views(a) {
		for _, t := range view.allTaints() {
			if !slices.ContainsFunc(upper[i].allTaints(), func(u taint) bool { return u.covers(t) }) {
				return false
			}
		}
	}
	return true
}

func sameTaints(a, b *Value) bool {
	return below(tainted(a.allTaints()), tainted(b.allTaints())) && below(tainted(b.allTaints()), tainted(a.allTaints())) && a.constant == b.constant
}

func TestJoinObeysTheLawsOfASemilattice(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		a, b, c := randomValue(r, 1), randomValue(r, 1), randomValue(r, 1)
		ab := join(a, b)
		for law, holds := range map[string]bool{
			"nil is the bottom":  join(a, nil) == a && join(nil, a) == a,
			"idempotent":         sameTaints(join(a, a.mapParts(func(part *Value) *Value { return part })), a),
			"an upper bound":     below(a, ab) && below(b, ab),
			"commutative":        sameTaints(ab, join(b, a)),
			"associative":        sameTaints(join(ab, c), join(a, join(b, c))),
			"invents no taint":   sameTaints(tainted(ab.allTaints()), blend(a, b)),
			"fixed only if both": !ab.fixed || a.fixed && b.fixed,
		} {
			if !holds {
				t.Fatalf("not %s:\na = %q\nb = %q\nc = %q", law, a.shape(nil), b.shape(nil), c.shape(nil))
			}
		}
	}
}

// Widening and shrinking bound a value's size. Whatever they merge, a rule that some taint breaks stays broken.
func TestLimitsLoseNoTaint(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for range 20 {
		v, given := emptyMapping(), []taint(nil)
		for i := range 200 {
			next := taint{kind: kind(r.IntN(3)), traits: traits(r.IntN(64)), safe: ruleSet(r.IntN(255)), slots: slotSet(r.IntN(2)) << r.IntN(8)}
			v, given = v.with(fmt.Sprint("[", i), list(tainted([]taint{next}))), append(given, next)
		}
		kept := v.allTaints()
		if v.size > maxSize || len(kept) > maxTaints+6 {
			t.Fatalf("the value has %d parts and %d taints", v.size, len(kept))
		}
		for _, want := range given {
			if !slices.ContainsFunc(kept, func(u taint) bool { return u.kind == want.kind && u.safe&^want.safe == 0 && want.slots&^u.slots == 0 }) {
				t.Fatalf("%+v is lost", want)
			}
		}
	}
}

func TestACheckThatDecidesNothingLeavesNoDoubt(t *testing.T) {
	passed, refused := taint{doubts: 1 << UnknownValidator}, taint{doubts: 1 << refusedByUnknown}
	if got := merge([]taint{passed}, refused); len(got) != 1 || got[0].doubts != 0 {
		t.Errorf("got %+v", got)
	}
}
