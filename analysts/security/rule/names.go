package rule

import (
	"cmp"

	"sentinel/internal/python/naming"
	"sentinel/internal/python/semantic"
	"sentinel/internal/python/syntax"
)

// Destinations lists the names that a value goes by as the module passes it on, nearest
// first: variables, keys, keywords, what it is compared with, and functions that take or return it.
func (p *Pass) Destinations(value syntax.Node) []string {
	var names []string
	semantic.Onward(p.Module, value, func(taker syntax.Node) bool {
		switch taker.Kind() {
		case syntax.KeywordArgument, syntax.Pair:
			names = append(names, semantic.SettingAt(taker).Name)
		case syntax.ArgumentList:
			name := taker.Parent().Name()
			if naming.Among(name, "append extend") {
				name = taker.Parent().First().First().Name()
			}
			names = append(names, name)
		case syntax.Comparison:
			names = append(names, naming.Label(taker.First()), naming.Label(taker.First().Next().Next()))
			return false
		case syntax.Assignment, syntax.AugmentedAssignment, syntax.Walrus:
			names = append(names, cmp.Or(semantic.SettingAt(taker).Name, naming.Label(taker.First())))
		case syntax.Return, syntax.Yield:
			names = append(names, taker.Enclosing(syntax.Function).Name())
		}
		return true
	})
	return names
}

// Calls reports whether some code calls a function or method of a name.
func Calls(code syntax.Node, names string) bool {
	for call := range code.Find(syntax.Call) {
		if naming.Among(call.Name(), names) {
			return true
		}
	}
	return false
}

// NamesIn lists the variables, attributes and keys that an expression reads.
func NamesIn(n syntax.Node) []string {
	var names []string
	for part := range n.Find(syntax.Identifier, syntax.Subscript, syntax.Call) {
		names = append(names, naming.Label(part))
	}
	return names
}
