package codemod

import (
	"maps"
	"slices"

	"sentinel/audit"
	"sentinel/internal/python/syntax"
)

// sharing lists, in source order, the function's calls of the same kind that are
// built from one piece of text with this query, as a count and a page often are.
func (q *query) sharing() []syntax.Node {
	if q.call != q.x.site {
		return nil
	}
	var calls []syntax.Node
	for call := range body(q.call).Find(syntax.Call) {
		if call.Name() != q.call.Name() || body(call) != body(q.call) {
			continue
		}
		scratch := *q.x
		other := scratch.readText(call.Argument(0, ""), isSQLFragment)
		if call == q.call || slices.ContainsFunc(q.untrusted(0, len(q.cells)), func(i int) bool { return other.visited(q.cells[i].root.node) }) {
			calls = append(calls, call)
		}
	}
	return calls
}

// bindShared fixes calls that share text, all or none. Each of their findings
// must give the same edits, so nothing here rests on what one of them calls untrusted.
func (x *fix) bindShared(calls []syntax.Node) error {
	x.judgesAlone = true
	var queries []*query
	read := map[syntax.Node]bool{}
	for _, call := range calls {
		q, sql, err := x.queryAt(call, call.Argument(0, ""), 0)
		if err == nil {
			err = q.layOut(x, sql)
		}
		if err != nil {
			return err
		}
		queries = append(queries, q)
		maps.Copy(read, q.read)
	}
	for _, q := range queries {
		q.read = read
		if err := q.bind(); err != nil {
			return err
		}
		if !q.passCollected(queries[0]) {
			if err := q.passParameters(); err != nil {
				return err
			}
		}
	}
	var edits []audit.Edit
	for _, e := range x.Edits {
		if !slices.ContainsFunc(edits, sameAs(e)) {
			edits = append(edits, e)
		}
	}
	x.Edits = edits
	return nil
}

// passCollected hands a query the values that an earlier one has collected, followed
// by its own, and reports whether that fits.
func (q *query) passCollected(earlier *query) bool {
	shared := len(earlier.bindings)
	if earlier.collected == "" || q.parameters().OK() || q.names != nil || len(q.bindings) < shared ||
		!dominates(earlier.call.Statement(), q.call) || !q.x.supports(q.x.fileOf(q.call), 5) {
		return false
	}
	items := []string{"*" + earlier.collected}
	for i, b := range q.bindings {
		switch {
		case i < shared && b.node == earlier.bindings[i].node:
		case i >= shared && !q.isRepeated(b.node) && q.x.atHand(b.node, q.call) && !q.isOverridden(b):
			items = append(items, b.value)
		default:
			return false
		}
	}
	if len(items) == 1 {
		q.passNew(earlier.collected)
	} else {
		q.passNew(tuple(items))
	}
	return true
}
