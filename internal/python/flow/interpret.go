package flow

import "sentinel/internal/python/syntax"

// summarise interprets a function for inputs of one shape, again and again while a recursive use learns more.
func (r *run) summarise(fn *function, shapes []input) *summary {
	key := ref{is: isFunction, place: fn.place}.shape(make([]byte, 0, 256))
	for _, in := range shapes {
		if key = append(key, in.name...); in.value != nil {
			key = in.value.shape(key)
		}
	}
	if known := r.summaries[string(key)]; known != nil {
		known.recursive = known.recursive || known.running
		return known
	}
	s := &summary{running: true}
	r.summaries[string(key)] = s
	r.stack = append(r.stack, fn)
	for range maxRounds {
		mark := len(r.order)
		next := r.interpret(fn, shapes, nil).finish(shapes)
		again := s.recursive && (grown(s.returns, either(s.returns, next.returns)) || len(next.hits) > len(s.hits))
		*s = *next
		if s.running = again; !again {
			break
		}
		for _, stale := range r.order[mark:] {
			delete(r.summaries, stale)
		}
		r.order = r.order[:mark]
	}
	s.running = false
	r.stack, r.order = r.stack[:len(r.stack)-1], append(r.order, string(key))
	return s
}

// interpret runs a function's body. An input without a value has its default.
func (r *run) interpret(fn *function, inputs []input, route *entry) *frame {
	f := r.newFrame(fn.module, fn.scope)
	f.route, f.suspect = route, fn.suspect
	for i, in := range inputs {
		if i < len(fn.parameters) {
			in.value = f.parameter(fn, fn.parameters[i], in.value)
		}
		f.set(in.name, in.value)
	}
	if body := fn.node.Field(syntax.FieldBody); fn.node.Kind() == syntax.Lambda {
		f.ret(body, body)
	} else {
		f.block(body)
		f.ret(body, syntax.Node{})
	}
	if f.yields != nil {
		f.out.returns = listOf(f.yields)
	}
	f.out.never = f.exit == nil && f.yields == nil && r.steps < maxSteps
	return f
}

func (f *frame) parameter(fn *function, p syntax.Parameter, v *Value) *Value {
	if v == nil && p.Default.OK() {
		v = f.newFrame(fn.module, fn.scope.Parent).eval(p.Default)
	} else if v == nil {
		v = unknown
	}
	if p.Type.OK() && v.refs == nil && v.form == other && v.constant == nil && p.Stars == 0 {
		if typed := f.newFrame(fn.module, fn.scope.Parent).annotated(p.Type); typed.refs != nil {
			v = either(typed, v)
		}
	}
	return f.sourced(f.named(p.Name.Text()), v, p.Name)
}

// finish records the inputs that the function has changed or vouched for. Of one that it
// rebinds, only what a true result proves of the new value is taken to hold for the old.
func (f *frame) finish(shapes []input) *summary {
	for _, in := range shapes {
		var after, afterTrue *Value
		if len(f.scope.Own(in.name)) <= 1 && in.value != nil {
			after, afterTrue = f.valueIn(f.exit, in.name), f.valueIn(f.exitTrue, in.name)
		} else if in.value != nil && f.exitTrue != nil {
			afterTrue = in.value.safeFor(safety(f.valueIn(f.exitTrue, in.name)) &^ safety(f.valueIn(f.exit, in.name)))
		}
		f.out.inputs, f.out.inputsTrue = append(f.out.inputs, differing(in.value, after)), append(f.out.inputsTrue, differing(in.value, afterTrue))
	}
	return f.out
}

// safety gives the rules for which a value is safe.
func safety(v *Value) ruleSet {
	safe := allRules
	for _, t := range some(v).allTaints() {
		safe &= t.safe
	}
	return safe
}

func differing(before, after *Value) *Value {
	if after == nil || before == after || before.kinds|after.kinds == 0 {
		return nil
	}
	return after
}
