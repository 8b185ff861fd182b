package codemod

import (
	"slices"
	"strings"

	"sentinel/internal/python/index"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/syntax"
)

// body returns the function, class or module whose statements hold a node.
func body(n syntax.Node) syntax.Node {
	return n.Enclosing(syntax.Function, syntax.Lambda, syntax.Class, syntax.Module)
}

// dominates reports whether a statement has always run when a later node is reached.
func dominates(statement, later syntax.Node) bool {
	block := statement.Parent()
	for block.Parent().Kind() == syntax.With && !block.Contains(later) {
		block = block.Parent().Parent()
	}
	return block.Contains(later) && statement.Span().Start <= later.Span().Start
}

// exclusive reports whether no run goes from a statement on to a later node,
// other than round a loop: they are in two branches, or the first one's block leaves.
func exclusive(statement, later syntax.Node) bool {
	for block := statement.Parent(); block.OK() && !block.Contains(later); block = block.Parent() {
		if block.Kind() != syntax.Block {
			continue
		}
		statements, owner := block.Children(), block.Parent()
		if owner.Kind() == syntax.Elif {
			owner = owner.Parent()
		}
		leaves := statements[len(statements)-1].Is(syntax.Return, syntax.Raise) && !block.Enclosing(syntax.Try).Contains(later)
		if leaves || owner.Kind() == syntax.If && owner.Contains(later) {
			return true
		}
	}
	return false
}

// sharedLoop returns the innermost loop around a node that also holds another.
func sharedLoop(n, other syntax.Node) syntax.Node {
	loop := n.Enclosing(syntax.For, syntax.While)
	for loop.OK() && !loop.Contains(other) {
		loop = loop.Enclosing(syntax.For, syntax.While)
	}
	return loop
}

// reaching lists, in source order, the bindings that can have given an identifier
// its value. It is empty when that cannot be told.
func (w *workspace) reaching(use syntax.Node) []index.Binding {
	if use.Kind() != syntax.Identifier {
		return nil
	}
	scope := w.fileOf(use).ScopeOf(use)
	all := scope.Bindings(use.Text())
	if len(all) == 0 || scope.Owner(use.Text()).Node != body(use) {
		if len(all) != 1 {
			return nil
		}
		return all
	}
	var found, later []index.Binding
	for _, b := range slices.Backward(all) {
		if b.Kind != index.Parameter && body(b.Name.Statement()) != body(use) {
			return nil
		}
		if max(b.Name.Span().End, b.Value.Span().End) > use.Span().Start {
			later = append(later, b)
		} else if s := b.Name.Statement(); b.Kind == index.Parameter || !exclusive(s, use) {
			found = slices.Insert(found, 0, b)
			if b.Kind != index.Augmented && dominates(s, use) {
				break
			}
		}
	}
	for _, b := range later {
		if loop := sharedLoop(b.Name, use); loop.OK() && len(found) > 0 && !loop.Contains(found[0].Name) && !b.Value.Contains(use) {
			return nil
		}
	}
	return found
}

// classConstant returns the binding in a class's body that self.NAME reads, if the
// repository names that attribute nowhere else.
func (w *workspace) classConstant(n syntax.Node) index.Binding {
	class := n.Enclosing(syntax.Class)
	if n.Kind() != syntax.Attribute || !class.OK() || !naming.Among(n.First().Text(), "self cls "+class.Name()) {
		return index.Binding{}
	}
	bindings, mentions := w.fileOf(n).Inside(class).Own(n.Name()), 0
	if len(bindings) != 1 {
		return index.Binding{}
	}
	for _, content := range w.texts(".py") {
		mentions += strings.Count(content, n.Name())
	}
	if mentions != 2 {
		return index.Binding{}
	}
	return bindings[0]
}

// value looks through variables that have one assignment.
func (w *workspace) value(n syntax.Node) syntax.Node {
	for range maxDepth {
		bindings := w.reaching(n.Unparen())
		if len(bindings) != 1 || bindings[0].Kind != index.Assigned {
			break
		}
		n = bindings[0].Value
	}
	return n.Unparen()
}

// readers lists the identifiers that may read what a binding assigns.
func (w *workspace) readers(name syntax.Node) []syntax.Node {
	return slices.DeleteFunc(w.fileOf(name).ScopeOf(name).Uses(name.Text()), func(use syntax.Node) bool {
		if use.Role() == syntax.FieldLeft && use.Parent().Kind() == syntax.AugmentedAssignment {
			return true
		}
		bindings := w.reaching(use)
		return len(bindings) > 0 && !slices.ContainsFunc(bindings, func(b index.Binding) bool { return b.Name == name })
	})
}

