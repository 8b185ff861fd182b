package flow

import (
	"slices"
	"strings"

	"sentinel/internal/python/flow/model"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/semantic"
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
	start := operand.node
	if _, p := semantic.Parameter(f.module, start); f.suspect && p.Name.OK() { // so that its callers can answer for it
		start = p.Name
	}
	v = v.withoutAttributes().assumed(f.begin(f.model.Minds[s.Rule][i], start, "", ""))
	for _, t := range f.dangerous(at, s, c, v) {
		f.report(hit{place: f.at(c.node), operand: operand.node, taint: t, rule: s.Rule, callee: at.Name, library: at.Library(), text: v.Text()})
	}
}

// runnerWords are those by which a function's name says that it may run a command or a query.
const runnerWords = "run exec execute call system cmd command shell popen subprocess spawn output query sql git hg"

// passUntraced follows a line or a list of words with untraced parts into a function of the repository's that may run it.
func (f *frame) passUntraced(function ref, callee *Value, c *call) {
	if f.outsider || f.about != aFunction || f.route != nil || len(c.args) == 0 || !c.args[0].node.OK() {
		return
	}
	v := c.args[0].value
	isLine, isWords := v.isBuilt() && strings.Contains(v.text, " "), !v.fixed && len(v.items) > 1 && v.items[0].constant != nil
	if !isLine && !isWords || v.Tainted() || !naming.SpeaksOf(function.node.Name(), runnerWords) || naming.Mentions(f.scope.Node, "quote shlex") {
		return
	}
	untraced, isDeclared := f.model.kindNamed(Untraced)
	if !isDeclared {
		return
	}
	t := f.begin(untraced, c.args[0].node, "", "")
	t.traits = built
	trial := &call{node: c.node, receiver: piece{value: c.receiver.value}, args: slices.Clone(c.args)}
	trial.args[0].value = v.assumed(t)
	fn, args := f.function(function.place), trial.args
	if self, bound := callee.field(selfField); bound && function.is == isMethod {
		args = append([]argument{{piece: piece{value: refer(self.value.refs...)}}}, args...)
	}
	if inputs := f.inputs(fn, args, unknown); f.affords(fn, inputs) {
		before := f.fork()
		f.instantiate(fn, f.detailed(inputs), trial, inputs)
		f.env = before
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
