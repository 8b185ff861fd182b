package quality

import (
	"context"
	"slices"
	"strings"
	"sync"

	"sentinel/internal/python/index"
	"sentinel/internal/python/syntax"
)

// reach is how the repository uses its imports, other than to take a name from them.
type reach struct {
	mu     sync.Mutex
	taken  map[attribute]bool     // by getattr and the like; the empty name stands for any
	tried  map[*index.Module]bool // imported where a failure is caught
	unsaid map[string]bool        // dotted names that a module reaches without importing them itself
}

type attribute struct {
	module *index.Module
	name   string
}

func survey(ctx context.Context, x *index.Index, unused map[*index.Import]bool) *reach {
	r := &reach{taken: map[attribute]bool{}, tried: map[*index.Module]bool{}, unsaid: map[string]bool{}}
	_ = x.Each(ctx, func(_ int, m *index.Module) {
		var said []string
		for _, i := range m.Imports() {
			if !unused[i] {
				said = append(said, fullName(i))
			}
		}
		for _, i := range m.Imports() {
			uses := i.Scope.Uses(i.Bound)
			r.mu.Lock()
			if p, ok := own(x, m, i); ok && isCaught(i.Statement) {
				r.tried[p.Module] = true
			}
			for _, use := range uses {
				r.noteChain(i.Target(), use, said)
				r.noteValue(x, i, use)
			}
			r.mu.Unlock()
		}
	})
	return r
}

// fullName is the absolute name of all that an import spells out.
func fullName(i *index.Import) string {
	if i.Name == "" {
		return i.Module
	}
	return i.Target()
}

func (r *reach) noteChain(dotted string, use syntax.Node, said []string) {
	for n := use.Parent(); n.Is(syntax.Attribute); n = n.Parent() {
		dotted += "." + n.Name()
		if !slices.ContainsFunc(said, func(name string) bool { return isUnder(name, dotted) }) {
			r.unsaid[dotted] = true
		}
	}
}

// noteValue records a module of the repository that is handed around as an object.
func (r *reach) noteValue(x *index.Index, i *index.Import, use syntax.Node) {
	p, ok := x.Source(i)
	if ok && i.Name != "" {
		p, ok = x.Below(p, i.Name)
	}
	for ok && use.Parent().Is(syntax.Attribute) && use.Parent().Name() != "__dict__" {
		use = use.Parent()
		p, ok = x.Below(p, use.Name())
	}
	if !ok {
		return
	}
	name := ""
	if use.Parent().Is(syntax.ArgumentList) {
		name, _ = use.Next().StringValue()
	}
	r.taken[attribute{p.Module, name}] = true
}

func (r *reach) takes(c candidate) bool {
	return c.Scope == c.module.Scope() && (r.taken[attribute{c.module, ""}] || r.taken[attribute{c.module, c.Bound}])
}

// needsSubmodule reports whether some code reaches, through its package, a submodule that the import loads.
func (r *reach) needsSubmodule(x *index.Index, c candidate) bool {
	name := fullName(c.Import)
	if c.Name != "" && !namesSubmodule(x, c.module, c.Import) {
		name = strings.TrimSuffix(name, "."+c.Name)
	}
	for ; strings.Contains(name, ".") && name != "os.path"; name = name[:strings.LastIndexByte(name, '.')] {
		if r.unsaid[name] {
			return true
		}
	}
	return false
}

// probes reports whether the import is there to fail where a package is missing.
func (r *reach) probes(x *index.Index, c candidate) bool {
	if isCaught(c.Statement) {
		return true
	}
	if _, ours := own(x, c.module, c.Import); ours || !mayBeMissing(c.Module) {
		return false
	}
	function := c.Scope.Symbol
	if function == nil {
		return r.tried[c.module]
	}
	return onlyImports(function.Node) || slices.ContainsFunc(x.Callers(function), func(call index.Reference) bool { return isCaught(call.Node) })
}

func isCaught(n syntax.Node) bool { return n.Enclosing(syntax.Try, syntax.With).OK() }

func onlyImports(function syntax.Node) bool {
	return !slices.ContainsFunc(function.Field(syntax.FieldBody).Children(), func(n syntax.Node) bool {
		return !n.Is(syntax.Import, syntax.ImportFrom, syntax.Pass) && !n.First().Is(syntax.String, syntax.True)
	})
}