// takers lists the uses of the variable that a value is assigned to, or else the value itself.
func (w *workspace) takers(value syntax.Node) []syntax.Node {
	if variable := target(value); variable.OK() {
		return w.readers(variable)
	}
	return []syntax.Node{value}
}

// outermost includes the brackets that only group an expression.
func outermost(n syntax.Node) syntax.Node {
	for n.Parent().Kind() == syntax.Parenthesized {
		n = n.Parent()
	}
	return n
}

// target returns the variable that a value is assigned to, if it is a whole right side.
func target(value syntax.Node) syntax.Node {
	value = outermost(value)
	assignment := value.Parent()
	if value.Role() == syntax.FieldRight && assignment.Is(syntax.Assignment, syntax.AugmentedAssignment) && assignment.First().Kind() == syntax.Identifier {
		return assignment.First()
	}
	return syntax.Node{}
}

// unconditional reports whether a node is evaluated exactly once each time its statement starts.
func unconditional(n syntax.Node) bool {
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

// movable reports whether an expression has the same value, and no other effect, when evaluated at a later node.
func (w *workspace) movable(n, to syntax.Node) bool {
	if n.Statement() == to.Statement() {
		return true
	}
	return isPure(n) && w.isSameAt(n, to)
}

// isSameAt reports whether an expression has always run before a later node, and its variables have not changed since.
func (w *workspace) isSameAt(n, later syntax.Node) bool {
	for id := range n.Find(syntax.Identifier) {
		if w.fileOf(n).IsUse(id) && w.changedBetween(id, later) {
			return false
		}
	}
	return body(n) == body(later) && dominates(n.Statement(), later)
}

// atHand reports whether an expression always runs before a later node, and can be evaluated there instead.
func (w *workspace) atHand(n, later syntax.Node) bool {
	return (later.Contains(n) || unconditional(n)) && w.movable(n, later)
}

// isPure reports whether evaluating an expression only reads.
func isPure(n syntax.Node) bool {
	for part := range n.Find(syntax.Await, syntax.Yield, syntax.Walrus, syntax.Call) {
		if !naming.Among(part.Name(), "get str int float len "+textMethods) {
			return false
		}
	}
	return true
}

// changedBetween reports whether a variable, or something in it, is assigned between a use and a later node.
func (w *workspace) changedBetween(use, to syntax.Node) bool {
	between := span(use.Statement().Span().Start, to.Span().Start)
	if loop := to.Enclosing(syntax.For, syntax.While); loop.OK() && !loop.Contains(use) {
		between.End = loop.Span().End
	}
	for assignment := range body(use).Find(syntax.Assignment, syntax.AugmentedAssignment) {
		if left := assignment.First(); overlap(left.Span(), between) && first(left.Find(syntax.Identifier)).Text() == use.Text() {
			return true
		}
	}
	return slices.ContainsFunc(w.fileOf(use).Bindings(use), func(b index.Binding) bool { return overlap(b.Name.Span(), between) })
}

// parameter returns the function and the parameter that alone gives an identifier its value.
func (w *workspace) parameter(use syntax.Node) (*index.Symbol, syntax.Parameter) {
	if bindings := w.reaching(use); len(bindings) == 1 && bindings[0].Kind == index.Parameter {
		if function := w.fileOf(use).ScopeOf(bindings[0].Name).Symbol; function != nil {
			for _, p := range function.Node.Parameters() {
				if p.Name == bindings[0].Name && p.Stars == 0 {
					return function, p
				}
			}
		}
	}
	return nil, syntax.Parameter{}
}

// position gives the place among a call's arguments that a parameter has, or -1 if it takes only a keyword.
func position(function *index.Symbol, p syntax.Parameter) int {
	parameters := function.Node.Parameters()
	i := slices.Index(parameters, p)
	if p.KeywordOnly {
		return -1
	}
	if function.IsMethod() && naming.Among(parameters[0].Name.Text(), "self cls") {
		i--
	}
	return i
}

// calls lists the calls that are known to reach a function from the files of the finding's path.
func (x *fix) calls(function *index.Symbol) []syntax.Node {
	var calls []syntax.Node
	for _, r := range x.Index.Callers(function) {
		if r.To != nil && x.mayEdit(r.Module.Path) {
			x.open(r.Module)
			calls = append(calls, r.Node.Parent())
		}
	}
	return calls
}

// mayEdit reports whether a file is one of the finding's.
func (x *fix) mayEdit(path string) bool {
	for _, hop := range x.finding.Path {
		if hop.File == path {
			return true
		}
	}
	return path == x.finding.File
}
