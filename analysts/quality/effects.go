package quality

import (
	"slices"
	"strings"

	"sentinel/internal/python/index"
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
	if c.Name == "" && c.Node.Is(syntax.DottedName) && strings.Contains(c.Module, ".") && len(c.Scope.Uses(c.Bound)) > 0 {
		return likely // the submodule may be reached through its package
	}
	loaded := e.loads(c.module, c.Import)
	stillLoaded := slices.ContainsFunc(c.module.Imports(), func(other *index.Import) bool {
		return !e.unused[other] && other.Statement.Parent() == c.Statement.Parent() && e.loads(c.module, other) == loaded
	})
	if stillLoaded {
		return none
	}
	return e.ofImport(c.module, c.Import)
}

// loads names the module that an import loads. A lower-case name from an unknown package may be a submodule.
func (e effects) loads(m *index.Module, i *index.Import) string {
	if p, ok := e.own(m, i); ok {
		return p.Key()
	}
	if i.Name == strings.ToLower(i.Name) && !stdlib.Has(i.Module) {
		return strings.TrimSuffix(i.Module+"."+i.Name, ".")
	}
	return i.Module
}

func (e effects) own(m *index.Module, i *index.Import) (index.Package, bool) {
	p, ok := e.index.Find(m, i.Module)
	if ok && i.Name != "" {
		if below, isModule := e.index.Below(p, i.Name); isModule {
			return below, true
		}
	}
	return p, ok
}

func (e effects) ofImport(m *index.Module, i *index.Import) effect {
	p, ok := e.own(m, i)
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
			if i.Scope == m.Scope() {
				found = max(found, e.ofImport(m, i))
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
			found = found || !isPure(m.Resolve(n.Field(syntax.FieldFunction)))
		case syntax.Decorator:
			found = found || !n.First().Is(syntax.Call) && !isPure(m.Resolve(n.First())) && n.Name() != "setter"
		case syntax.Class:
			found = found || slices.ContainsFunc(n.Arguments(), func(base syntax.Argument) bool {
				name := m.Resolve(base.Value)
				return !stdlib.Has(name)
			})
		case syntax.Assignment, syntax.AugmentedAssignment:
			left := n.Field(syntax.FieldLeft)
			found = found || left.Is(syntax.Attribute, syntax.Subscript) || n.Is(syntax.AugmentedAssignment) && left.Text() != "__all__"
		case syntax.Raise, syntax.Assert, syntax.Delete, syntax.Print, syntax.Exec:
			found = true
		}
		return !found && !n.Is(syntax.Lambda)
	})
	return found
}
