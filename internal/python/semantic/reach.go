package semantic

import (
	"iter"
	"slices"
	"sort"

	"sentinel/internal/python/index"
	"sentinel/internal/python/syntax"
)

// Body returns the function, lambda, class or module whose statements hold a node.
func Body(n syntax.Node) syntax.Node {
	return n.Enclosing(syntax.Function, syntax.Lambda, syntax.Class, syntax.Module)
}

// Dominates reports whether a statement has always run when a later node is reached.
func Dominates(statement, later syntax.Node) bool {
	block := statement.Parent()
	for block.Parent().Kind() == syntax.With && !block.Contains(later) {
		block = block.Parent().Parent()
	}
	return block.Contains(later) && statement.Span().Start <= later.Span().Start
}

// Exclusive reports whether no run goes from a statement on to a later node,
// other than round a loop: they are in two branches, or the first one's block leaves.
func Exclusive(statement, later syntax.Node) bool {
	for block := statement.Parent(); block.OK() && !block.Contains(later); block = block.Parent() {
		if block.Kind() != syntax.Block {
			continue
		}
		owner := block.Parent()
		if owner.Kind() == syntax.Elif {
			owner = owner.Parent()
		}
		leaves := LastChild(block).Is(syntax.Return, syntax.Raise) && !block.Enclosing(syntax.Try).Contains(later)
		if leaves || owner.Kind() == syntax.If && owner.Contains(later) {
			return true
		}
	}
	return false
}

// LastChild returns the statement that ends a block, or the last part of another node.
func LastChild(block syntax.Node) (last syntax.Node) {
	for statement := range block.Each() {
		last = statement
	}
	return last
}

// SharedLoop returns the innermost loop around a node that also holds another.
func SharedLoop(n, other syntax.Node) syntax.Node {
	loop := n.Enclosing(syntax.For, syntax.While)
	for loop.OK() && !loop.Contains(other) {
		loop = loop.Enclosing(syntax.For, syntax.While)
	}
	return loop
}

// maxBindings bounds the bindings of one variable that a search goes through, which keeps a pass over all its uses linear.
const maxBindings = 128

// Reaching lists, in source order, the bindings that can have given an identifier its
// value. It is empty when that cannot be told. In `a, b = x, y` both are Assigned.
func Reaching(m *index.Module, use syntax.Node) []index.Binding {
	if use.Kind() != syntax.Identifier {
		return nil
	}
	owner := m.ScopeOf(use).Owner(use.Text())
	if owner == nil {
		return nil
	}
	all := owner.Own(use.Text())
	if len(all) > maxBindings {
		return nil
	}
	if owner.Node != Body(use) {
		if len(all) != 1 {
			return nil
		}
		return []index.Binding{paired(all[0])}
	}
	if slices.ContainsFunc(all, func(b index.Binding) bool {
		return b.Kind != index.Parameter && Body(b.Name.Statement()) != owner.Node // global or nonlocal
	}) {
		return nil
	}
	found := slices.Collect(backward(all, use))
	slices.Reverse(found)
	if !use.Enclosing(syntax.For, syntax.While).OK() {
		return found
	}
	for _, b := range all[firstAfter(all, use):] {
		if loop := SharedLoop(b.Name, use); loop.OK() && len(found) > 0 && !loop.Contains(found[0].Name) && !paired(b).Value.Contains(use) {
			return nil
		}
	}
	return found
}

// Latest returns the nearest of the bindings that may reach an identifier, or else its
// variable's first. It is a guess where Reaching gives several or none, and zero for other expressions.
func Latest(m *index.Module, use syntax.Node) index.Binding {
	if use.Kind() != syntax.Identifier {
		return index.Binding{}
	}
	all := m.Bindings(use)
	for b := range backward(all, use) {
		return b
	}
	if len(all) == 0 {
		return index.Binding{}
	}
	return paired(all[0])
}

// backward yields the bindings that reach a use from before it, nearest first.
func backward(all []index.Binding, use syntax.Node) iter.Seq[index.Binding] {
	return func(yield func(index.Binding) bool) {
		end := firstAfter(all, use)
		for _, b := range slices.Backward(all[max(end-maxBindings, 0):end]) {
			s := b.Name.Statement()
			if b.Kind != index.Parameter && Exclusive(s, use) {
				continue
			}
			if !yield(paired(b)) || b.Kind != index.Augmented && Dominates(s, use) {
				return
			}
		}
	}
}

// firstAfter gives the place of the first binding that is not yet made at a use.
func firstAfter(all []index.Binding, use syntax.Node) int {
	return sort.Search(len(all), func(i int) bool {
		end := max(all[i].Name.Span().End, all[i].Value.Span().End)
		if assignment := all[i].Name.Parent().Parent(); all[i].Kind == index.Unpacked && assignment.Kind() == syntax.Assignment {
			end = assignment.Span().End
		}
		return end > use.Span().Start
	})
}

