package flow

import (
	"cmp"
	"slices"
	"strings"

	"sentinel/internal/python/syntax"
)

// Reason is a kind of thing that the engine has had to assume.
type Reason uint8

// The reasons for doubt, the most telling first.
const (
	// UnknownDecorator: the data is a route's parameter, which a decorator may make rather than the request.
	UnknownDecorator Reason = iota
	// UnknownValidator: the path goes on only if a check that was not understood lets the data pass.
	UnknownValidator
	// refusedByUnknown is UnknownValidator for the other outcome of the check. Where both outcomes meet, the check has decided nothing.
	refusedByUnknown
	// UnmodelledCall: the data is an argument of a call that has no model, and is taken to be in its result.
	UnmodelledCall
	// SingleSegment: the data is one segment of a URL's path, so it can be ".." but holds no slash.
	SingleSegment
	// AfterText: the data follows the start of a file's name, or a base of an address that is not known.
	AfterText
	// Approximated: the data is one part of a larger value, whose parts were no longer told apart.
	Approximated
	// Raised: the data is an argument of a call that may raise, and is taken to be in the error's message.
	Raised
	// UnseenCaller: the data is a parameter, and no caller that passes outside data is in sight.
	UnseenCaller
	reasons
)

type reasonSet uint16

const checked reasonSet = 1<<UnknownValidator | 1<<refusedByUnknown

// Doubt is one thing that a flow assumes.
type Doubt struct {
	Reason Reason
	Name   string // of the decorator, the check or the function, if it is known
}

// doubted records an assumption. The first of each reason is named in the trail.
func (t taint) doubted(why Reason, at place, name string) taint {
	if t.doubts&(1<<why) != 0 {
		return t
	}
	t.doubts |= 1 << why
	t.trail = &step{previous: t.trail, place: at, note: assumed, name: name, reason: why, length: t.trail.len() + 1}
	return t
}

func (v *Value) doubted(why Reason, at place, name string) *Value {
	return v.retaint(func(t taint) taint { return t.doubted(why, at, name) })
}

// checkedAs gives the value all that checks have shown of another, which stands for it.
func (v *Value) checkedAs(after *Value) *Value {
	v = v.safeFor(safety(after))
	if taints := after.allTaints(); taints != nil && !slices.ContainsFunc(taints, func(t taint) bool { return t.doubts&checked == 0 }) {
		for _, s := range taints[0].trail.list() {
			if s.note == assumed && checked&taints[0].doubts&(1<<s.reason) != 0 {
				v = v.doubted(s.reason, s.place, s.name)
			}
		}
	}
	return v
}

func (t taint) listDoubts(steps []*step) (doubts []Doubt) {
	if t.kind == unseen {
		t.doubts |= 1 << UnseenCaller
	}
	for why := range reasons {
		if t.doubts&(1<<why) == 0 {
			continue
		}
		doubt := Doubt{Reason: why}
		if why == refusedByUnknown {
			doubt.Reason = UnknownValidator
		}
		for _, s := range steps {
			if s.note == assumed && s.reason == why {
				doubt.Name = strings.Join(strings.Fields(s.name), " ")
			}
		}
		doubts = append(doubts, doubt)
	}
	return doubts
}

// calleeName names what a call calls, for people.
func calleeName(call syntax.Node) string { return cmp.Or(call.First().Dotted(), call.Name()) }
