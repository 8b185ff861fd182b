package codemod

import (
	"slices"
	"strings"

	"sentinel/internal/python/syntax"
)

// passParameters hands the bound values to the call: written there if they are the
// same on every path to it, and otherwise collected beside the pieces of the query.
func (q *query) passParameters() error {
	if spreads(q.call) {
		return decline("the call's other arguments are not written out")
	}
	direct := !strings.ContainsRune(q.content, branchMark)
	for _, b := range q.bindings {
		statement := b.node.Statement()
		inCall := q.call.Contains(b.node) && !q.isRepeated(b.node)
		if !inCall && (body(b.node) != body(q.call) || !unconditional(b.node)) || q.isOverridden(b) {
			return decline("the query is put together in a way that its parameters cannot follow")
		}
		direct = direct && (inCall || dominates(statement, q.call) && q.x.movable(b.node, q.call))
	}
	if direct {
		return q.passDirectly()
	}
	return q.collect()
}

// isRepeated reports whether a value within the call is used conditionally or in a loop.
func (q *query) isRepeated(n syntax.Node) bool {
	return q.call.Contains(n.Enclosing(syntax.Conditional, syntax.Generator, syntax.ListComprehension))
}

func (q *query) isOverridden(b binding) bool {
	return slices.ContainsFunc(q.overridden, func(cells []*cell) bool { return slices.Contains(cells, q.cells[b.at]) })
}

// items writes bindings as the items of a display.
func (q *query) items(bindings []binding) []string {
	var items []string
	for _, b := range bindings {
		switch {
		case q.clause:
			items = append(items, b.name+"="+b.value)
		case q.names != nil:
			items = append(items, q.x.fileOf(q.call).str(b.name)+": "+b.value)
		default:
			items = append(items, b.value)
		}
	}
	return items
}

func (q *query) passDirectly() error {
	x, existing, items := q.x, q.parameters(), q.items(q.bindings)
	list := strings.Join(items, ", ")
	switch {
	case q.clause:
		x.append(q.call, ".bindparams("+list+")")
	case q.driver == asyncpg:
		arguments := q.call.Arguments()
		x.change(x.fileOf(q.call), x.fileOf(q.call).behind(arguments[len(arguments)-q.keywords()-1].Node, items...)...)
	case !existing.OK() && q.names != nil:
		q.passNew("{" + list + "}")
	case !existing.OK() && q.driver == django:
		q.passNew("[" + list + "]")
	case !existing.OK():
		q.passNew(tuple(items))
	case existing.Kind() == syntax.Dict:
		x.add(existing, items...)
	case q.names != nil:
		x.replace(existing, "dict("+existing.Text()+", "+strings.Join((&query{text: q.text, clause: true}).items(q.bindings), ", ")+")")
	default:
		return q.interleave(existing)
	}
	return nil
}

// passNew gives a call that had no parameters its first.
func (q *query) passNew(parameters string) {
	arguments, f := q.call.Arguments(), q.x.fileOf(q.call)
	switch positional := len(arguments) - q.keywords(); {
	case positional == q.position && positional > 0:
		q.x.change(f, f.behind(arguments[positional-1].Node, parameters)...)
	case q.keyword != "":
		q.x.pass(q.call, q.keyword+"="+parameters)
	default:
		q.x.fail(decline("the query is passed by a keyword that differs between drivers"))
	}
}