// paired gives a target of `a, b = x, y` its value.
func paired(b index.Binding) index.Binding {
	targets := b.Name.Parent()
	if targets.Kind() != syntax.PatternList || targets.Parent().Kind() != syntax.Assignment {
		return b
	}
	values := targets.Parent().Field(syntax.FieldRight).Unparen()
	if values.Is(syntax.ExpressionList, syntax.Tuple) && len(targets.Children()) == len(values.Children()) &&
		!targets.Child(syntax.ListSplatPattern).OK() && !values.Child(syntax.ListSplat).OK() {
		b.Kind, b.Value = index.Assigned, values.Children()[slices.Index(targets.Children(), b.Name)]
	}
	return b
}

// Value looks through variables that one assignment reaches, so the result is what the expression always is.
func Value(m *index.Module, n syntax.Node) syntax.Node {
	for range maxLinks {
		bindings := Reaching(m, n.Unparen())
		if len(bindings) != 1 || bindings[0].Kind != index.Assigned {
			break
		}
		n = bindings[0].Value
	}
	return n.Unparen()
}

// Origin looks through variables to their Latest assignments, so the result is what the expression may be.
func Origin(m *index.Module, n syntax.Node) syntax.Node {
	for range maxLinks {
		b := Latest(m, n.Unparen())
		if b.Kind != index.Assigned || !b.Value.OK() {
			break
		}
		n = b.Value
	}
	return n.Unparen()
}

// Readers lists the identifiers that may read what is bound to a name.
func Readers(m *index.Module, name syntax.Node) []syntax.Node {
	all, body, looped := m.Bindings(name), Body(name), name.Enclosing(syntax.For, syntax.While).OK()
	owner := m.ScopeOf(name).Owner(name.Text())
	local := owner != nil && owner.Node == body
	var next syntax.Node // the statement that assigns the variable anew
	if i := sort.Search(len(all), func(i int) bool { return all[i].Name.Span().Start > name.Span().Start }); i < len(all) && all[i].Kind == index.Assigned &&
		all[i].Name.Parent().Kind() == syntax.Assignment && Body(all[i].Name) == body {
		next = all[i].Name.Statement()
	}
	return slices.DeleteFunc(m.ScopeOf(name).Uses(name.Text()), func(use syntax.Node) bool {
		// These two cases need no search, which keeps a variable that is used over and over cheap.
		earlier, replaced := !looped && use.Span().End < name.Span().Start, next.OK() && use.Span().Start > next.Span().End && Dominates(next, use)
		if (earlier || replaced) && body.Kind() == syntax.Function && Body(use) == body && local {
			return true
		}
		if use.Role() == syntax.FieldLeft && use.Parent().Kind() == syntax.AugmentedAssignment {
			return true
		}
		bindings := Reaching(m, use)
		return len(bindings) > 0 && !slices.ContainsFunc(bindings, func(b index.Binding) bool { return b.Name == name })
	})
}

// IsCalled reports whether a value is called, at once or through the variable that it is assigned to.
func IsCalled(n syntax.Node) bool {
	if n.Parent().Is(syntax.Assignment, syntax.Walrus) {
		for call := range Body(n).Find(syntax.Call) {
			if call.First().Text() == n.Parent().First().Text() {
				return true
			}
		}
	}
	return n.Role() == syntax.FieldFunction
}

// Outermost includes the brackets that only group an expression.
func Outermost(n syntax.Node) syntax.Node {
	for n.Parent().Kind() == syntax.Parenthesized {
		n = n.Parent()
	}
	return n
}

// Target returns the variable that a value is assigned to, if it is a whole right side.
func Target(value syntax.Node) syntax.Node {
	value = Outermost(value)
	assignment := value.Parent()
	if value.Role() == syntax.FieldRight && assignment.Is(syntax.Assignment, syntax.AugmentedAssignment) && assignment.First().Kind() == syntax.Identifier {
		return assignment.First()
	}
	return syntax.Node{}
}

// Takers lists the Readers of a value's Target, or else the value itself.
func Takers(m *index.Module, value syntax.Node) []syntax.Node {
	if variable := Target(value); variable.OK() {
		return Readers(m, variable)
	}
	return []syntax.Node{value}
}

// Parameter returns the function and the parameter that alone gives an identifier its value.
func Parameter(m *index.Module, use syntax.Node) (*index.Symbol, syntax.Parameter) {
	if bindings := Reaching(m, use); len(bindings) == 1 && bindings[0].Kind == index.Parameter {
		if function := m.ScopeOf(bindings[0].Name).Symbol; function != nil {
			for _, p := range function.Node.Parameters() {
				if p.Name == bindings[0].Name && p.Stars == 0 {
					return function, p
				}
			}
		}
	}
	return nil, syntax.Parameter{}
}

// Position gives the place among a call's arguments that a parameter has, or -1 if it takes only a keyword.
func Position(function *index.Symbol, p syntax.Parameter) int {
	if p.KeywordOnly {
		return -1
	}
	parameters := function.Node.Parameters()
	i := slices.Index(parameters, p)
	if first := parameters[0].Name.Text(); function.IsMethod() && (first == "self" || first == "cls") {
		i--
	}
	return i
}
