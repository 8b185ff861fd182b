package flow

import (
	"slices"
	"strings"

	"sentinel/internal/python/flow/model"
)

// Untraced is the kind, if a library declares it, of a value at a sink that the program did
// not fix and that no source is seen to reach. It begins at the sink, so it costs no summaries.
const Untraced = "untraced"

// reachUntraced reports an operand for which no other kind of data has been reported.
func (f *frame) reachUntraced(at *model.Member, s model.CompiledSink, c *call, operand piece) {
	i := slices.IndexFunc(f.model.Minds[s.Rule], func(k kind) bool { return f.model.Kinds[k].Name == Untraced })
	v := operand.value
	ownFile := v.Setting("0") != nil && v.Setting("0").fixed
	if i < 0 || f.outsider || (v.fixed || ownFile) && !v.Tainted() || !operand.node.OK() ||
		slices.ContainsFunc(v.allTaints(), func(t taint) bool { return t.safe&(1<<s.Rule) != 0 }) {
		return
	}
	if f.route != nil && f.programs&(1<<s.Rule) == 0 { // what a request sends has been traced, and some of it found harmless
		return
	}
	v = v.assumed(f.begin(f.model.Minds[s.Rule][i], operand.node, "", ""))
	for _, t := range f.dangerous(at, s, c, v) {
		f.report(hit{place: f.at(c.node), operand: operand.node, taint: t, rule: s.Rule, callee: at.Name, library: at.Library(), text: v.Text()})
	}
}

// assumed is the value with one taint, in place of its own, on each part that the program did not fix.
func (v *Value) assumed(t taint) *Value {
	if v.fixed && !v.Tainted() {
		return v
	}
	if v.form == sequence {
		return v.mapParts(func(part *Value) *Value { return part.assumed(t) }).sealed()
	}
	next := *v
	next.taints, next.text = []taint{t}, strings.ReplaceAll(v.text, Hole, TaintedHole)
	return next.sealed()
}
