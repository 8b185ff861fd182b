package sql

import (
	"slices"
	"strings"

	"sentinel/fixer/codemod/fix"
	"sentinel/internal/python/rewrite"
	"sentinel/internal/python/semantic"
	"sentinel/internal/python/syntax"
)

// passParameters hands the bound values to the call: written there if they are the
// same on every path to it, and otherwise collected beside the pieces of the query.
func (q *query) passParameters() error {
	if rewrite.Spreads(q.call) {
		return fix.Decline("the call's other arguments are not written out")
	}
	direct := !strings.ContainsRune(q.Content, rewrite.BranchMark)
	for _, b := range q.bindings {
		inCall := q.call.Contains(b.node) && !q.isRepeated(b.node)
		if !inCall && (semantic.Body(b.node) != semantic.Body(q.call) || !rewrite.Unconditional(b.node)) || q.isOverridden(b) {
			return fix.Decline("the query is put together in a way that its parameters cannot follow")
		}
		direct = direct && (inCall || q.x.Movable(b.node, q.call))
	}
	switch {
	case q.call.Name() == "executemany":
		return q.passWithEachRow(direct)
	case direct:
		return q.passDirectly()
	}
	return q.collect()
}

// isRepeated reports whether a value within the call is used conditionally or in a loop.
func (q *query) isRepeated(n syntax.Node) bool {
	return q.call.Contains(n.Enclosing(syntax.Conditional, syntax.Generator, syntax.ListComprehension))
}

func (q *query) isOverridden(b binding) bool {
	return slices.ContainsFunc(q.Overridden, func(cells []*rewrite.Cell) bool { return slices.Contains(cells, q.Cells[b.at]) })
}

// items writes bindings as the items of a display.
func (q *query) items(bindings []binding) []string {
	var items []string
	for _, b := range bindings {
		switch {
		case q.clause:
			items = append(items, b.name+"="+b.value)
		case q.names != nil:
			items = append(items, q.x.FileOf(q.call).Str(b.name)+": "+b.value)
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
		x.Append(q.call, ".bindparams("+list+")")
	case q.driver == asyncpg:
		arguments := q.call.Arguments()
		x.Change(x.FileOf(q.call), x.FileOf(q.call).Behind(arguments[len(arguments)-q.keywords()-1].Node, items...)...)
	case !existing.OK() && q.names != nil:
		q.passNew("{" + list + "}")
	case !existing.OK() && q.driver == django:
		q.passNew("[" + list + "]")
	case !existing.OK():
		q.passNew(rewrite.Tuple(items))
	case existing.Kind() == syntax.Dict:
		x.Add(existing, items...)
	case q.names != nil:
		x.Replace(existing, "dict("+existing.Text()+", "+strings.Join((&query{x: q.x, clause: true}).items(q.bindings), ", ")+")")
	default:
		return q.interleave(existing)
	}
	return nil
}

// passNew gives a call that had no parameters its first.
func (q *query) passNew(parameters string) {
	arguments, f := q.call.Arguments(), q.x.FileOf(q.call)
	switch positional := len(arguments) - q.keywords(); {
	case positional == q.position && positional > 0:
		q.x.Change(f, f.Behind(arguments[positional-1].Node, parameters)...)
	case q.keyword != "":
		q.x.Pass(q.call, q.keyword+"="+parameters)
	default:
		q.x.Fail(fix.Decline("the query is passed by a keyword that differs between drivers"))
	}
}

const unjoinable = "the new values cannot be joined to the parameters as these are written"

// around writes a tuple of a sequence's items with the new values, which must all come before or after those.
func (q *query) around(sequence string) (string, error) {
	var before, after []string
	for _, b := range q.bindings {
		switch i, _ := slices.BinarySearch(q.old, b.at); {
		case len(q.old) == 0 || 0 < i && i < len(q.old) || !q.x.Supports(q.x.FileOf(q.call), 5):
			return "", fix.Decline(unjoinable)
		case i == 0:
			before = append(before, b.value)
		default:
			after = append(after, b.value)
		}
	}
	return rewrite.Tuple(slices.Concat(before, []string{"*" + sequence}, after)), nil
}

// passWithEachRow adds the values to every row of an executemany.
func (q *query) passWithEachRow(direct bool) error {
	rows, row := q.parameters(), q.x.Variable(q.call, "row", "item")
	joined, err := q.around(row)
	if err != nil || !direct || q.driver == asyncpg || !rows.Is(syntax.Identifier, syntax.Attribute, syntax.Call, syntax.List) ||
		slices.ContainsFunc(q.bindings, func(b binding) bool { return !rewrite.IsPure(b.node) }) {
		return fix.Decline(unjoinable)
	}
	q.x.Replace(rows, "["+joined+" for "+row+" in "+rows.Text()+"]")
	return nil
}

// interleave puts the new values among those that the call already has, in the order of their placeholders.
func (q *query) interleave(existing syntax.Node) error {
	old := existing.Children()
	if !existing.Is(syntax.Tuple, syntax.List) || slices.ContainsFunc(old, rewrite.IsSplat) {
		joined, err := q.around(existing.Text())
		if err != nil || !existing.Is(syntax.Identifier, syntax.Attribute, syntax.Call) {
			return fix.Decline(unjoinable)
		}
		q.x.Replace(existing, joined)
		return nil
	}
	if len(old) != len(q.old) {
		return fix.Decline("the query's placeholders and parameters do not match up")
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
		q.x.Replace(existing, "["+strings.Join(items, ", ")+"]")
	} else {
		q.x.Replace(existing, rewrite.Tuple(items))
	}
	return nil
}
