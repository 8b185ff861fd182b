package flow

import (
	"slices"

	"sentinel/internal/python/syntax"
)

// input is a parameter or a captured variable, with what a call gives it.
type input struct {
	name string
	piece
}

// callFunction calls one of the repository's functions.
func (f *frame) callFunction(r ref, callee *Value, c *call) *Value {
	fn := f.function(r.place)
	if fn.module == f.module && f.scope.Node.Contains(fn.node) {
		callee = f.capture(callee, r.place)
	}
	args := c.args
	if self, bound := callee.field(selfField); bound && r.is == isMethod {
		args = append([]argument{{piece: piece{f.narrowed(self.value, fn.class), selfNode(c, fn)}}}, args...)
	} else if fn.isTask {
		args = append([]argument{{piece: piece{value: unknown}}}, args...)
	}
	if fn.suspect && f.about != aCall && !f.outsider {
		f.noteCall(fn, match(fn.parameters, args))
	}
	switch {
	case f.outsider && f.mattersToOutsider(fn, c):
		return f.callWithAny(fn, c, f.inputs(fn, args, callee))
	case f.outsider || !c.forced && !callee.carries() && !f.passesTaint(fn, c, args):
		var inputs []input
		if fn.changes != nil {
			inputs = f.inputs(fn, args, unknown)
		}
		return f.callAlone(fn, c, inputs)
	}
	inputs := f.inputs(fn, args, callee)
	if f.affords(fn, inputs) {
		if b := f.detailed(inputs); !f.keepsChanging(fn, b) {
			return f.instantiate(fn, b, c, inputs)
		}
	}
	return f.callCoarsely(fn, c, inputs)
}

// passesTaint reports whether a call gives a function more than it assumes on its own, which is that "request" is one.
func (f *frame) passesTaint(fn *function, c *call, args []argument) bool {
	if !c.carries() {
		return false
	}
	request := f.requestType(fn.module)
	for i, p := range match(fn.parameters, args) {
		if p.value == nil || !p.value.carries() {
			continue
		}
		assumed := isRequest(fn.parameters[i].Name.Text()) && !p.value.Tainted() && len(p.value.refs) == 1 && p.value.refs[0].lib == request
		if !assumed {
			return true
		}
	}
	return false
}

func isRequest(name string) bool { return name == "request" || name == "req" }

// selfNode gives the expression whose object a method may change.
func selfNode(c *call, fn *function) syntax.Node {
	n := c.receiver.node
	if n.Kind() == syntax.Call && n.Name() == "super" {
		for _, p := range n.Enclosing(syntax.Function).Parameters() {
			return p.Name
		}
	}
	if fn.binding == classMethod {
		return syntax.Node{}
	}
	return n
}

// callAlone handles a call that passes no taint, by what the function does on its own.
func (f *frame) callAlone(fn *function, c *call, inputs []input) *Value {
	needed := fn.gives && c.isUsed() || fn.changes != nil || fn.raises && fn.class.module == nil
	if !needed && (f.route == nil || f.outsider) {
		return unknown
	}
	s := f.applyOwn(fn, inputs)
	if s.never && fn.class.module == nil {
		f.env = nil
	}
	if fn.class.module != nil { // a subclass may override it
		return f.housed(f.orAnnotated(fn, some(s.returns).loose()), s.home, c)
	}
	return f.housed(f.orAnnotated(fn, some(s.returns)), s.home, c)
}

// applyOwn takes over what a function's own sources reach: sinks, and the inputs that it stores into. It returns its summary.
func (f *frame) applyOwn(fn *function, inputs []input) *summary {
	s := f.demand(query{about: aFunction, place: fn.place})
	for _, h := range s.hits {
		if !f.outsider && f.model.Outside&(1<<h.taint.kind) != 0 && h.entry.module == nil {
			h.relayed = true
			f.report(h)
		}
	}
	for _, in := range inputs {
		if after := s.variable(in.name); in.value != nil && after != nil && after.Tainted() && slices.Contains(fn.changes, in.name) {
			f.mutate(in.piece, join(in.value.opened(), after))
		}
	}
	return s
}

func (f *frame) orAnnotated(fn *function, v *Value) *Value {
	if annotation := fn.node.Field(syntax.FieldReturnType); annotation.OK() && v.refs == nil && v.form == other && !v.Tainted() {
		return f.typeIn(fn, annotation)
	}
	return v
}

func (f *frame) inputs(fn *function, args []argument, callee *Value) []input {
	inputs := slices.Grow([]input(nil), len(fn.parameters))
	for i, p := range match(fn.parameters, args) {
		inputs = append(inputs, input{fn.parameters[i].Name.Text(), p})
	}
	for _, variable := range captured(callee) {
		if name := variable.key[2:]; slices.Contains(fn.free, name) {
			inputs = append(inputs, input{name, piece{value: variable.value}})
		}
	}
	return inputs
}

// instantiate applies a function's summary at a call.
func (f *frame) instantiate(fn *function, b binding, c *call, inputs []input) *Value {
	s := f.demand(f.callQuery(fn, b), b.shapes...)
	b.call, b.callee, b.given = f.at(c.node), fn.node.Name(), s.given
	f.takeOver(s)
	for _, h := range s.hits {
		f.inherit(h, fn, c, b)
	}
	for i, after := range s.inputs {
		in := inputs[i]
		if in.value == nil {
			continue
		}
		if after != nil {
			f.writeBack(fn, i, in, b.changed(i, in.value, after), c)
		}
		if afterTrue := s.inputsTrue[i]; afterTrue != nil && in.value.Tainted() && in.node.OK() {
			f.vouch(c.node, func() { f.replace(in.node, b.changed(i, in.value, afterTrue)) })
		}
	}
	if s.never && fn.class.module == nil {
		f.env = nil
	}
	return f.housed(f.orAnnotated(fn, b.restore(some(s.returns))), s.home, c)
}

func (f *frame) writeBack(fn *function, i int, in input, v *Value, c *call) {
	switch {
	case i >= len(fn.parameters):
		if owner := fn.scope.Owner(in.name); owner == f.scope {
			f.set(in.name, v)
		}
	case i == 0 && fn.hasSelf():
		c.self = v
		fallthrough
	default:
		f.mutate(in.piece, v)
	}
}

// noteCall records which parameters of a suspect function get a value that nothing is known of.
func (f *frame) noteCall(fn *function, matched []piece) {
	if f.passed == nil {
		f.passed = map[Position]bool{}
	}
	for i, p := range matched {
		key := Position{fn.module.Path, fn.parameters[i].Name.Span().Start}
		open := p.value != nil && !p.value.fixed && p.value.kinds&f.model.Outside == 0
		f.passed[key] = f.passed[key] || open
	}
}
