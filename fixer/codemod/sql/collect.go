package sql

import (
	"slices"
	"strings"

	"sentinel/fixer/codemod/fix"
	"sentinel/internal/python/rewrite"
	"sentinel/internal/python/semantic"
	"sentinel/internal/python/syntax"
)

// step is a statement that adds to the query, with the values that it brings.
type step struct {
	statement syntax.Node
	resets    bool
	bindings  []binding
}

// steps lists the statements that the parameters must follow, in the order of the query's text.
func (q *query) steps() []step {
	var steps []step
	branches := strings.ContainsRune(q.Content, rewrite.BranchMark)
	for i, c := range q.Cells {
		if branches && c.Root != nil && (i == 0 || q.Cells[i-1].Char == rewrite.BranchMark) {
			steps = append(steps, step{statement: c.Root.Node.Statement(), resets: true})
		}
		for _, b := range q.bindings {
			if b.at != i {
				continue
			}
			if len(steps) == 0 || steps[len(steps)-1].statement != b.node.Statement() {
				steps = append(steps, step{statement: b.node.Statement()})
			}
			steps[len(steps)-1].bindings = append(steps[len(steps)-1].bindings, b)
		}
	}
	return steps
}

// collect gathers the values in a variable, statement by statement. That is right
// when the statements run in the order in which their text stands in the query.
func (q *query) collect() error {
	x, steps, existing := q.x, q.steps(), q.parameters()
	for i, s := range steps {
		looped := s.statement.Enclosing(syntax.For, syntax.While)
		if i > 0 && s.statement.Span().Start <= steps[i-1].statement.Span().Start || semantic.Body(s.statement) != semantic.Body(q.call) ||
			semantic.SharedLoop(s.statement, q.call) != semantic.SharedLoop(steps[0].statement, q.call) || q.driver == asyncpg ||
			looped.OK() && !looped.Contains(q.call) && (q.names != nil || i > 0 && looped.Contains(steps[i-1].statement)) ||
			existing.OK() && (s.resets || !q.keepsPace(existing, s)) {
			return fix.Decline("the query is put together in a way that its parameters cannot follow")
		}
	}
	name := existing.Text()
	if !existing.OK() {
		name = x.Variable(q.call, "params", "query_params")
		q.collected = name
		if opening := steps[0].statement; semantic.Dominates(opening, q.call) {
			steps[0].resets = true
		} else if !steps[0].resets {
			for !opening.Parent().Contains(q.call) {
				opening = opening.Parent().Statement()
			}
			x.Before(opening, q.statements(name, step{resets: true})...)
		}
		if q.clause {
			x.Append(q.call, ".bindparams(**"+name+")")
		} else {
			q.passNew(name)
		}
	}
	for _, s := range steps {
		if s.statement.Contains(q.call) {
			x.Before(s.statement, q.statements(name, s)...)
		} else {
			x.After(s.statement, q.statements(name, s)...)
		}
	}
	return nil
}

// keepsPace reports whether, at a step, the query's own list or dictionary has
// been given a value for exactly the placeholders before the step's.
func (q *query) keepsPace(parameters syntax.Node, s step) bool {
	display := q.x.Value(parameters)
	if !semantic.Target(display).OK() || !semantic.Dominates(display.Statement(), s.statement) || !display.Is(syntax.List, syntax.Dict) {
		return false
	}
	given := len(display.Children())
	for _, use := range q.x.Readers(semantic.Target(display)) {
		call := use.Parent().Parent()
		switch {
		case use == parameters || rewrite.IsShown(use) || display.Kind() == syntax.Dict && use.Parent().Kind() == syntax.Subscript:
		case call.Kind() != syntax.Call || call.Name() != "append":
			return false
		case use.Span().Start < s.statement.Span().Start:
			given++
		}
	}
	return display.Kind() == syntax.Dict || !slices.ContainsFunc(s.bindings, func(b binding) bool {
		i, _ := slices.BinarySearch(q.old, b.at)
		return i != given
	})
}

// statements writes what a step does to the variable that holds the parameters.
func (q *query) statements(name string, s step) []string {
	plain := &query{x: q.x, call: q.call, names: q.names}
	list := strings.Join(plain.items(s.bindings), ", ")
	switch {
	case s.resets && q.names != nil:
		return []string{name + " = {" + list + "}"}
	case s.resets:
		return []string{name + " = [" + list + "]"}
	case q.names == nil && len(s.bindings) == 1 && list[0] == '*':
		return []string{name + ".extend(" + list[1:] + ")"}
	case q.names == nil && len(s.bindings) == 1:
		return []string{name + ".append(" + list + ")"}
	case q.names == nil:
		return []string{name + ".extend([" + list + "])"}
	}
	var lines []string
	for _, b := range s.bindings {
		lines = append(lines, name+"["+q.x.FileOf(q.call).Str(b.name)+"] = "+b.value)
	}
	return lines
}
