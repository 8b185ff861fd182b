package flow

import (
	"cmp"
	"slices"
	"strings"

	"sentinel/internal/python/flow/model"
	"sentinel/internal/python/index"
	"sentinel/internal/python/syntax"
)

// maxHops bounds a chain of imports, base classes or copies, which may be a cycle.
const maxHops = 8

func (f *frame) variable(n syntax.Node) *Value {
	name := n.Text()
	if v := f.get(name); v != nil {
		return v
	}
	owner := f.scope.Owner(name)
	var v *Value
	switch {
	case owner == nil || owner.Parent == nil:
		v = f.global(name, owner)
	case owner == f.scope && owner.Node.Is(syntax.Function, syntax.Lambda):
		v = f.declared(f.module, owner, name, maxHops)
	default:
		v = f.bound(f.module, owner, name, maxHops)
	}
	return f.sourcedByType(some(v), n)
}

// global is a name of a module that takes no summary to resolve, such as that of an import or a builtin.
type global struct {
	value *Value
	reads Dependencies
}

// global resolves a name that the module's top level owns, or that nothing does. It is nil if nothing is known.
func (f *frame) global(name string, owner *index.Scope) *Value {
	globals := &f.modules[f.module.Place].globals
	g, known := globals.load(name)
	if !known {
		before, demands, steps := f.reads.own, f.demands, f.steps
		f.reads.own = nil
		g.value = f.resolve(name, owner)
		if g.reads, f.reads.own = f.reads.own, before; f.demands == demands && f.steps == steps {
			globals.store(name, g)
		}
	}
	f.reads.own.Add(g.reads...)
	return g.value
}

func (f *frame) resolve(name string, owner *index.Scope) (v *Value) {
	if owner != nil {
		return f.bound(f.module, owner, name, maxHops)
	}
	if f.module.Stars() != nil {
		v = cmp.Or(f.meant(f.linker().Global(f.module, name), maxHops), f.starredLibrary(f.module, name))
	}
	f.read(f.module, name)
	f.read(f.module, imports)
	return cmp.Or(v, libraryRef(f.builtins.Get(name)))
}

// bound is a variable as code outside its scope sees it. It is nil if nothing is known.
func (r *run) bound(m *index.Module, scope *index.Scope, name string, fuel int) *Value {
	v := r.declared(m, scope, name, fuel)
	if v.isContext() {
		v = join(v, r.demand(query{about: aContext, name: name}).returns)
	}
	assigned := slices.ContainsFunc(scope.Own(name), func(b index.Binding) bool { return b.Kind != index.Imported && b.Kind != index.Defined })
	if !assigned && (scope.Parent != nil || len(r.writers(place{m, scope.Node})[name]) == 0) {
		return v
	}
	if scope.Node.Kind() == syntax.Function {
		return join(v, r.demand(query{about: aFunction, place: place{m, scope.Node}}).variable(name))
	}
	return join(v, r.demand(query{about: aVariable, place: place{m, scope.Node}, name: name}).returns)
}

// declared is what the imports and definitions of a variable make it.
func (r *run) declared(m *index.Module, scope *index.Scope, name string, fuel int) *Value {
	if scope.Parent == nil {
		r.read(m, name)
	}
	var v *Value
	for _, b := range scope.Own(name) {
		switch b.Kind {
		case index.Imported:
			v = join(v, r.imported(b.Import, fuel))
		case index.Defined:
			v = join(v, definition(place{m, b.Symbol.Node}))
		}
	}
	if top, _, _ := strings.Cut(m.Name, "."); v != nil && scope.Parent == nil && r.model.Root.Get(top) != nil {
		v = join(v, libraryRef(r.model.Find(m.Name+"."+name)))
	}
	return v
}

func libraryRef(at *model.Member) *Value {
	if at == nil {
		return nil
	}
	return refer(ref{lib: at})
}

// imported may be both the repository's own code and a name that the model knows.
func (r *run) imported(i *index.Import, fuel int) *Value {
	link := r.link(i)
	if !link.local {
		return link.library
	}
	if i.Name == "" {
		return join(link.library, refer(ref{is: isPackage, pkg: link.pkg}))
	}
	return join(link.library, r.export(link.pkg, i.Name, fuel-1))
}

// link is where an import leads.
type link struct {
	library *Value
	pkg     index.Package
	local   bool
}

func (e *Engine) link(i *index.Import) link {
	return remember(&e.links, i, func() link {
		pkg, local := e.index.Source(i)
		return link{libraryRef(e.model.Find(i.Target())), pkg, local}
	})
}

