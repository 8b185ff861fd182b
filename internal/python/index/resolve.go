package index

import (
	"slices"

	"sentinel/internal/python/syntax"
)

// maxAliases bounds a chain of aliases, re-exports or base classes, which may be a cycle.
const maxAliases = 12

// Resolve gives the dotted name of what a name or chain of attributes means,
// through imports and aliases: "subprocess.run", "builtins.eval", or
// "shop.cart.total" for a definition of the module. It is empty for a local value.
func (m *Module) Resolve(n syntax.Node) string { return m.resolve(n, maxAliases) }

func (m *Module) resolve(n syntax.Node, fuel int) string {
	n = n.Unparen()
	if n.Kind() == syntax.Attribute {
		if object := m.resolve(n.First(), fuel); object != "" {
			return object + "." + n.Name()
		}
	}
	if n.Kind() != syntax.Identifier || fuel == 0 {
		return ""
	}
	bindings := m.Bindings(n)
	if len(bindings) == 0 {
		return "builtins." + n.Text()
	}
	switch b := principal(bindings); b.Kind {
	case Imported:
		return b.Import.Target()
	case Defined:
		return m.Name + "." + b.Symbol.Name
	case Assigned:
		return m.resolve(b.Value, fuel-1)
	}
	return ""
}

// principal picks the binding that says what a variable is: its only one, its
// last definition, or its first import, whose fallbacks stand in for it.
func principal(bindings []Binding) Binding {
	last := bindings[len(bindings)-1]
	switch {
	case bindings[0].Kind == Imported && (last.Kind != Defined || last.Name.Enclosing(syntax.Try, syntax.If).OK()):
		return bindings[0]
	case len(bindings) == 1 || last.Kind == Defined:
		return last
	}
	return Binding{Kind: Unpacked}
}

// meaning is a symbol or a package of the repository, or neither.
type meaning struct {
	symbol    *Symbol
	pkg       Package
	isPackage bool
}

// Definition returns the function or class of the repository that an expression
// names, or nil. It follows imports, re-exports, base classes, self, and variables
// that hold one class's instance.
func (x *Index) Definition(m *Module, n syntax.Node) *Symbol {
	return x.meaning(m, n, maxAliases).symbol
}

func (x *Index) meaning(m *Module, n syntax.Node, fuel int) meaning {
	switch n = n.Unparen(); {
	case fuel <= 0:
	case n.Kind() == syntax.Identifier:
		return x.variable(m, m.Bindings(n), n.Text(), fuel)
	case n.Kind() == syntax.Attribute:
		return x.member(x.object(m, n.First(), fuel), n.Name(), fuel)
	}
	return meaning{}
}

// object is meaning, but takes an instance for its class.
func (x *Index) object(m *Module, n syntax.Node, fuel int) meaning {
	if n.Kind() == syntax.Identifier {
		if bindings := m.Bindings(n); len(bindings) == 1 && bindings[0].Kind == Parameter {
			if owner := m.ScopeOf(bindings[0].Name).Symbol; owner != nil && owner.IsMethod() && (n.Text() == "self" || n.Text() == "cls") {
				return meaning{symbol: owner.Parent}
			}
			return x.meaning(m, bindings[0].Name.Parent().Field(syntax.FieldType), fuel-1)
		} else if len(bindings) == 1 && bindings[0].Value.Kind() == syntax.Call {
			n = bindings[0].Value
		}
	}
	if n.Kind() == syntax.Call {
		return x.meaning(m, n.First(), fuel-1)
	}
	return x.meaning(m, n, fuel)
}

func (x *Index) variable(m *Module, bindings []Binding, name string, fuel int) meaning {
	if fuel <= 0 {
		return meaning{}
	}
	if len(bindings) == 0 {
		for _, star := range slices.Backward(m.Stars()) {
			if p, ok := x.Source(star); ok && p.Module != nil {
				if found := x.variable(p.Module, p.Module.Scope().Own(name), name, fuel/2); found != (meaning{}) {
					return found
				}
			}
		}
		return meaning{}
	}
	switch b := principal(bindings); b.Kind {
	case Defined:
		return meaning{symbol: b.Symbol}
	case Assigned:
		return x.meaning(m, b.Value, fuel-1)
	case Imported:
		p, ok := x.Source(b.Import)
		if !ok || b.Import.Name == "" {
			return meaning{pkg: p, isPackage: ok}
		}
		return x.member(meaning{pkg: p, isPackage: true}, b.Import.Name, fuel-1)
	}
	return meaning{}
}

func (x *Index) member(of meaning, name string, fuel int) meaning {
	if of.isPackage {
		if m := of.pkg.Module; m != nil {
			if found := x.variable(m, m.Scope().Own(name), name, fuel-1); found != (meaning{}) {
				return found
			}
		}
		below, ok := x.Below(of.pkg, name)
		return meaning{pkg: below, isPackage: ok}
	}
	if of.symbol == nil || !of.symbol.IsClass() || fuel <= 0 {
		return meaning{}
	}
	m := of.symbol.Module
	if bindings := m.Inside(of.symbol.Node).Own(name); len(bindings) > 0 {
		return x.variable(m, bindings, name, fuel-1)
	}
	for _, base := range of.symbol.Node.Arguments() {
		if found := x.member(x.meaning(m, base.Value, fuel-1), name, fuel-2); found.symbol != nil {
			return found
		}
	}
	return meaning{}
}
