package semantic

import (
	"iter"
	"slices"

	"sentinel/internal/python/index"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/syntax"
)

// These follow chains of definitions and uses within one module, for rules that ask what a value
// is or what it is for. They know no sources, sanitisers or guards: that is the flow engine's work.

// maxChain bounds the expressions that one question visits.
const maxChain = 200

// Converts reports whether a call gives its first argument back in another form.
func Converts(call syntax.Node) bool {
	return call.Kind() == syntax.Call &&
		naming.Among(call.Name(), "str repr bytes int escape unquote loads dumps b64encode b64decode urlsafe_b64encode urlsafe_b64decode")
}

// Assembles reports whether a call puts its arguments into a text or a mapping.
func Assembles(call syntax.Node) bool {
	return call.Kind() == syntax.Call && naming.Among(call.Name(), "format join text dict dumps")
}

// Lineage yields an expression and the earlier forms of its value: through variables, conversions and methods that tidy text.
func Lineage(m *index.Module, n syntax.Node) iter.Seq[syntax.Node] {
	return func(yield func(syntax.Node) bool) {
		for step := 0; step < maxLinks && n.OK() && yield(n.Unparen()); step++ {
			n = earlier(m, n.Unparen())
		}
	}
}

func earlier(m *index.Module, n syntax.Node) syntax.Node {
	switch {
	case n.Is(syntax.Await, syntax.Boolean):
		return n.First()
	case Converts(n):
		return n.Argument(0, "")
	case n.Kind() == syntax.Call && naming.IsTextMethod(n) && len(n.Arguments()) <= 1:
		return n.First().First()
	}
	if b := Latest(m, n); b.Kind == index.Assigned {
		return b.Value
	}
	return syntax.Node{}
}

// Ingredients yields the values that a text or a collection is put together from, nearest first, also through variables.
func Ingredients(m *index.Module, whole syntax.Node) iter.Seq[syntax.Node] {
	return func(yield func(syntax.Node) bool) {
		queue := []syntax.Node{whole}
		for i := 0; i < min(len(queue), maxChain); i++ {
			switch n := queue[i]; n.Kind() {
			case syntax.Absent:
			case syntax.Pair, syntax.KeywordArgument:
				queue = append(queue, n.First().Next())
			case syntax.ArgumentList, syntax.String, syntax.ConcatenatedString, syntax.Interpolation, syntax.Binary,
				syntax.Tuple, syntax.List, syntax.Dict, syntax.Parenthesized:
				queue = append(queue, n.Children()...)
			default:
				if !yield(n) {
					return
				} else if Assembles(n) {
					queue = append(queue, n.Field(syntax.FieldArguments))
				} else if origin := Origin(m, n); origin != n {
					queue = append(queue, origin)
				}
			}
		}
	}
}

// Onward visits, nearest first, each node that takes in a value or something that holds it. The value goes
// no further where visit returns false. It passes to the readers of a variable, and the uses of a function that returns it.
func Onward(m *index.Module, value syntax.Node, visit func(taker syntax.Node) bool) {
	const maxUses = 48
	queue := []syntax.Node{value}
	for i := 0; i < len(queue); i++ {
		for _, use := range carriers(m, queue[i], visit) {
			if len(queue) < maxUses && !slices.Contains(queue, use) {
				queue = append(queue, use)
			}
		}
	}
}

// carriers is Onward within one statement. It returns the identifiers that carry the value further.
func carriers(m *index.Module, n syntax.Node, visit func(syntax.Node) bool) []syntax.Node {
	uses := func(name syntax.Node) []syntax.Node {
		if name.Kind() == syntax.Subscript {
			name = name.First()
		}
		if name.Kind() != syntax.Identifier {
			return nil
		}
		return m.ScopeOf(name).Uses(name.Text())
	}
	for ; ; n = n.Parent() {
		switch parent := n.Parent(); {
		case parent.Is(syntax.Absent, syntax.Block, syntax.Module), parent.Kind() == syntax.Conditional && n == parent.First().Next(), !visit(parent):
			return nil
		case parent.Is(syntax.Return, syntax.Yield):
			return uses(parent.Enclosing(syntax.Function).Field(syntax.FieldName))
		case parent.Is(syntax.Assignment, syntax.AugmentedAssignment, syntax.Walrus):
			return slices.DeleteFunc(uses(parent.First()), func(use syntax.Node) bool {
				return Body(use) == Body(parent) && use.Span().Start < parent.Span().End && !SharedLoop(parent, use).OK()
			})
		case parent.Kind() == syntax.ArgumentList && naming.Among(parent.Parent().Name(), "append extend"):
			return uses(parent.Parent().First().First())
		}
	}
}
