package index

import (
	"slices"

	"sentinel/internal/python/syntax"
)

// names is what one pass over a module learns.
type names struct {
	top     *Scope
	scopes  map[uint32]*Scope // by their nodes' IDs
	targets []int             // where the identifiers that are bound start, in order
	symbols []*Symbol
	named   map[string]*Symbol // the last of each name
	imports []*Import
	stars   []*Import
}

func (m *Module) bind() *names {
	all := &names{scopes: map[uint32]*Scope{}}
	all.top = &Scope{Node: m.Root(), module: m}
	all.scopes[m.Root().ID()] = all.top
	all.visit(m.Root(), all.top)
	slices.Sort(all.targets)
	all.named = make(map[string]*Symbol, len(all.symbols))
	for _, s := range all.symbols {
		all.named[s.Name] = s
	}
	for _, s := range all.scopes {
		s.settle()
	}
	return all
}

func (all *names) open(n syntax.Node, parent *Scope) *Scope {
	all.scopes[n.ID()] = &Scope{Node: n, Parent: parent, module: parent.module}
	return all.scopes[n.ID()]
}

func (all *names) add(s *Scope, b Binding) {
	name := b.Name.Text()
	binds := func(other Binding) bool { return other.Name.Text() == name }
	for s.outer[name] != nil {
		s = s.outer[name]
		for s.Parent != nil && s.Parent.Parent != nil && s.outer[name] == nil && !slices.ContainsFunc(s.bindings, binds) {
			s = s.Parent
		}
	}
	s.bindings = append(s.bindings, b)
	all.targets = append(all.targets, b.Name.Span().Start)
}

func (all *names) visit(root syntax.Node, s *Scope) {
	root.Walk(func(n syntax.Node) bool {
		switch n.Kind() {
		case syntax.Function, syntax.Class, syntax.Lambda:
			all.define(n, s)
			return false
		case syntax.ListComprehension, syntax.SetComprehension, syntax.DictComprehension, syntax.Generator:
			inner := all.open(n, s)
			for child := range n.Each() {
				all.visit(child, inner)
			}
			return false
		case syntax.Import, syntax.ImportFrom, syntax.FutureImport:
			all.addImports(n, s)
			return false
		case syntax.Global, syntax.Nonlocal:
			all.declare(n, s)
		case syntax.Assignment, syntax.AugmentedAssignment, syntax.Walrus:
			all.assign(n, s)
		case syntax.For, syntax.ForIn, syntax.AsTarget, syntax.Delete:
			all.unpack(n.First(), s)
		case syntax.TypeAlias:
			all.unpack(n.First().Unparen(), s)
		case syntax.Except:
			if parts := n.Children(); len(parts) == 3 && parts[1].Kind() == syntax.Identifier {
				all.unpack(parts[1], s) // Python 2's `except E, name`
			}
		case syntax.Case:
			for _, id := range n.Captures() {
				all.unpack(id, s)
			}
		}
		return true
	})
}

func (all *names) define(n syntax.Node, s *Scope) {
	inner := all.open(n, s)
	if name := n.Field(syntax.FieldName); name.OK() {
		inner.Symbol = &Symbol{Module: s.module, Name: name.Text(), Node: n, Parent: s.Symbol}
		if s.Symbol != nil {
			inner.Symbol.Name = s.Symbol.Name + "." + name.Text()
		}
		all.symbols = append(all.symbols, inner.Symbol)
		all.add(s, Binding{Kind: Defined, Name: name, Symbol: inner.Symbol})
	}
	for _, p := range n.Parameters() {
		for id := range p.Name.Find(syntax.Identifier) {
			all.add(inner, Binding{Kind: Parameter, Name: id})
		}
	}
	for child := range n.Each() {
		if child.Role() == syntax.FieldBody {
			all.visit(child, inner)
		} else {
			all.visit(child, s)
		}
	}
}

func (all *names) declare(n syntax.Node, s *Scope) {
	if s.Parent == nil {
		return
	}
	if s.outer == nil {
		s.outer = map[string]*Scope{}
	}
	for id := range n.Each() {
		s.outer[id.Text()] = all.top
		if n.Kind() == syntax.Nonlocal {
			s.outer[id.Text()] = s.Parent
		}
	}
}

func (all *names) assign(n syntax.Node, s *Scope) {
	b := Binding{Name: n.First(), Value: n.Field(syntax.FieldRight)}
	for b.Value.Kind() == syntax.Assignment {
		b.Value = b.Value.Field(syntax.FieldRight)
	}
	switch n.Kind() {
	case syntax.AugmentedAssignment:
		b.Kind = Augmented
	case syntax.Walrus:
		b.Value = n.Field(syntax.FieldValue)
		for !s.Node.Is(syntax.Module, syntax.Class, syntax.Function, syntax.Lambda) {
			s = s.Parent
		}
	}
	if b.Name.Kind() == syntax.Identifier && b.Value.OK() {
		all.add(s, b)
	} else {
		all.unpack(b.Name, s)
	}
}

func (all *names) unpack(target syntax.Node, s *Scope) {
	target.Walk(func(n syntax.Node) bool {
		if n.Kind() == syntax.Identifier {
			all.add(s, Binding{Kind: Unpacked, Name: n})
		}
		return !n.Is(syntax.Attribute, syntax.Subscript, syntax.TypeParameter)
	})
}
