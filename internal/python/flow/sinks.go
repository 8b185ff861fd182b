package flow

import (
	"slices"

	"sentinel/internal/python/flow/model"
	"sentinel/internal/python/syntax"
)

// Use is a tainted operand at a sink, for a rule to judge.
type Use struct {
	Operand  *Value
	Receiver *Value
	Kind     string      // of the taint, or the kind that it is like
	Form     string      // as the model gives it
	Callee   string      // the model's name for the sink
	Site     syntax.Node // the call, assignment or return

	call *call
}

// Argument returns the first argument that the call has of some keywords and positions in digits, or nil.
func (u Use) Argument(names ...string) *Value {
	for _, name := range names {
		if p, ok := u.call.find(name); ok {
			return p.value
		}
	}
	return nil
}

// hit is taint that has reached a sink.
type hit struct {
	place
	operand syntax.Node
	built   []syntax.Node
	taint   taint
	rule    int
	callee  string
	library string
	minor   bool
	doubt   string
}

// reach checks a call against a member's model.CompiledSinks, and returns the rules that it broke.
func (f *frame) reach(at *model.Member, c *call) (broken ruleSet) {
	if at == nil {
		return 0
	}
	for _, s := range at.Sinks {
		if !c.meets(s) {
			continue
		}
		for _, operand := range c.pick(s.Args) {
			if t, ok := f.dangerous(at, s, c, operand.value); ok {
				broken |= 1 << s.Rule
				f.report(hit{f.at(c.node), operand.node, slices.Clip(f.built), t, s.Rule, at.Name, at.Library(), s.Minor, s.Doubt})
				break
			}
		}
	}
	return broken
}

// meets reports whether a call's keywords are those under which a sink is dangerous.
func (c *call) meets(s model.CompiledSink) bool {
	given := func(names []string, holds func(truth, known bool) bool) bool {
		return slices.ContainsFunc(names, func(name string) bool {
			p, ok := c.find(name)
			return ok && holds(p.value.Truth())
		})
	}
	return (len(s.If) == 0 || given(s.If, func(truth, known bool) bool { return truth || !known })) &&
		!given(s.Unless, func(truth, known bool) bool { return truth && known })
}

const bytesPerStep = 1024

func (f *frame) dangerous(at *model.Member, s model.CompiledSink, c *call, operand *Value) (taint, bool) {
	for _, k := range f.model.Minds[s.Rule] {
		v := operand
		if v.kinds&(1<<k) == 0 || f.steps >= maxSteps {
			continue
		}
		if narrow := f.model.rules[s.Rule].Narrow; narrow != nil {
			f.steps += len(f.module.Root().Text()) / bytesPerStep // a rule may search the whole file
			if v = narrow(Use{operand, c.receiver.value, f.model.Kinds[k].Base(), s.Form, at.Name, c.node, c}); v == nil {
				continue
			}
		}
		for _, t := range v.allTaints() {
			if t.kind == k && t.safe&(1<<s.Rule) == 0 {
				return t, true
			}
		}
	}
	return taint{}, false
}

// reachAll is reach for a member of whatever an object may be.
func (f *frame) reachAll(object *Value, name string, c *call) {
	for _, r := range object.refs {
		f.reach(r.lib.Get(name), c)
	}
	if object.Name() == "" {
		f.reach(f.model.Duck(name), c)
	}
}

// given checks a value that is given a name, and returns it without the taint that was reported.
func (f *frame) given(name string, site syntax.Node, p piece) *Value {
	if !p.value.Tainted() {
		return p.value
	}
	at := f.named(name)
	if at == nil {
		return p.value
	}
	return p.value.safeFor(f.reach(at, &call{node: site, receiver: piece{value: unknown}, args: []argument{{piece: p}}}))
}

// report keeps one hit for each sink, rule and kind of taint.
func (f *frame) report(h hit) {
	if f.env == nil {
		return
	}
	f.steps += len(f.out.hits) / 16
	if !slices.ContainsFunc(f.out.hits, func(g hit) bool { return g.node == h.node && g.rule == h.rule && g.taint.kind == h.taint.kind }) {
		f.out.hits = append(f.out.hits, h)
	}
}

// inherit takes over a callee's hit, with its taint as the caller sees it.
func (f *frame) inherit(h hit, fn *function, c *call, actuals []actual, t taint) {
	if slot := h.taint.slot; slot > 0 && f.model.rules[h.rule].AtBuilder && h.taint.traits&built == 0 && t.traits&built != 0 {
		t.trail = actuals[slot-1].trail
		h.place, h.operand, h.built = f.at(c.node), actuals[slot-1].node, slices.Clip(f.built)
		h.callee, h.library = fn.module.Name+"."+fn.node.Name(), ""
	}
	h.taint = t
	f.report(h)
}
