package flow

import (
	"math/bits"

	"sentinel/internal/python/syntax"
)

// progress is the widening of a cycle: it gathers what the versions of one summary have said of taint, callees
// and sinks. Unlike texts and constants, such facts are finitely many, and they only grow.
type progress struct {
	taints  map[taintFact]danger
	callees map[calleeFact]bool
	stores  []StoredField
	ends    [2][2][2]bool // by never, exhausted and exposure.direct

	grown  bool // by the last version
	looked int
}

// site is a part of a summary: one of its values, an attribute of that, or a sink.
type site struct {
	value     part
	attribute string
	sink      syntax.Node
	rendered  Rendered
	rule      int
}

// taintFact is data of one origin at a site. Of its doubts, only whether it has any bears on a finding's confidence.
type taintFact struct {
	site
	kind kind
	slot uint8 // maxSlots for data from a source
	sure bool
}

// danger is the worst that has been seen of a taintFact.
type danger struct {
	unsafe     ruleSet
	has, lacks traits
}

type calleeFact struct {
	value part
	ref
}

// add takes in a version, and reports whether it says anything new, and how many facts it has.
func (p *progress) add(s *summary) (grown bool, looked int) {
	if p.taints == nil {
		p.taints, p.callees = map[taintFact]danger{}, map[calleeFact]bool{}
	}
	ending, stored := &p.ends[bit(s.never)][bit(s.exhausted)][bit(s.exposure.direct)], len(p.stores)
	p.stores = union(p.stores, s.stores)
	p.grown, p.looked, *ending = !*ending || len(p.stores) > stored, 0, true
	for name, v := range s.values {
		p.addValue(name, v)
	}
	for _, h := range s.hits {
		t := h.taint
		t.safe, t.traits = 0, t.traits&(built|inFolder) // the sink has judged the rest
		p.addTaints(site{sink: h.node, rendered: h.rendered, rule: h.rule}, t)
	}
	return p.grown, p.looked
}

func (p *progress) addValue(name part, v *Value) {
	p.addTaints(site{value: name}, v.allTaints()...)
	for _, f := range v.fields {
		if f.key[0] == '.' {
			p.addTaints(site{value: name, attribute: f.key}, f.value.allTaints()...)
		}
	}
	for ; v != nil; v = v.rest {
		p.looked += len(v.refs)
		for _, r := range v.refs {
			if fact := (calleeFact{name, r}); !p.callees[fact] {
				p.callees[fact], p.grown = true, true
			}
		}
	}
}

func (p *progress) addTaints(at site, taints ...taint) {
	p.looked += len(taints)
	for _, t := range taints {
		for slots, more := t.slots, true; more; more = slots != 0 {
			fact := taintFact{at, t.kind, uint8(bits.TrailingZeros64(uint64(slots))), t.doubts == 0}
			before := p.taints[fact]
			if after := (danger{before.unsafe | ^t.safe, before.has | t.traits, before.lacks | ^t.traits}); after != before {
				p.taints[fact], p.grown = after, true
			}
			slots &= slots - 1
		}
	}
}
