package sql

import (
	"maps"
	"slices"

	"sentinel/fixer/codemod/fix"
	"sentinel/internal/python/rewrite"
	"sentinel/internal/python/semantic"
	"sentinel/internal/python/syntax"
)

// sharing lists, in source order, the function's calls of the same kind that are
// built from one piece of text with this query, as a count and a page often are.
func (q *query) sharing() []syntax.Node {
	if q.call != q.x.Site {
		return nil
	}
	calls, seen := []syntax.Node{q.call}, map[syntax.Node]bool{}
	var follow func(variable syntax.Node)
	follow = func(variable syntax.Node) {
		if !variable.OK() || seen[variable] {
			return
		}
		seen[variable] = true
		for _, use := range q.x.Readers(variable) {
			whole := rewrite.EnclosingText(use)
			call := whole.Parent().Parent()
			if follow(semantic.Target(whole)); call.Argument(0, "") == whole && call.Name() == q.call.Name() && semantic.Body(call) == semantic.Body(q.call) {
				calls = append(calls, call)
			}
		}
	}
	for _, i := range q.x.Untrusted(q.Text, 0, len(q.Cells)) {
		follow(q.Cells[i].Root.Variable)
	}
	slices.SortFunc(calls, func(a, b syntax.Node) int { return a.Span().Start - b.Span().Start })
	return slices.Compact(calls)
}

// bindShared fixes calls that share text, all or none. Each of their findings
// must give the same edits, so nothing here rests on what one of them calls untrusted.
func bindShared(x *fix.Context, calls []syntax.Node) error {
	x.Tainted = nil
	var queries []*query
	read := map[syntax.Node]bool{}
	for _, call := range calls {
		q, sql, err := queryAt(x, call, call.Argument(0, ""), 0)
		if err == nil {
			err = q.layOut(sql)
		}
		if err != nil {
			return err
		}
		queries = append(queries, q)
		maps.Copy(read, q.Read)
	}
	for _, q := range queries {
		q.Read = read
		if err := q.bind(); err != nil {
			return err
		}
		if !q.passCollected(queries[0]) {
			if err := q.passParameters(); err != nil {
				return err
			}
		}
	}
	return nil
}

// passCollected hands a query the values that an earlier one has collected, followed
// by its own, and reports whether that fits.
func (q *query) passCollected(earlier *query) bool {
	shared := len(earlier.bindings)
	if earlier.collected == "" || q.parameters().OK() || q.names != nil || len(q.bindings) < shared ||
		!semantic.Dominates(earlier.call.Statement(), q.call) || !q.x.Supports(q.x.FileOf(q.call), 5) {
		return false
	}
	items := []string{"*" + earlier.collected}
	for i, b := range q.bindings {
		switch {
		case i < shared && b.node == earlier.bindings[i].node:
		case i >= shared && !q.isRepeated(b.node) && q.x.AtHand(b.node, q.call) && !q.isOverridden(b):
			items = append(items, b.value)
		default:
			return false
		}
	}
	if len(items) == 1 {
		q.passNew(earlier.collected)
	} else {
		q.passNew(rewrite.Tuple(items))
	}
	return true
}
