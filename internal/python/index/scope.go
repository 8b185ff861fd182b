package index

import (
	"cmp"
	"slices"
	"strings"

	"sentinel/internal/python/syntax"
)

// Scope is the namespace of a module, class, function, lambda or comprehension.
type Scope struct {
	Node   syntax.Node
	Parent *Scope
	Symbol *Symbol // for a function or class

	module   *Module
	bindings []Binding // by name, then in source order
	starts   []nameStart
	outer    map[string]*Scope // where names declared global or nonlocal live
}

// nameStart is a variable with the place of its first binding.
type nameStart struct {
	name  string
	key   uint32
	first int32
}

// BindingKind says how a name gets a value.
type BindingKind uint8

// The kinds of binding.
const (
	Assigned  BindingKind = iota // `x = value`, `x: T = value` or `x := value`
	Augmented                    // `x += value`
	Unpacked                     // a loop, with, except, case, del or tuple target, or a bare annotation
	Parameter
	Imported
	Defined // def or class
)

// Binding is one place that gives a name a value.
type Binding struct {
	Kind   BindingKind
	Name   syntax.Node // the Identifier
	Value  syntax.Node // when Assigned or Augmented
	Import *Import     // when Imported
	Symbol *Symbol     // when Defined
}

// Scope returns the module's top-level scope.
func (m *Module) Scope() *Scope { return m.names().top }

// ScopeOf returns the scope in which a node is evaluated. That of a default value,
// annotation, decorator, base class or defined name is the one around the definition.
func (m *Module) ScopeOf(n syntax.Node) *Scope {
	all := m.names()
	start := n
	for child, parent := n, n.Parent(); parent.OK(); child, parent = parent, parent.Parent() {
		switch parent.Kind() {
		case syntax.Function, syntax.Lambda, syntax.Class:
			if child.Role() == syntax.FieldBody || child.Role() == syntax.FieldParameters && isParameterName(start) {
				return all.scopes[parent.ID()]
			}
		case syntax.ListComprehension, syntax.SetComprehension, syntax.DictComprehension, syntax.Generator:
			if !parent.Child(syntax.ForIn).Field(syntax.FieldRight).Contains(start) {
				return all.scopes[parent.ID()]
			}
		}
	}
	return all.top
}

// Module returns the module that holds the scope.
func (s *Scope) Module() *Module { return s.module }

// Inside returns the scope that a definition, lambda or comprehension opens.
func (m *Module) Inside(n syntax.Node) *Scope {
	if s := m.names().scopes[n.ID()]; s != nil && s.Node == n {
		return s
	}
	return nil
}

func isParameterName(n syntax.Node) bool {
	return n.Role() != syntax.FieldValue && n.Parent().Is(syntax.Parameters, syntax.LambdaParameters, syntax.DefaultParameter,
		syntax.TypedParameter, syntax.TypedDefaultParameter, syntax.ListSplatPattern, syntax.DictSplatPattern)
}

// Owner returns the scope whose variable a name means here, by Python's rules.
// It is nil for a builtin or a name from a star import.
func (s *Scope) Owner(name string) *Scope {
	for at := s; at != nil; at = at.Parent {
		if at != s && at.Node.Kind() == syntax.Class {
			continue
		}
		if outer := at.outer[name]; outer != nil {
			return outer.Owner(name)
		}
		if len(at.Own(name)) > 0 {
			return at
		}
	}
	return nil
}

// Names lists the scope's own variables, sorted.
func (s *Scope) Names() []string {
	names := make([]string, len(s.starts))
	for i, start := range s.starts {
		names[i] = start.name
	}
	slices.Sort(names)
	return names
}

// Own lists the bindings of a variable of this very scope, in source order.
func (s *Scope) Own(name string) []Binding {
	key, i := keyOf(name), 0
	for end := len(s.starts); i < end; { // by hand, as this is the flow check's most frequent call
		if middle := (i + end) / 2; s.starts[middle].key < key || s.starts[middle].key == key && s.starts[middle].name < name {
			i = middle + 1
		} else {
			end = middle
		}
	}
	if i == len(s.starts) || s.starts[i].name != name {
		return nil
	}
	end := len(s.bindings)
	if i+1 < len(s.starts) {
		end = int(s.starts[i+1].first)
	}
	return s.bindings[s.starts[i].first:end:end]
}

// keyOf gives a number that settles most comparisons of names at once.
func keyOf(name string) uint32 {
	if name == "" {
		return 0
	}
	return uint32(len(name))<<24 | uint32(name[0])<<16 | uint32(name[len(name)/2])<<8 | uint32(name[len(name)-1])
}

func compareNames(a, b string) int {
	if x, y := keyOf(a), keyOf(b); x != y {
		return cmp.Compare(x, y)
	}
	return strings.Compare(a, b)
}

// settle makes the bindings searchable, once they are all known.
func (s *Scope) settle() {
	s.bindings = slices.Clone(s.bindings)
	slices.SortStableFunc(s.bindings, func(a, b Binding) int { return compareNames(a.Name.Text(), b.Name.Text()) })
	s.starts = make([]nameStart, 0, len(s.bindings))
	for i, b := range s.bindings {
		if name := b.Name.Text(); i == 0 || name != s.starts[len(s.starts)-1].name {
			s.starts = append(s.starts, nameStart{name, keyOf(name), int32(i)})
		}
	}
}

// Bindings lists every binding of the variable that a name means here, in source order.
func (s *Scope) Bindings(name string) []Binding {
	if owner := s.Owner(name); owner != nil {
		return owner.Own(name)
	}
	return nil
}

// Uses lists the identifiers in the module that read the variable that a name means here.
func (s *Scope) Uses(name string) []syntax.Node {
	return slices.Clone(s.module.reads()[variable{s.Owner(name), name}])
}

// variable is a name in the scope that owns it.
type variable struct {
	owner *Scope
	name  string
}

func (m *Module) findReads() map[variable][]syntax.Node {
	reads := map[variable][]syntax.Node{}
	for id := range m.Root().Find(syntax.Identifier) {
		if m.IsUse(id) {
			v := variable{m.ScopeOf(id).Owner(id.Text()), id.Text()}
			reads[v] = append(reads[v], id)
		}
	}
	return reads
}

// Bindings lists every binding of the variable that an identifier names.
func (m *Module) Bindings(id syntax.Node) []Binding { return m.ScopeOf(id).Bindings(id.Text()) }

// IsUse reports whether an identifier reads a variable, and is not an attribute,
// a keyword, part of an import, or only a target.
func (m *Module) IsUse(id syntax.Node) bool {
	parent := id.Parent()
	switch parent.Kind() {
	case syntax.Attribute, syntax.MemberType:
		return parent.First() == id
	case syntax.KeywordArgument, syntax.KeywordPattern:
		return parent.First() != id
	case syntax.DottedName:
		if parent.First() != id || !parent.Enclosing(syntax.CasePattern).OK() {
			return false
		}
	case syntax.Global, syntax.Nonlocal:
		return false
	case syntax.AugmentedAssignment, syntax.Delete:
		return true
	}
	_, isTarget := slices.BinarySearch(m.names().targets, id.Span().Start)
	return id.Kind() == syntax.Identifier && !isTarget
}
