package flow

import (
	"slices"

	"sentinel/internal/python/syntax"
)

func (f *frame) matchStatement(n syntax.Node) {
	subject := piece{f.eval(n.First()), n.First()}
	var done env
	for clause := n.Field(syntax.FieldBody).First(); clause.OK() && f.env != nil; clause = clause.Next() {
		otherwise := f.fork()
		if f.enterCase(clause, subject) && !clause.Field(syntax.FieldGuard).OK() {
			otherwise = nil
		}
		if guard := clause.Field(syntax.FieldGuard); guard.OK() && f.env != nil {
			f.env, _ = f.branch(guard.First())
		}
		f.block(clause.Field(syntax.FieldConsequence))
		done, f.env = joinEnvs(done, f.env), otherwise
	}
	f.env = joinEnvs(done, f.env)
}

// enterCase binds a case's names, and reports whether its pattern is sure to match.
func (f *frame) enterCase(clause syntax.Node, subject piece) (sure bool) {
	pattern, captures := clause.First(), clause.Captures()
	alone := pattern.Next().Kind() != syntax.CasePattern
	if alone && (pattern.Text() == "_" || len(captures) == 1 && captures[0].Span() == pattern.Span()) {
		f.set(pattern.Text(), subject.value)
		return true
	}
	literals := f.literalsOf(pattern)
	if !alone || literals == nil {
		for _, name := range captures {
			f.assign(name, piece{value: subject.value.derived()})
		}
		return false
	}
	if subject.value.constant == nil {
		f.replace(subject.node, joinAll(literals...))
		return false
	}
	sure = slices.ContainsFunc(literals, func(v *Value) bool { return v.constant == subject.value.constant })
	if !sure {
		f.env = nil
	}
	return sure
}

// literalsOf lists the constants that a pattern accepts, if it accepts nothing else.
func (f *frame) literalsOf(pattern syntax.Node) []*Value {
	if pattern.First().Kind() == syntax.UnionPattern {
		pattern = pattern.First()
	}
	var literals []*Value
	for choice := range pattern.Each() {
		negative := choice.Kind() == syntax.Integer && choice.Tree().Source()[choice.Span().Start-1] == '-'
		if !choice.Is(syntax.String, syntax.Integer, syntax.True, syntax.False, syntax.None) || negative {
			return nil
		}
		literals = append(literals, f.eval(choice))
	}
	return literals
}
