package index

import (
	"slices"

	"sentinel/internal/python/syntax"
)

// maxAliases bounds a chain of aliases, re-exports or base classes, which may be a cycle.
const maxAliases = 12

// Principal picks the binding that says what a variable is: its only one, its
// last definition, or its first import, whose fallbacks stand in for it. With no
// such binding it returns one that is Unpacked and has no Name.
func Principal(bindings []Binding) Binding {
	if len(bindings) == 0 {
		return Binding{Kind: Unpacked}
	}
	last := bindings[len(bindings)-1]
	switch {
	case bindings[0].Kind == Imported && (last.Kind != Defined || last.Name.Enclosing(syntax.Try, syntax.If).OK()):
		return bindings[0]
	case len(bindings) == 1 || last.Kind == Defined:
		return last
	}
	return Binding{Kind: Unpacked}
}

// Meaning is what a name leads to in the repository. At most one of Symbol, Package and Scope is set.
type Meaning struct {
	Symbol  *Symbol // a function or class
	Package Package // see IsPackage
	// Scope and Name are a variable that holds anything else: data, an object, or a library's name.
	Scope *Scope
	Name  string
}

// IsPackage reports whether the name is a module or package.
func (g Meaning) IsPackage() bool { return g.Package.stem != "" }

// Bindings lists the bindings of the variable, if the meaning is one.
func (g Meaning) Bindings() []Binding {
	if g.Scope == nil {
		return nil
	}
	return g.Scope.Own(g.Name)
}

// Linker follows names from one module into another: through imports, re-exports,
// aliases, base classes, self, and variables that hold one class's instance.
type Linker struct {
	Index *Index
	// Read, if set, is told of each top-level name on which an answer depends, bound or not.
	Read func(m *Module, name string)
}

// Definition returns the function or class of the repository that an expression names, or nil.
func (x *Index) Definition(m *Module, n syntax.Node) *Symbol {
	return Linker{Index: x}.Meaning(m, n).Symbol
}

// Meaning says what a name or a chain of attributes leads to.
func (l Linker) Meaning(m *Module, n syntax.Node) Meaning { return l.meaning(m, n, maxAliases) }

// Member says what an attribute of a package or class leads to.
func (l Linker) Member(of Meaning, name string) Meaning { return l.member(of, name, maxAliases) }

// Global says what a name at a module's top level leads to.
func (l Linker) Global(m *Module, name string) Meaning {
	return l.variable(m.Scope(), name, maxAliases)
}

func (l Linker) meaning(m *Module, n syntax.Node, fuel int) Meaning {
	switch n = n.Unparen(); {
	case fuel <= 0:
	case n.Kind() == syntax.Identifier:
		if owner := m.ScopeOf(n).Owner(n.Text()); owner != nil {
			return l.variable(owner, n.Text(), fuel)
		}
		return l.variable(m.Scope(), n.Text(), fuel)
	case n.Kind() == syntax.Attribute:
		return l.member(l.object(m, n.First(), fuel), n.Name(), fuel)
	}
	return Meaning{}
}

// object is meaning, but takes an instance for its class.
func (l Linker) object(m *Module, n syntax.Node, fuel int) Meaning {
	if n.Kind() == syntax.Call {
		return l.meaning(m, n.First(), fuel-1)
	}
	found := l.meaning(m, n, fuel)
	bindings := found.Bindings()
	switch {
	case len(bindings) != 1:
	case bindings[0].Kind == Parameter:
		if owner := found.Scope.Symbol; owner != nil && owner.IsMethod() && (found.Name == "self" || found.Name == "cls") {
			return Meaning{Symbol: owner.Parent}
		}
		return l.meaning(found.Scope.module, bindings[0].Name.Parent().Field(syntax.FieldType), fuel-1)
	case bindings[0].Value.Kind() == syntax.Call:
		return l.meaning(found.Scope.module, bindings[0].Value.First(), fuel-1)
	}
	return found
}

func (l Linker) variable(s *Scope, name string, fuel int) Meaning {
	if fuel <= 0 {
		return Meaning{}
	}
	if s.Parent == nil && l.Read != nil {
		l.Read(s.module, name)
	}
	bindings := s.Own(name)
	if len(bindings) == 0 {
		return l.starred(s.module, name, fuel)
	}
	switch b := Principal(bindings); b.Kind {
	case Defined:
		return Meaning{Symbol: b.Symbol}
	case Assigned:
		if alias := l.meaning(s.module, b.Value, fuel-1); alias != (Meaning{}) {
			return alias
		}
	case Imported:
		if p, ok := l.Index.Source(b.Import); ok && b.Import.Name == "" {
			return Meaning{Package: p}
		} else if ok {
			return l.member(Meaning{Package: p}, b.Import.Name, fuel-1)
		}
	}
	return Meaning{Scope: s, Name: name}
}

func (l Linker) starred(m *Module, name string, fuel int) Meaning {
	for _, star := range slices.Backward(m.Stars()) {
		if p, ok := l.Index.Source(star); ok && p.Module != nil {
			if found := l.variable(p.Module.Scope(), name, fuel/2); found != (Meaning{}) {
				return found
			}
		}
	}
	return Meaning{}
}

func (l Linker) member(of Meaning, name string, fuel int) Meaning {
	if of.IsPackage() {
		if m := of.Package.Module; m != nil {
			if found := l.variable(m.Scope(), name, fuel-1); found != (Meaning{}) {
				return found
			}
		}
		if below, ok := l.Index.Below(of.Package, name); ok {
			return Meaning{Package: below}
		}
	}
	if of.Symbol == nil || !of.Symbol.IsClass() || fuel <= 0 {
		return Meaning{}
	}
	m := of.Symbol.Module
	if inside := m.Inside(of.Symbol.Node); len(inside.Own(name)) > 0 {
		return l.variable(inside, name, fuel-1)
	}
	for _, base := range of.Symbol.Node.Arguments() {
		if base.Value.Kind() == syntax.Subscript { // Base[T]
			base.Value = base.Value.First()
		}
		if found := l.member(l.meaning(m, base.Value, fuel-1), name, fuel-2); found != (Meaning{}) {
			return found
		}
	}
	return Meaning{}
}
