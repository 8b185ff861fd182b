package flow

import (
	"sentinel/internal/python/semantic"
	"sentinel/internal/python/syntax"
)

func (f *frame) conditional(n syntax.Node) *Value {
	condition := n.First().Next()
	whenTrue, whenFalse := f.branch(condition)
	a, afterA := f.evalIn(whenTrue, n.First())
	b, afterB := f.evalIn(whenFalse, condition.Next())
	f.env = joinEnvs(afterA, afterB)
	return some(a, b)
}

// evalIn evaluates on one path. The value is nil if there is no such path.
func (f *frame) evalIn(e env, n syntax.Node) (*Value, env) {
	if f.env = e; e == nil {
		return nil, nil
	}
	v := f.eval(n)
	return v, f.env
}

// branch evaluates a condition, and gives the variables where it holds and where it does not.
func (f *frame) branch(n syntax.Node) (whenTrue, whenFalse env) {
	_, whenTrue, whenFalse = f.test(n)
	return whenTrue, whenFalse
}

func (f *frame) test(n syntax.Node) (v *Value, whenTrue, whenFalse env) {
	switch n = n.Unparen(); {
	case f.env == nil:
		return unknown, nil, nil
	case n.Kind() == syntax.Not:
		v, whenFalse, whenTrue = f.test(n.First())
		return not(v), whenTrue, whenFalse
	case n.Kind() == syntax.Boolean:
		return f.boolean(n)
	case n.Kind() == syntax.Comparison:
		return f.comparison(n)
	}
	v = f.eval(n)
	whenTrue, whenFalse = f.split(v, func(holds bool) {
		f.learn(n, holds)
		f.learnUnclear(n, holds)
	})
	return v, whenTrue, whenFalse
}

// split follows each outcome that a condition's value allows.
func (f *frame) split(v *Value, learn func(holds bool)) (whenTrue, whenFalse env) {
	switch truth, known := v.Truth(); {
	case f.env == nil:
		return nil, nil
	case known && truth:
		return f.env, nil
	case known:
		return nil, f.env
	}
	whenFalse = f.fork()
	learn(true)
	whenTrue, f.env = f.env, whenFalse
	learn(false)
	return whenTrue, f.env
}

func (f *frame) boolean(n syntax.Node) (v *Value, whenTrue, whenFalse env) {
	left, decided, undecided := f.test(n.First())
	isAnd := n.Operator() == "and"
	if isAnd {
		decided, undecided = undecided, decided
	}
	if decided != nil && (!isAnd || !left.Tainted()) {
		v = left
	}
	f.env = undecided
	right, whenTrue, whenFalse := f.test(n.Field(syntax.FieldRight))
	if undecided != nil {
		v = join(v, right)
	}
	if decided != nil && undecided != nil {
		v = v.orNone()
	}
	if isAnd {
		return some(v), whenTrue, joinEnvs(whenFalse, decided)
	}
	return some(v), joinEnvs(whenTrue, decided), whenFalse
}

func (f *frame) comparison(n syntax.Node) (v *Value, whenTrue, whenFalse env) {
	a, b := n.First(), n.First().Next().Next()
	left, right := piece{f.eval(a), a}, piece{f.eval(b), b}
	if b.Next().OK() {
		for more := b.Next(); more.OK(); more = more.Next() {
			f.eval(more)
		}
		return number, f.env, f.fork()
	}
	v = compare(n.Operator(), left.value, right.value)
	operator, negated := semantic.Negation(n.Operator())
	whenTrue, whenFalse = f.split(v, func(holds bool) {
		f.learnComparison(operator, left, right, holds != negated)
		f.learnUnclear(n, holds)
	})
	return v, whenTrue, whenFalse
}