// export is a member of one of the repository's packages, or nil.
func (r *run) export(p index.Package, name string, fuel int) *Value {
	meaning := r.linker().Member(index.Meaning{Package: p}, name)
	if meaning == (index.Meaning{}) && p.Module != nil {
		return r.starredLibrary(p.Module, name)
	}
	return r.meant(meaning, fuel)
}

func (r *run) linker() index.Linker {
	return index.Linker{Index: r.index, Read: func(m *index.Module, name string) {
		r.read(m, name)
		r.read(m, imports)
	}}
}

// meant is the value of what a name leads to, or nil.
func (r *run) meant(meaning index.Meaning, fuel int) *Value {
	switch s := meaning.Symbol; {
	case meaning.IsPackage():
		return refer(ref{is: isPackage, pkg: meaning.Package})
	case s != nil && s.IsMethod(): // as in `render = engine.render`
		return r.newFrame(s.Module, s.Module.Scope()).method(refer(ref{is: isInstance, place: place{s.Module, s.Parent.Node}}), s.Node.Name())
	case s != nil && fuel > 0:
		return r.bound(s.Module, s.Module.ScopeOf(s.Node), s.Node.Name(), fuel)
	case meaning.Scope != nil && fuel > 0:
		return r.bound(meaning.Scope.Module(), meaning.Scope, meaning.Name, fuel)
	}
	return nil
}

func definition(at place) *Value {
	if at.node.Kind() == syntax.Class {
		return refer(ref{is: isClass, place: at})
	}
	return refer(ref{is: isFunction, place: at})
}

// starredLibrary is a name that a module takes from a library by `import *`, or nil.
func (r *run) starredLibrary(m *index.Module, name string) *Value {
	for _, star := range slices.Backward(m.Stars()) {
		if library := r.link(star).library; library != nil && library.refs[0].lib.Members[name] != nil {
			return libraryRef(library.refs[0].lib.Get(name))
		}
	}
	return nil
}

// variableSummary evaluates a variable of a module or class: what is assigned to
// it there, and what the module's functions store in it.
func (r *run) variableSummary(q query) *summary {
	scope := q.module.Inside(q.node)
	f := r.newFrame(q.module, scope)
	var v *Value
	bindings := scope.Own(q.name)
	for _, b := range bindings {
		switch annotation := b.Name.Parent().Field(syntax.FieldType); {
		case b.Kind == index.Imported || b.Kind == index.Defined:
		case q.module.ScopeOf(b.Name) != scope:
		case scope.Parent != nil && annotation.OK() && f.annotated(annotation).fixed:
			v = join(v, number)
		case b.Value.OK():
			v = join(v, f.eval(b.Value))
		default:
			v = join(v, f.annotated(annotation))
		}
	}
	writers := r.writers(q.place)[q.name]
	if v != nil && writers != nil {
		v = f.withStatementsOn(q.name, v)
	}
	if v != nil && (len(bindings) > 1 || writers != nil || scope.Parent != nil || q.name != strings.ToUpper(q.name) || v.size == 0 && v.closed) {
		v = v.loose()
	}
	return &summary{returns: join(v, r.storedIn(q.place, q.name))}
}

// withStatementsOn is a variable after the statements of its own scope that store into it.
func (f *frame) withStatementsOn(name string, v *Value) *Value {
	f.set(name, v)
	for _, use := range f.scope.Uses(name) {
		statement := use.Statement()
		if n := statement.First(); f.module.ScopeOf(use) == f.scope && n.Is(syntax.Assignment, syntax.Call) && written(n) == use {
			f.statement(statement)
		}
	}
	return join(v, f.get(name))
}

// storedIn gives what functions store in a variable of their module or class, or nil.
func (r *run) storedIn(owner place, name string) (v *Value) {
	for _, writer := range r.writers(owner)[name] {
		if written := r.demand(query{about: aFunction, place: place{owner.module, writer}}).variable(name); written != nil {
			v = join(v, written.maybe())
		}
		v = r.withRegistered(v, place{owner.module, writer}, name)
	}
	return v
}

// closure is a nested function with the variables that it captures.
func (f *frame) closure(n syntax.Node) *Value {
	return f.capture(refer(ref{is: isFunction, place: f.at(n)}), f.at(n))
}

func (f *frame) capture(v *Value, function place) *Value {
	for _, name := range f.function(function).free {
		if captured := f.get(name); captured != nil {
			v = v.with("^ "+name, captured)
		}
	}
	return v
}
