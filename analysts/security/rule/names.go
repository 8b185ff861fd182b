package rule

import (
	"cmp"
	"slices"

	"sentinel/internal/python/naming"
	"sentinel/internal/python/semantic"
	"sentinel/internal/python/syntax"
)

// Destinations lists the names that a value goes by as the module passes it on, nearest
// first: variables, keys, keywords, what it is compared with, and functions that take or return it.
func (p *Pass) Destinations(value syntax.Node) []string {
	const maxUses = 48
	var names []string
	queue := []syntax.Node{value}
	for i := 0; i < len(queue) && i < maxUses; i++ {
		found, holder := namesAround(queue[i])
		names = append(names, found...)
		if !holder.OK() {
			continue
		}
		for _, use := range p.Module.ScopeOf(holder).Uses(holder.Name()) {
			if len(queue) == maxUses {
				break
			} else if !slices.Contains(queue, use) {
				queue = append(queue, use)
			}
		}
	}
	return names
}

// namesAround is Destinations within one statement. It also returns the variable or function that then holds the value.
func namesAround(n syntax.Node) (names []string, holder syntax.Node) {
	for ; ; n = n.Parent() {
		switch parent := n.Parent(); parent.Kind() {
		case syntax.KeywordArgument, syntax.Pair:
			names = append(names, semantic.SettingAt(parent).Name)
		case syntax.ArgumentList:
			call := parent.Parent()
			if naming.Among(call.Name(), "append extend") {
				return append(names, call.First().First().Name()), VariableIn(call.First().First())
			}
			names = append(names, call.Name())
		case syntax.Comparison:
			return append(names, naming.Label(parent.First()), naming.Label(parent.First().Next().Next())), holder
		case syntax.Assignment, syntax.AugmentedAssignment, syntax.Walrus:
			return append(names, cmp.Or(semantic.SettingAt(parent).Name, naming.Label(parent.First()), parent.First().First().Name())), VariableIn(parent.First())
		case syntax.Return, syntax.Yield:
			function := parent.Enclosing(syntax.Function)
			return append(names, function.Name()), function.Field(syntax.FieldName)
		case syntax.Conditional:
			if n == parent.First().Next() {
				return names, holder
			}
		case syntax.Absent, syntax.Block, syntax.Module:
			return names, holder
		}
	}
}

// VariableIn returns a node if it is a plain variable.
func VariableIn(n syntax.Node) syntax.Node {
	if n.Kind() == syntax.Identifier {
		return n
	}
	return syntax.Node{}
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
