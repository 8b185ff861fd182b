package flow

import (
	"slices"
	"strings"

	"sentinel/internal/python/syntax"
)

// interpret runs a function's body. An input without a value has its default.
func (r *run) interpret(fn *function, inputs []input, route *entry) *frame {
	f := r.newFrame(fn.module, fn.scope)
	f.route, f.suspect = route, fn.suspect && r.about != aCall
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
		v = f.around(fn).eval(p.Default)
	} else if v == nil {
		v = unknown
	}
	if p.Type.OK() && v.refs == nil && v.form == other && v.constant == nil && p.Stars == 0 {
		if typed := f.typeIn(fn, p.Type); typed.refs != nil {
			v = join(typed, v)
		}
	}
	return f.sourced(f.named(p.Name.Text()), v, p.Name)
}

// callSummary interprets a function for inputs of one shape.
func (r *run) callSummary(q query) *summary {
	fn := r.function(q.place)
	if q.depth <= maxDepth && r.work > maxSpent {
		return r.outlined(fn)
	}
	s := r.interpret(fn, r.inputs, nil).finish(r.inputs)
	if q.inputOnly {
		s.widen()
	}
	return s
}

// finish records the inputs that the function has changed or vouched for. Of one that it
// rebinds, only what a true result proves of the new value is taken to hold for the old.
func (f *frame) finish(shapes []input) *summary {
	f.out.given = shapes
	f.out.inputs, f.out.inputsTrue = make([]*Value, 0, len(shapes)), make([]*Value, 0, len(shapes))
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

// visible keeps the variables that other code may ask for.
func (f *frame) visible(fn *function) []field {
	var variables []field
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
	slices.SortFunc(variables, func(a, b field) int { return strings.Compare(a.key, b.key) })
	return variables
}
