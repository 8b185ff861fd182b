package sql

import (
	"slices"

	"sentinel/fixer/codemod/fix"
	"sentinel/internal/python/index"
	"sentinel/internal/python/rewrite"
	"sentinel/internal/python/semantic"
	"sentinel/internal/python/syntax"
)

// queryThrough works out how a function of the repository that runs the SQL it is
// given takes parameters. One that takes none is given an optional one.
func queryThrough(x *fix.Context, helper *index.Symbol, call, sql syntax.Node, depth int) (*query, error) {
	f := x.Open(helper.Module)
	parameters := helper.Node.Parameters()
	i := slices.IndexFunc(parameters, func(p syntax.Parameter) bool {
		return p.Stars == 0 && call.Argument(semantic.Position(helper, p), p.Name.Text()) == sql
	})
	var uses []syntax.Node
	if i >= 0 {
		uses = slices.DeleteFunc(x.Readers(parameters[i].Name), rewrite.IsShown)
	}
	if len(uses) == 0 {
		return nil, fix.Decline("%s does not show how it runs the query", helper.Name)
	}
	q := &query{x: x, call: call}
	var without []*query
	for _, use := range uses {
		if function, _ := x.Parameter(use); function != helper || use.Parent().Kind() != syntax.ArgumentList {
			return nil, fix.Decline("%s does more with the query than run it", helper.Name)
		}
		inner, _, err := queryAt(x, use.Parent().Parent(), use, depth+1)
		if err != nil {
			return nil, err
		}
		q.driver = inner.driver
		passed := inner.parameters()
		if passed.Kind() == syntax.Boolean {
			passed = passed.First() // as in `params or ()`
		}
		if _, p := x.Parameter(passed); p.Name.OK() && !inner.clause {
			q.position, q.keyword = semantic.Position(helper, p), p.Name.Text()
		} else if passed.OK() || inner.clause || inner.driver == asyncpg || rewrite.Spreads(inner.call) {
			return nil, fix.Decline("%s has no plain way to pass on parameters", helper.Name)
		} else {
			without = append(without, inner)
		}
	}
	if q.keyword != "" {
		return q, nil
	}
	last := parameters[len(parameters)-1]
	if last.Stars > 0 || !x.MayEdit(f.Path) || depth > 0 || rewrite.Mentions(helper.Node, "params") {
		return nil, fix.Decline("%s has no way to pass on parameters", helper.Name)
	}
	// None tells the drivers that format the query with % to leave it as it is.
	none := "()"
	if q.driver.usesPercent() || q.driver == sqlalchemy {
		none = "None"
	}
	x.Add(helper.Node.Field(syntax.FieldParameters), "params="+none)
	for _, inner := range without {
		inner.passNew("params")
	}
	if q.position, q.keyword = semantic.Position(helper, last)+1, "params"; last.KeywordOnly {
		q.position = -1
	}
	return q, nil
}
