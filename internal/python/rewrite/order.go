package rewrite

import (
	"slices"

	"sentinel/internal/python/index"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/semantic"
	"sentinel/internal/python/syntax"
)

// Unconditional reports whether a node is evaluated exactly once each time its statement starts.
func Unconditional(n syntax.Node) bool {
	start := n
	for statement := n.Statement(); n != statement; n = n.Parent() {
		switch parent := n.Parent(); parent.Kind() {
		case syntax.Boolean, syntax.WithClause:
			if parent.First() != n {
				return false
			}
		case syntax.Conditional, syntax.Lambda, syntax.Elif, syntax.Except, syntax.While, syntax.Function, syntax.Case:
			return false
		case syntax.ListComprehension, syntax.SetComprehension, syntax.DictComprehension, syntax.Generator:
			if !parent.Child(syntax.ForIn).Field(syntax.FieldRight).Contains(start) {
				return false
			}
		}
	}
	return true
}

// Movable reports whether an expression has the same value, and no other effect, when evaluated at a later node.
func (w *Workspace) Movable(n, to syntax.Node) bool {
	if n.Statement() == to.Statement() {
		return true
	}
	return IsPure(n) && w.IsSameAt(n, to)
}

// IsSameAt reports whether an expression has always run before a later node, and its variables have not changed since.
func (w *Workspace) IsSameAt(n, later syntax.Node) bool {
	for id := range n.Find(syntax.Identifier) {
		if w.FileOf(n).IsUse(id) && w.changedBetween(id, later) {
			return false
		}
	}
	return semantic.Body(n) == semantic.Body(later) && semantic.Dominates(n.Statement(), later)
}

// AtHand reports whether an expression always runs before a later node, and can be evaluated there instead.
func (w *Workspace) AtHand(n, later syntax.Node) bool {
	return (later.Contains(n) || Unconditional(n)) && w.Movable(n, later)
}

// IsPure reports whether evaluating an expression only reads.
func IsPure(n syntax.Node) bool {
	for part := range n.Find(syntax.Await, syntax.Yield, syntax.Walrus, syntax.Call) {
		if !naming.Among(part.Name(), "get str int float len "+TextMethods) {
			return false
		}
	}
	return true
}

// changedBetween reports whether a variable, or something in it, is assigned between a use and a later node.
func (w *Workspace) changedBetween(use, to syntax.Node) bool {
	between := Span(use.Statement().Span().Start, to.Span().Start)
	if loop := to.Enclosing(syntax.For, syntax.While); loop.OK() && !loop.Contains(use) {
		between.End = loop.Span().End
	}
	for _, other := range w.FileOf(use).ScopeOf(use).Uses(use.Text()) {
		if Overlap(other.Span(), between) && isChanged(other) {
			return true
		}
	}
	return slices.ContainsFunc(w.FileOf(use).Bindings(use), func(b index.Binding) bool { return Overlap(b.Name.Span(), between) })
}

// isChanged reports whether a use of a variable assigns to a part of it, or calls a method that changes a list or a dictionary.
func isChanged(use syntax.Node) bool {
	for use.Parent().Is(syntax.Attribute, syntax.Subscript) && use.Parent().First() == use {
		use = use.Parent()
	}
	return use.Role() == syntax.FieldLeft && use.Parent().Is(syntax.Assignment, syntax.AugmentedAssignment) ||
		use.Role() == syntax.FieldFunction && naming.Among(use.Name(), "append extend insert pop remove clear update sort reverse")
}

// Mentions reports whether code names a variable.
func Mentions(n syntax.Node, name string) bool {
	for id := range n.Find(syntax.Identifier) {
		if id.Text() == name && id.Role() != syntax.FieldAttribute {
			return true
		}
	}
	return false
}
