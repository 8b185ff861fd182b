package flow

import (
	"cmp"
	"slices"
	"strings"

	"sentinel/internal/python/syntax"
)

func (f *frame) block(n syntax.Node) {
	f.enter()
	for s := n.First(); s.OK() && f.env != nil && f.steps < maxSteps; s = s.Next() {
		f.statement(s)
	}
	f.nesting--
}

func (f *frame) statement(n syntax.Node) {
	switch n.Kind() {
	case syntax.ExpressionStatement, syntax.Delete:
		if first := n.First(); first.Next().OK() && first.Text() == "exec" {
			f.keywordCall("builtins.exec", n, first.Next())
		} else if first.Kind() == syntax.String && !first.First().OK() && !first.Next().OK() { // a docstring
			f.steps++
		} else {
			f.evalChildren(n)
		}
	case syntax.Return:
		f.ret(n, n.First())
	case syntax.Raise:
		f.evalChildren(n)
		f.env = nil
	case syntax.Assert:
		f.env, _ = f.branch(n.First())
	case syntax.If:
		f.ifStatement(n)
	case syntax.For, syntax.While:
		f.loopStatement(n)
	case syntax.Break, syntax.Continue:
		f.jump(n.Kind())
	case syntax.Try:
		f.tryStatement(n)
	case syntax.With:
		f.withStatement(n)
	case syntax.Match:
		f.matchStatement(n)
	case syntax.Decorated:
		f.statement(n.Field(syntax.FieldDefinition))
	case syntax.Function:
		if f.scope.Parent != nil {
			f.set(n.Name(), f.closure(n))
		}
	case syntax.Print:
		f.keywordCall("builtins.print", n, n.First())
	case syntax.Exec:
		f.keywordCall("builtins.exec", n, n.First())
	}
}

// keywordCall treats a statement of Python 2 as the call that replaced it.
func (f *frame) keywordCall(name string, n, first syntax.Node) {
	c := &call{node: n, receiver: piece{value: unknown}}
	for child := first; child.OK(); child = child.Next() {
		c.args = append(c.args, argument{piece: piece{f.eval(child), child}})
	}
	f.reach(f.model.Find(name), c)
}

func (f *frame) assignment(n syntax.Node) *Value {
	right := n.Field(syntax.FieldRight)
	if !right.OK() {
		return unknown
	}
	p := piece{f.eval(right), right}
	if n.Kind() == syntax.AugmentedAssignment {
		before := f.eval(n.First())
		if p.value = f.binary(strings.TrimSuffix(n.Operator(), "="), piece{value: before}, p); before.isObject() {
			f.mutate(piece{value: before}, p.value)
		}
	} else if annotation := n.Field(syntax.FieldType); annotation.OK() && p.value == unknown {
		p.value = f.annotated(annotation)
	}
	f.assign(n.First(), p)
	return p.value
}

// ret returns from the function. Its truth is kept apart, for callers that use it as a guard.
func (f *frame) ret(n, result syntax.Node) {
	v := constant(None{})
	if result.OK() {
		var whenTrue, whenFalse env
		v, whenTrue, whenFalse = f.test(result)
		f.exitTrue, f.env = joinEnvs(f.exitTrue, whenTrue), joinEnvs(whenTrue, whenFalse)
	}
	if f.env == nil {
		return
	}
	v = f.given(f.scope.Node.Name(), n, piece{v, result})
	if v.Tainted() && f.scope.Node.Kind() == syntax.Function {
		hook := f.model.Find("<return>").Get(f.scope.Node.Name())
		v = v.safeFor(f.reach(hook, &call{node: n, receiver: piece{value: unknown}, args: []argument{{piece: piece{v, result}}}}))
	}
	if f.isLibrary && f.suspect && v.kinds&(1<<unseen) != 0 && v.isBuilt() {
		f.reach(f.model.Find("<handed-out>"), &call{node: n, receiver: piece{value: unknown}, args: []argument{{piece: piece{v, result}}}})
	}
	if f.route != nil {
		v = f.reply(n, piece{v, result})
	}
	f.out.home = cmp.Or(f.out.home, f.homeOf(result, v))
	f.out.returns = join(f.out.returns, v.through(f.at(n), returnedBy, f.scope.Node.Name()))
	f.exit, f.env = joinEnvs(f.exit, f.env), nil
}