// interleave puts the new values among those that the call already has, in the order of their placeholders.
func (q *query) interleave(existing syntax.Node) error {
	f := q.x.fileOf(existing)
	old := existing.Children()
	if !existing.Is(syntax.Tuple, syntax.List) || slices.ContainsFunc(old, isSplat) {
		var before, after []string
		for _, b := range q.bindings {
			switch i, _ := slices.BinarySearch(q.old, b.at); {
			case i == 0 && len(q.old) > 0:
				before = append(before, b.value)
			case i == len(q.old) && i > 0:
				after = append(after, b.value)
			default:
				return decline("the new values belong between parameters that are not written out")
			}
		}
		if !q.x.supports(f, 5) || !existing.Is(syntax.Identifier, syntax.Attribute, syntax.Call) {
			return decline("the new values cannot be joined to the parameters as these are written")
		}
		q.x.replace(existing, tuple(slices.Concat(before, []string{"*" + existing.Text()}, after)))
		return nil
	}
	if len(old) != len(q.old) {
		return decline("the query's placeholders and parameters do not match up")
	}
	var items []string
	next := 0
	for _, b := range q.bindings {
		for ; next < len(old) && q.old[next] < b.at; next++ {
			items = append(items, old[next].Text())
		}
		items = append(items, b.value)
	}
	for _, item := range old[next:] {
		items = append(items, item.Text())
	}
	if existing.Kind() == syntax.List {
		q.x.replace(existing, "["+strings.Join(items, ", ")+"]")
	} else {
		q.x.replace(existing, tuple(items))
	}
	return nil
}

// step is a statement that adds to the query, with the values that it brings.
type step struct {
	statement syntax.Node
	resets    bool
	bindings  []binding
}

// steps lists the statements that the parameters must follow, in the order of the query's text.
func (q *query) steps() []step {
	var steps []step
	branches := strings.ContainsRune(q.content, branchMark)
	for i, c := range q.cells {
		if branches && c.root != nil && (i == 0 || q.cells[i-1].char == branchMark) {
			steps = append(steps, step{statement: c.root.node.Statement(), resets: true})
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
		if i > 0 && s.statement.Span().Start <= steps[i-1].statement.Span().Start || body(s.statement) != body(q.call) ||
			sharedLoop(s.statement, q.call) != sharedLoop(steps[0].statement, q.call) || q.driver == asyncpg ||
			looped.OK() && !looped.Contains(q.call) && (q.names != nil || i > 0 && looped.Contains(steps[i-1].statement)) ||
			existing.OK() && (s.resets || !q.keepsPace(existing, s)) {
			return decline("the query is put together in a way that its parameters cannot follow")
		}
	}
	name := existing.Text()
	if !existing.OK() {
		name = x.variable(q.call, "params", "query_params")
		if opening := steps[0].statement; dominates(opening, q.call) {
			steps[0].resets = true
		} else if !steps[0].resets {
			for !opening.Parent().Contains(q.call) {
				opening = opening.Parent().Statement()
			}
			x.before(opening, q.statements(name, step{resets: true})...)
		}
		if q.clause {
			x.append(q.call, ".bindparams(**"+name+")")
		} else {
			q.passNew(name)
		}
	}
	for _, s := range steps {
		if s.statement.Contains(q.call) {
			x.before(s.statement, q.statements(name, s)...)
		} else {
			x.after(s.statement, q.statements(name, s)...)
		}
	}
	return nil
}

// keepsPace reports whether, at a step, the query's own list or dictionary has
// been given a value for exactly the placeholders before the step's.
func (q *query) keepsPace(parameters syntax.Node, s step) bool {
	display := q.x.value(parameters)
	if !target(display).OK() || !dominates(display.Statement(), s.statement) || !display.Is(syntax.List, syntax.Dict) {
		return false
	}
	given := len(display.Children())
	for _, use := range q.x.readers(target(display)) {
		call := use.Parent().Parent()
		switch {
		case use == parameters || isShown(use) || display.Kind() == syntax.Dict && use.Parent().Kind() == syntax.Subscript:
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
	plain := &query{text: q.text, call: q.call, names: q.names}
	list := strings.Join(plain.items(s.bindings), ", ")
	switch {
	case s.resets && q.names != nil:
		return []string{name + " = {" + list + "}"}
	case s.resets:
		return []string{name + " = [" + list + "]"}
	case q.names == nil && len(s.bindings) == 1:
		return []string{name + ".append(" + list + ")"}
	case q.names == nil:
		return []string{name + ".extend([" + list + "])"}
	}
	var lines []string
	for _, b := range s.bindings {
		lines = append(lines, name+"["+q.x.fileOf(q.call).str(b.name)+"] = "+b.value)
	}
	return lines
}
