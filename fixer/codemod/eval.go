package codemod

import (
	"sentinel/internal/python/naming"
	"sentinel/internal/python/syntax"
)

const (
	computingWords = "calc calculate calculator calculation compute expr expression formula equation math arithmetic code cmd command " +
		"script rule condition predicate evaluate lambda func function operation operator statement repl"
	dataWords = "data list dict json config settings options params payload ids items values numbers literal tags filters " +
		"prefs preferences coords coordinates tuple array record parse load decode deserialize"
)

// evaluateLiterals replaces eval by ast.literal_eval. That takes only literals,
// so it is safe only where the code shows that the text is data: by its names, or
// by using the result as a collection. A calculator would stop working.
func evaluateLiterals(x *fix) error {
	call := x.site
	if x.callee(call) != "builtins.eval" {
		return decline("this runs statements or another language, for which there is no safe stand-in")
	}
	if len(call.Arguments()) != 1 {
		return decline("the expression is given names to use, which literal_eval would refuse")
	}
	source := x.value(call.Argument(0, ""))
	named := call.Argument(0, "").Text() + " " + naming.Label(source) + " " + target(call).Text() + " " + x.finding.Symbol
	t := x.readText(source, func(string, string) bool { return true })
	if !t.isBare() || naming.SpeaksOf(named+" "+routesOf(call), computingWords) {
		return decline("this seems meant to compute, which literal_eval cannot: parse the expression with ast and allow only the operators needed")
	}
	if !naming.SpeaksOf(named, dataWords) && !x.usedAsCollection(call) {
		return decline("nothing shows that the text is only ever a literal")
	}
	x.replace(call.First(), x.use(call, "ast", "literal_eval"))
	x.describe("Parse literals without eval", "ast.literal_eval reads numbers, strings, lists, tuples, sets and dictionaries as eval did, "+
		"and raises ValueError for anything that would run code, arithmetic included.")
	return nil
}

// routesOf gives the decorators of the function around a node.
func routesOf(n syntax.Node) string {
	text := ""
	for _, decorator := range body(n).Decorators() {
		text += " " + decorator.Text()
	}
	return text
}

func (x *fix) usedAsCollection(value syntax.Node) bool {
	for _, use := range x.takers(value) {
		parent := use.Parent()
		if parent.Is(syntax.For, syntax.ForIn, syntax.ListSplat, syntax.DictSplat) || parent.Kind() == syntax.Subscript && parent.First() == use ||
			parent.Kind() == syntax.Assignment && parent.First().Is(syntax.PatternList, syntax.TuplePattern) ||
			parent.Is(syntax.Attribute, syntax.ArgumentList) && naming.Among(parent.Parent().Name(), "get items keys values sum len sorted min max list dict set tuple update") {
			return true
		}
	}
	return false
}