func (f *frame) ifStatement(n syntax.Node) {
	var done env
	for clause := n; clause.OK() && f.env != nil; {
		var otherwise env
		body := clause.Field(syntax.FieldBody)
		if clause.Kind() != syntax.Else {
			f.env, otherwise = f.branch(clause.First())
			body = clause.Field(syntax.FieldConsequence)
		}
		f.block(body)
		done, f.env = joinEnvs(f.env, done), otherwise
		if clause == n {
			clause = body
		}
		clause = clause.Next()
	}
	f.env = joinEnvs(done, f.env)
}

// A loop is passed over again for as long as taint spreads. These bound the passes, after the second, that only refine its values.
const (
	maxRounds   = 4
	maxRefining = 2000 // steps
)

func (f *frame) loopStatement(n syntax.Node) {
	outer, inner := f.loop, &loop{}
	element := unknown
	if n.Kind() == syntax.For {
		element = f.eval(n.Field(syntax.FieldRight)).element()
	}
	f.loop = inner
	keysListed, start := element.Tainted(), f.steps
	for round, again := 0, f.env != nil; again; round++ {
		head := f.fork()
		if n.Kind() == syntax.While {
			f.env, _ = f.branch(n.First())
		} else {
			f.assign(n.First(), piece{value: element})
		}
		f.block(n.Field(syntax.FieldBody))
		keysListed = keysListed && f.env != nil && f.vouchedForKey(n.First(), f.env, inner.continued)
		f.env = joinEnvs(joinEnvs(joinEnvs(nil, head), f.env), inner.continued)
		mayRefine := round == 0 || round < maxRounds && f.steps-start < maxRefining
		again = mayRefine && changed(head, f.env, grown) || changed(head, f.env, newlyTainted)
	}
	if n.Kind() == syntax.While && f.env != nil {
		_, f.env = f.branch(n.First())
	}
	if keysListed {
		f.learnKeysListed(n.Field(syntax.FieldRight))
	}
	f.loop = outer
	f.block(n.Field(syntax.FieldAlternative).Field(syntax.FieldBody))
	f.env = joinEnvs(f.env, inner.broken)
}

func changed(before, after env, differ func(before, after *Value) bool) bool {
	for i, v := range after {
		if i >= len(before) && differ(nil, v) || i < len(before) && differ(before[i], v) {
			return true
		}
	}
	return false
}

// newlyTainted reports whether a value, or a field that it had before, holds a kind of data that it did not.
func newlyTainted(before, after *Value) bool {
	if before, after = some(before), some(after); before == after {
		return false
	}
	return after.kinds&^before.kinds != 0 || slices.ContainsFunc(before.fields, func(old field) bool {
		now, kept := after.field(old.key)
		return kept && newlyTainted(old.value, now.value)
	})
}

func (f *frame) jump(kind syntax.Kind) {
	switch {
	case f.loop == nil:
	case kind == syntax.Break:
		f.loop.broken = joinEnvs(f.loop.broken, f.env)
	default:
		f.loop.continued = joinEnvs(f.loop.continued, f.env)
	}
	f.env = nil
}

func (f *frame) withStatement(n syntax.Node) {
	var suppressed env
	for item := range n.First().Each() {
		manager, target := item.First().Unparen(), syntax.Node{}
		if manager.Kind() == syntax.AsPattern {
			manager, target = manager.First(), manager.Field(syntax.FieldAlias)
		}
		f.assign(target, piece{f.eval(manager).entered(), manager})
		if manager.Name() == "suppress" {
			suppressed = f.fork()
		}
	}
	f.block(n.Field(syntax.FieldBody))
	f.env = joinEnvs(f.env, suppressed)
}

// entered is what a context manager or a dependency gives: for a generator, what it yields.
func (v *Value) entered() *Value {
	if v.form == sequence && !v.closed && v.refs == nil {
		return v.element()
	}
	return v
}
