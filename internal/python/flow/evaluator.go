package flow

import (
	"slices"
	"strings"

	"sentinel/internal/python/index"
	"sentinel/internal/python/syntax"
	"sentinel/internal/repo"
)

// Evaluator gives the values of expressions outside the order of any statements.
type Evaluator struct {
	run    *run
	module *index.Module
}

// Evaluator makes an evaluator for a module. It is not safe for concurrent use.
func (e *Engine) Evaluator(m *index.Module) *Evaluator { return &Evaluator{e.newRun(maxDepth), m} }

// Value evaluates an expression. A local variable has a value if it is assigned once.
func (e *Evaluator) Value(n syntax.Node) *Value {
	e.run.steps = 0
	return e.value(n, maxHops)
}

func (e *Evaluator) value(n syntax.Node, fuel int) *Value {
	f := e.run.newFrame(e.module, e.module.ScopeOf(n))
	for id := range n.Find(syntax.Identifier) {
		e.run.steps++
		bindings := f.scope.Bindings(id.Text())
		if fuel > 0 && e.run.steps < maxSteps && len(bindings) == 1 && bindings[0].Kind == index.Assigned &&
			f.get(id.Text()) == nil && e.module.IsUse(id) {
			f.set(id.Text(), e.value(bindings[0].Value, fuel/2))
		}
	}
	return f.eval(n)
}

// Rests gives what the values so far depend on.
func (e *Evaluator) Rests() Rests { return e.run.rests }

// Mentioned reports whether any module but a test has a text in its source.
func (e *Evaluator) Mentioned(text string) bool {
	e.run.rests.Add(Rest{AnyModule, Everything})
	return remember(&e.run.mentions, text, func() bool {
		return slices.ContainsFunc(e.run.index.Modules(), func(m *index.Module) bool {
			return !repo.IsTest(m.Path) && strings.Contains(m.Root().Text(), text)
		})
	})
}
