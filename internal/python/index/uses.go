package index

import (
	"context"
	"slices"

	"sentinel/internal/python/syntax"
)

// Reference is a place that names a function or class.
type Reference struct {
	Module *Module
	Node   syntax.Node // the Identifier or Attribute
	From   *Symbol     // the definition around it; nil at module level
	// To is nil when the repository does not show what is named, as for a method of
	// an object of unknown class. Node.Name() is then all that is known.
	To *Symbol
}

// IsCall reports whether the reference is called there.
func (r Reference) IsCall() bool { return r.Node.Role() == syntax.FieldFunction }

// Importer is a place that takes a name from another module.
type Importer struct {
	Module *Module
	Node   syntax.Node // the imported name, the star, or an attribute of the imported module
	Star   bool
}

type member struct {
	module *Module
	name   string
}

type uses struct {
	from      map[*Module][]Reference
	to        map[*Symbol][]Reference
	unknown   map[string][]Reference
	importers map[member][]Importer
}

// ReferencesIn lists a module's references to the repository's definitions, and its
// attributes of objects of unknown class, in source order.
func (x *Index) ReferencesIn(m *Module) []Reference {
	if x.IsTest(m.Path) {
		return x.testUses().from[m]
	}
	return x.ownUses().from[m]
}

// References lists the places that are known to name a definition.
func (x *Index) References(s *Symbol) []Reference {
	return slices.Concat(x.ownUses().to[s], x.testUses().to[s])
}

// Callers lists the calls of a definition. For a method they include the
// calls of its name on objects of unknown class, whose To is nil.
func (x *Index) Callers(s *Symbol) []Reference {
	return append(x.OwnCallers(s), x.testUses().callers(s)...)
}

// OwnCallers is Callers without the tests, which it does not parse.
func (x *Index) OwnCallers(s *Symbol) []Reference { return x.ownUses().callers(s) }

func (u *uses) callers(s *Symbol) []Reference {
	callers := slices.Clone(u.to[s])
	if s.IsMethod() {
		callers = append(callers, u.unknown[s.Node.Name()]...)
	}
	return slices.DeleteFunc(callers, func(r Reference) bool { return !r.IsCall() })
}

// Importers lists the places that take a name from a module: `from m import name`,
// `m.name`, and every `from m import *`, whether or not the name is then used.
func (x *Index) Importers(m *Module, name string) []Importer {
	own, tests, named, star := x.ownUses().importers, x.testUses().importers, member{m, name}, member{m, "*"}
	return slices.Concat(own[named], tests[named], own[star], tests[star])
}

// findUses reads either the tests or all other modules.
func (x *Index) findUses(inTests bool) *uses {
	references := make([][]Reference, len(x.modules))
	taken := make([]map[member][]Importer, len(x.modules))
	_ = x.Each(context.Background(), func(i int, m *Module) {
		if x.IsTest(m.Path) == inTests {
			taken[i] = x.importsOf(m)
			references[i] = x.referencesOf(m, taken[i])
		}
	})
	u := &uses{map[*Module][]Reference{}, map[*Symbol][]Reference{}, map[string][]Reference{}, map[member][]Importer{}}
	for i, m := range x.modules {
		u.from[m] = references[i]
		for _, r := range references[i] {
			if r.To != nil {
				u.to[r.To] = append(u.to[r.To], r)
			} else if r.IsCall() {
				u.unknown[r.Node.Name()] = append(u.unknown[r.Node.Name()], r)
			}
		}
		for key, importers := range taken[i] {
			u.importers[key] = append(u.importers[key], importers...)
		}
	}
	return u
}

func (x *Index) importsOf(m *Module) map[member][]Importer {
	taken := map[member][]Importer{}
	for _, i := range m.Imports() {
		if p, ok := x.Find(m, i.Module); ok && i.Name != "" {
			key := member{p.Module, i.Name}
			taken[key] = append(taken[key], Importer{m, i.Node, i.Name == "*"})
		}
	}
	return taken
}

// referencesOf also adds to taken the attributes that m reads from modules.
func (x *Index) referencesOf(m *Module, taken map[member][]Importer) []Reference {
	type attribute struct {
		of   Meaning
		name string
	}
	var references []Reference
	linker := Linker{Index: x}
	members := map[attribute]*Symbol{} // a search of base classes is slow, and mostly repeated
	for n := range m.Root().Find(syntax.Identifier, syntax.Attribute) {
		var to *Symbol
		unknown := false
		if n.Kind() == syntax.Attribute {
			object := linker.object(m, n.First(), maxAliases)
			if object.IsPackage() {
				key := member{object.Package.Module, n.Name()}
				taken[key] = append(taken[key], Importer{Module: m, Node: n})
			}
			key := attribute{object, n.Name()}
			if _, known := members[key]; !known && object != (Meaning{}) {
				members[key] = linker.Member(object, n.Name()).Symbol
			}
			to, unknown = members[key], !object.IsPackage()
		} else if m.IsUse(n) {
			to = x.Definition(m, n)
		}
		if to != nil || unknown {
			references = append(references, Reference{m, n, m.SymbolAt(n.Span().Start), to})
		}
	}
	return references
}
