package flow

import (
	"slices"
	"strings"

	"sentinel/internal/python/flow/model"
	"sentinel/internal/python/syntax"
)

// Use is a tainted operand at a sink, for a rule to judge.
type Use struct {
	Operand   *Value
	Receiver  *Value
	Kind      string      // of the taint, or the kind that it is like
	Public    bool        // the data is a public function's parameter
	InLibrary bool        // the repository is a package for others to call
	Form      string      // as the model gives it
	Callee    string      // the model's name for the sink
	Site      syntax.Node // the call, assignment or return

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
	operand  syntax.Node
	built    []syntax.Node
	taint    taint
	rule     int
	callee   string
	library  string
	minor    bool
	doubt    string
	entry    place  // the route that it was found in, if that is not the running function
	relayed  bool   // as in Flow
	text     string // of the operand
	rendered Rendered
	ifFilled bool // the taint is stored data, which the rule minds only if a request fills its field
}

// reach checks a call against a member's sinks, and returns the rules that it broke.
func (f *frame) reach(at *model.Member, c *call) (broken ruleSet) {
	if at == nil {
		return 0
	}
	for _, s := range at.Sinks {
		if !c.meets(s) {
			continue
		}
		if s.Template != "" {
			f.render(at, s, c)
			continue
		}
		for _, operand := range c.pick(s.Args) {
			taints := f.dangerous(at, s, c, operand.value)
			for _, t := range taints {
				f.report(hit{
					place: f.at(c.node), operand: operand.node, built: slices.Clip(f.built), taint: t, rule: s.Rule,
					callee: at.Name, library: at.Library(), minor: s.Minor, doubt: s.Doubt, text: operand.value.Text(),
					ifFilled: !slices.Contains(f.model.Minds[s.Rule], t.kind),
				})
			}
			if taints != nil {
				broken |= 1 << s.Rule
			} else if f.about != aCall {
				f.reachUntraced(at, s, c, operand)
			}
			if slices.ContainsFunc(taints, func(t taint) bool { return t.doubts == 0 && t.kind == untrusted }) {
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

// dangerous lists the taints of an operand that break a sink's rule.
func (f *frame) dangerous(at *model.Member, s model.CompiledSink, c *call, operand *Value) (found []taint) {
	rule := ruleSet(1) << s.Rule
	for i, k := range f.model.judged[s.Rule] {
		v, as := operand, f.model.Kinds[k].Base()
		if v.kinds&(1<<k) == 0 || f.steps >= maxSteps || f.outsider && (k != f.public || s.Minor) {
			continue
		}
		if i >= len(f.model.Minds[s.Rule]) {
			as = Untrusted
		}
		if narrow := f.model.rules[s.Rule].Narrow; narrow != nil {
			f.steps += maxItems
			if v = narrow(Use{operand, c.receiver.value, as, f.outsider, f.isLibrary, s.Form, at.Name, c.node, c}); v == nil {
				continue
			}
		}
		for _, t := range v.allTaints() {
			if t.kind != k || t.safe&rule != 0 {
				continue
			}
			if t.traits&(segment|noSlash) != 0 && rule&f.paths != 0 && !leadsOn(t, operand, c) {
				t = t.doubted(SingleSegment, f.at(c.node), "")
			}
			if f.followsText(t, rule, v.Lead()) {
				t = t.doubted(AfterText, f.at(c.node), "")
			}
			found = append(found, t)
		}
	}
	return found
}

// followsText reports whether what stands before data may confine it. A POSIX system opens "log-../x" only if there is a folder "log-..".
func (f *frame) followsText(t taint, rule ruleSet, lead string) bool {
	return rule&f.urls != 0 && lead != "" && lead[:1] == Hole || rule&f.paths != 0 && t.traits&normalised == 0 && isName(lastPart(lead))
}

// lastPart gives what is known of the name that a path ends in.
func lastPart(path string) string {
	return path[strings.LastIndexAny(path, `/\`+Hole+TaintedHole)+1:]
}

// leadsOn reports whether it matters that a part of a path, which holds no slash, can be "..": outside data
// also chooses what is taken from that folder, or the part is a folder that a filter was meant to confine.
func leadsOn(t taint, path *Value, c *call) bool {
	_, rest, _ := strings.Cut(path.Text(), TaintedHole)
	_, below, isFolder := strings.Cut(rest, "/")
	mayDescend := slices.ContainsFunc(path.allTaints(), func(u taint) bool { return u.traits&segment == 0 }) && strings.Contains(below, TaintedHole)
	return mayDescend || len(c.args) > 1 && c.args[0].value == path && c.args[1].value.Tainted() ||
		t.traits&segment == 0 && (isFolder || oneOf(c.node.Name(), "rmtree copytree listdir scandir walk send_from_directory"))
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

// hitKey is what tells hits apart.
type hitKey struct {
	site, entry syntax.Node
	rendered    Rendered
	slots       slotSet
	rule        int
	kind        kind
	inFolder    bool // a caller's argument that is not may yet be dropped, as the caller's own choice
}

// report keeps one hit for each sink, rule, entry point and origin of taint: one with no doubt, if there is any.
// It returns the hit as it is kept, or nil.
func (f *frame) report(h hit) *hit {
	if f.env == nil || f.inputOnly && h.taint.slots == 0 || f.outsider && f.isCallersChoice(h) {
		return nil
	}
	f.steps++
	key := hitKey{h.node, h.entry.node, h.rendered, h.taint.slots, h.rule, h.taint.kind, f.outsider && h.taint.traits&inFolder != 0}
	i, known := f.reported[key]
	if !known {
		if f.reported == nil {
			f.reported = map[hitKey]int{}
		}
		f.reported[key], f.out.hits = len(f.out.hits), append(f.out.hits, h)
		return &f.out.hits[len(f.out.hits)-1]
	}
	if old := &f.out.hits[i]; h.taint.doubts == 0 && (old.taint.doubts != 0 || old.relayed && !h.relayed) {
		*old = h
		return old
	}
	return nil
}

// inherit takes over a callee's hit, with its taint as the caller sees it.
func (f *frame) inherit(h hit, fn *function, c *call, b binding) {
	if h.taint.slots == 0 && (!f.outsider || c.node.Role() == syntax.FieldName) {
		f.report(h)
	}
	for _, a := range b.behind(h.taint) {
		next := h
		if next.taint = h.taint.resumed(a); next.taint.safe&(1<<h.rule) != 0 || !slices.Contains(f.model.judged[h.rule], a.kind) {
			continue
		}
		atBuilder := f.model.rules[h.rule].AtBuilder && h.taint.traits&built == 0 && a.traits&built != 0 && !isObjectInput(c, fn, a.node)
		if atBuilder {
			next.taint.trail = a.trail
			next.place, next.operand, next.built = f.at(c.node), a.node, slices.Clip(f.built)
			next.text = c.textOf(a.node)
			next.callee, next.library = fn.module.Name+"."+fn.node.Name(), ""
		}
		if kept := f.report(next); kept != nil && !atBuilder {
			kept.taint = b.resume(h.taint, a)
		}
	}
}

// isObjectInput reports whether an input of a call is an object. A callee that picks a text out of one does more than pass it on.
func isObjectInput(c *call, fn *function, input syntax.Node) bool {
	return input.OK() && (fn.hasSelf() && input == selfNode(c, fn) ||
		slices.ContainsFunc(c.args, func(a argument) bool { return a.node == input && a.value.IsInstance() }))
}
