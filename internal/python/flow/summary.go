package flow

import (
	"slices"

	"sentinel/internal/python/syntax"
)

// summary is what interpreting a function, or evaluating a variable, showed.
type summary struct {
	returns *Value
	never   bool // it does not return
	hits    []hit

	// For a call with arguments: its inputs as it leaves them, on any return and on a true one.
	inputs, inputsTrue []*Value
	running, recursive bool

	// For code on its own.
	variables []field // those that other code can see
	*record
}

func (s *summary) variable(name string) *Value {
	found, _ := (&Value{fields: s.variables}).field(name)
	return found.value
}

// input is a parameter or a captured variable, with what a call gives it.
type input struct {
	name string
	piece
}

// actual is a caller's taint that stands behind a slot.
type actual struct {
	taint
	node syntax.Node
}

// maxCalls bounds a chain of calls that pass taint on.
const maxCalls = 48

func (f *frame) callFunction(r ref, callee *Value, c *call) *Value {
	fn := f.function(r.place)
	if fn.module == f.module && f.scope.Node.Contains(fn.node) {
		callee = f.capture(callee, r.place)
	}
	args := c.args
	if self, bound := callee.field(selfField); bound && r.is == isMethod {
		args = append([]argument{{piece: piece{self.value, selfNode(c, fn)}}}, args...)
	}
	if fn.suspect {
		f.noteCall(fn, match(fn.parameters, args))
	}
	if !c.forced && !callee.carries() && !f.passesTaint(fn, c, args) {
		return f.callAlone(fn, c, args)
	}
	if f.exhausted = f.exhausted || len(f.stack) >= maxCalls; f.exhausted {
		return unknown
	}
	inputs := f.inputs(fn, args, callee)
	shapes, actuals := f.abstract(fn, inputs)
	return f.instantiate(fn, f.summarise(fn, shapes), c, inputs, actuals)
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
	if fn.binding == "classmethod" {
		return syntax.Node{}
	}
	return n
}

// callAlone handles a call that passes no taint, by what the function does on its own.
func (f *frame) callAlone(fn *function, c *call, args []argument) *Value {
	used := fn.gives && c.node.Parent().Kind() != syntax.ExpressionStatement
	if !used && fn.changes == nil && (!fn.raises || fn.class.module != nil) {
		return unknown
	}
	s := f.demand(query{about: aFunction, place: fn.place})
	if s.never && fn.class.module == nil {
		f.env = nil
	}
	if fn.changes != nil {
		for _, in := range f.inputs(fn, args, unknown) {
			if after := s.variable(in.name); in.value != nil && after != nil && after.Tainted() && slices.Contains(fn.changes, in.name) {
				f.replace(in.node, either(in.value.opened(), after))
			}
		}
	}
	if s.returns == nil || fn.class.module != nil {
		return f.orAnnotated(fn, some(s.returns).loose()) // a subclass may override it
	}
	return f.orAnnotated(fn, s.returns)
}

func (f *frame) orAnnotated(fn *function, v *Value) *Value {
	if annotation := fn.node.Field(syntax.FieldReturnType); annotation.OK() && v.refs == nil && v.form == other && !v.Tainted() {
		return f.newFrame(fn.module, fn.scope.Parent).annotated(annotation)
	}
	return v
}

func (f *frame) inputs(fn *function, args []argument, callee *Value) []input {
	var inputs []input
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

// abstract replaces the inputs' trails by slots, so that one summary serves every
// call of that shape. Within a recursion it also drops what could grow without end.
func (f *frame) abstract(fn *function, inputs []input) (shapes []input, actuals []actual) {
	recursing := slices.Contains(f.stack, fn)
	for _, in := range inputs {
		v := in.value
		if v != nil && recursing {
			v = (&Value{taints: v.allTaints(), refs: v.refs}).sealed()
		}
		if v != nil {
			v = v.trimmed(2).retaint(func(t taint) taint {
				actuals = append(actuals, actual{t, in.node})
				return taint{kind: t.kind, traits: t.traits &^ built, safe: t.safe, slot: uint16(len(actuals))}
			})
		}
		shapes = append(shapes, input{in.name, piece{value: v}})
	}
	return shapes, actuals
}

// trimmed drops what makes large objects differ without bearing on taint: their
// untainted attributes that are not objects themselves, and their deep structure.
func (v *Value) trimmed(depth int) *Value {
	if v.size <= maxHops {
		return v
	}
	if depth == 0 {
		return v.flat()
	}
	next := v.mapParts(func(part *Value) *Value { return part.trimmed(depth - 1) })
	next.fields = slices.DeleteFunc(next.fields, func(f field) bool {
		return f.key[0] == '.' && f.value.kinds == 0 && f.value.refs == nil && len(v.taints) == 0
	})
	return next.sealed()
}

// instantiate applies a summary at a call.
func (f *frame) instantiate(fn *function, s *summary, c *call, inputs []input, actuals []actual) *Value {
	restore := func(t taint) taint {
		if t.slot == 0 {
			return t
		}
		return t.after(actuals[t.slot-1].through(f.at(c.node), "is passed to", fn.node.Name()))
	}
	for _, h := range s.hits {
		f.inherit(h, fn, c, actuals, restore(h.taint))
	}
	for i, after := range s.inputs {
		in := inputs[i]
		if after != nil {
			f.writeBack(fn, i, in, after.retaint(restore), c)
		}
		if afterTrue := s.inputsTrue[i]; afterTrue != nil && in.value.Tainted() && in.node.OK() {
			f.vouch(c.node, func() { f.replace(in.node, afterTrue.retaint(restore)) })
		}
	}
	if s.never && fn.class.module == nil {
		f.env = nil
	}
	return f.orAnnotated(fn, some(s.returns).retaint(restore))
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
		f.replace(in.node, v)
	}
}

// noteCall records which parameters of a suspect function get a value that nothing is known of.
func (f *frame) noteCall(fn *function, matched []piece) {
	for i, p := range matched {
		key := Position{fn.module.Path, fn.parameters[i].Name.Span().Start}
		open := p.value != nil && !p.value.fixed && p.value.kinds&f.model.Outside == 0
		f.passed[key] = f.passed[key] || open
	}
}

// visible keeps the variables that other code may ask for.
func (f *frame) visible(fn *function) []field {
	var variables []field
	if f.depth == maxDepth {
		return nil // no other code asks at this depth
	}
	for name := range f.slots {
		v := f.valueIn(f.exit, name)
		isSelf := fn.hasSelf() && name == fn.parameters[0].Name.Text()
		if v == nil || !fn.nests && !isSelf && len(fn.scope.Own(name)) > 0 && !slices.Contains(fn.changes, name) {
			continue
		}
		if isSelf {
			variables = append(variables, field{key: selfField, value: v.without(1 << unseen)})
		}
		if !isSelf || fn.nests {
			variables = append(variables, field{key: name, value: v.without(1 << unseen).loose()})
		}
	}
	return variables
}
