package codemod

import (
	"sentinel/fixer/codemod/fix"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/syntax"
)

// evalFix replaces eval by ast.literal_eval. That takes only literals,
// so it is right only where the code shows that the text is data, by using the
// result as a collection. A calculator would stop working.
func evalFix() fix.Codemod { return fix.Codemod{Rule: "code-injection", Run: evaluateLiterals} }

func evaluateLiterals(x *fix.Context) error {
	call := x.Site
	if x.Callee(call) != "builtins.eval" {
		return fix.Decline("this runs statements or another language, for which there is no safe stand-in")
	}
	if len(call.Arguments()) != 1 {
		return fix.Decline("the expression is given names to use, which literal_eval would refuse")
	}
	if !x.ReadText(call.Argument(0, ""), func(string, string) bool { return true }).IsBare() || !usedAsCollection(x, call) {
		return fix.Decline("nothing shows that the text is only ever a literal. To compute, parse it with ast and allow only the operators needed")
	}
	x.Replace(call.First(), x.Use(call, "ast", "literal_eval"))
	x.Describe("Parse literals without eval", "ast.literal_eval reads numbers, strings, lists, tuples, sets and dictionaries as eval did, "+
		"and raises ValueError for anything that would run code, arithmetic included.")
	return nil
}

func usedAsCollection(x *fix.Context, value syntax.Node) bool {
	for _, use := range x.Takers(value) {
		parent := use.Parent()
		if parent.Is(syntax.For, syntax.ForIn, syntax.ListSplat, syntax.DictSplat) || parent.Kind() == syntax.Subscript && parent.First() == use ||
			parent.Kind() == syntax.Assignment && parent.First().Is(syntax.PatternList, syntax.TuplePattern) ||
			parent.Is(syntax.Attribute, syntax.ArgumentList) && naming.Among(parent.Parent().Name(), "get items keys values sum len sorted min max list dict set tuple update") {
			return true
		}
	}
	return false
}
