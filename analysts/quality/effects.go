package quality

import (
	"slices"
	"strings"

	"sentinel/internal/python/index"
	"sentinel/internal/python/semantic"
	"sentinel/internal/python/stdlib"
	"sentinel/internal/python/syntax"
)

// effect says whether loading a module does more than define names.
type effect int

const (
	none     effect = iota
	possible        // a package that we know nothing of
	likely
)

// effects judges imports, and remembers what it found of the repository's modules.
type effects struct {
	index  *index.Index
	unused map[*index.Import]bool
	known  map[*index.Module]effect
}

func newEffects(x *index.Index, candidates []candidate) effects {
	e := effects{x, map[*index.Import]bool{}, map[*index.Module]effect{}}
	for _, c := range candidates {
		e.unused[c.Import] = true
	}
	return e
}

// ofRemoving is the effect that is lost with an import.
func (e effects) ofRemoving(c candidate) effect {
	if c.Statement.Enclosing(syntax.If).Field(syntax.FieldCondition).Name() == "TYPE_CHECKING" &&
		c.Statement.Parent().Role() == syntax.FieldConsequence {
		return none
	}
	kept := slices.DeleteFunc(slices.Clone(c.module.Imports()), func(other *index.Import) bool {
		return e.unused[other] || other.Statement.Parent() != c.Statement.Parent()
	})
	lost := none
	if !slices.ContainsFunc(kept, func(other *index.Import) bool { return e.loads(c.module, other) == e.loads(c.module, c.Import) }) {
		lost = e.ofImport(c.module, c.Import)
	}
	for _, parent := range e.parents(c.module, c.Import) {
		if !slices.ContainsFunc(kept, func(other *index.Import) bool { return slices.Contains(e.parents(c.module, other), parent) }) {
			lost = max(lost, e.ofModule(parent))
		}
	}
	return lost
}

// parents lists the repository's packages that an import passes through, but for those that hold m and so are loaded.
func (e effects) parents(m *index.Module, i *index.Import) (parents []*index.Module) {
	for end := range len(i.Module) + 1 {
		if end == 0 || end < len(i.Module) && i.Module[end] != '.' {
			continue
		}
		p, _ := e.index.Find(m, i.Module[:end])
		if p.Module != nil && p.Module.IsPackage() && !strings.HasPrefix(m.Path, strings.TrimSuffix(p.Module.Path, "__init__.py")) {
			parents = append(parents, p.Module)
		}
	}
	return parents
}

// loads names the module that an import loads.
func (e effects) loads(m *index.Module, i *index.Import) string {
	if p, ok := own(e.index, m, i); ok {
		return p.Key()
	}
	if namesSubmodule(e.index, m, i) {
		return i.Module + "." + i.Name
	}
	return i.Module
}

// namesSubmodule reports whether what `from package import` takes may be a module.
func namesSubmodule(x *index.Index, m *index.Module, i *index.Import) bool {
	if p, ok := x.Find(m, i.Module); ok {
		_, isModule := x.Below(p, i.Name)
		return isModule
	}
	return i.Name != "" && mayBeSubmodule(i.Module, i.Name)
}

// own finds the module of the repository that an import loads.
func own(x *index.Index, m *index.Module, i *index.Import) (index.Package, bool) {
	p, ok := x.Find(m, i.Module)
	if ok && i.Name != "" {
		if below, isModule := x.Below(p, i.Name); isModule {
			return below, true
		}
	}
	return p, ok
}

func (e effects) ofImport(m *index.Module, i *index.Import) effect {
	p, ok := own(e.index, m, i)
	switch {
	case ok && p.Module == nil:
		return none
	case ok:
		return e.ofModule(p.Module)
	case strings.HasPrefix(i.Module, "."):
		return likely // the repository's own, but out of scope or compiled
	}
	return ofLibrary(strings.TrimSuffix(i.Module+"."+i.Name, "."))
}

func (e effects) ofModule(m *index.Module) effect {
	if found, ok := e.known[m]; ok {
		return found
	}
	e.known[m] = likely // the order of a cycle's imports matters
	found := likely
	if m.Err() == nil && !acts(m) {
		found = none
		for _, i := range m.Imports() {
			if i.Scope != m.Scope() {
				continue
			}
			found = max(found, e.ofImport(m, i))
			for _, parent := range e.parents(m, i) {
				found = max(found, e.ofModule(parent))
			}
		}
	}
	e.known[m] = found
	return found
}

// acts reports whether a module's own code, as it loads, calls, decorates,
// subclasses or stores anything in a way that another module could notice.
func acts(m *index.Module) bool {
	found := false
	m.Root().Walk(func(n syntax.Node) bool {
		switch n.Kind() {
		case syntax.Block:
			guard := n.Parent().Field(syntax.FieldCondition).Text()
			return !n.Parent().Is(syntax.Function) && (!strings.Contains(guard, "__main__") || !strings.Contains(guard, "=="))
		case syntax.Call:
			found = found || !isPure(semantic.StaticName(m, n.Field(syntax.FieldFunction)))
		case syntax.Decorator:
			found = found || !n.First().Is(syntax.Call) && !isPure(semantic.StaticName(m, n.First())) && n.Name() != "setter"
		case syntax.Class:
			found = found || slices.ContainsFunc(n.Arguments(), func(base syntax.Argument) bool { return !isPlainBase(m, base) })
		case syntax.ExpressionStatement:
			found = found || n.First().Is(syntax.Call, syntax.Binary, syntax.Attribute, syntax.Subscript) // its value is dropped
		case syntax.Assignment, syntax.AugmentedAssignment:
			left := n.Field(syntax.FieldLeft)
			found = found || storesElsewhere(left) || n.Is(syntax.AugmentedAssignment) && left.Text() != "__all__"
		case syntax.Raise, syntax.Assert, syntax.Delete, syntax.Print, syntax.Exec:
			found = true
		}
		return !found && !n.Is(syntax.Lambda)
	})
	return found
}

func storesElsewhere(target syntax.Node) bool {
	return target.Is(syntax.Attribute, syntax.Subscript) || slices.ContainsFunc(target.Children(), storesElsewhere)
}

// isPlainBase reports whether no other module learns of a class's subclasses.
func isPlainBase(m *index.Module, base syntax.Argument) bool {
	if base.Value.Is(syntax.Identifier) && base.Value.Parent().Is(syntax.ArgumentList) && m.Symbol(base.Value.Text()) != nil {
		return !strings.Contains(m.Tree().Source(), "__init_subclass__")
	}
	return stdlib.Has(semantic.StaticName(m, base.Value))
}
