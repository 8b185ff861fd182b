package flow

import (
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
	case owner == nil:
		v = f.starred(f.module, name, maxHops)
		if at := f.builtins.Get(name); v == nil && at != nil {
			v = refer(ref{lib: at})
		}
	case owner == f.scope && owner.Node.Is(syntax.Function, syntax.Lambda):
		v = f.declared(f.module, owner, name, maxHops)
	default:
		v = f.bound(f.module, owner, name, maxHops)
	}
	return f.sourcedByType(some(v), n)
}

// bound is a variable as code outside its scope sees it. It is nil if nothing is known.
func (r *run) bound(m *index.Module, scope *index.Scope, name string, fuel int) *Value {
	v := r.declared(m, scope, name, fuel)
	if v.isContext() {
		v = either(v, r.demand(query{about: aContext, name: name}).returns)
	}
	assigned := slices.ContainsFunc(scope.Own(name), func(b index.Binding) bool { return b.Kind != index.Imported && b.Kind != index.Defined })
	if !assigned && (scope.Parent != nil || len(r.writers(place{m, scope.Node})[name]) == 0) {
		return v
	}
	if scope.Node.Kind() == syntax.Function {
		return either(v, r.demand(query{about: aFunction, place: place{m, scope.Node}}).variable(name))
	}
	return either(v, r.demand(query{about: aVariable, place: place{m, scope.Node}, name: name}).returns)
}

// declared is what the imports and definitions of a variable make it.
func (r *run) declared(m *index.Module, scope *index.Scope, name string, fuel int) *Value {
	if scope.Parent == nil {
		r.read(m, name)
	}
	var v *Value
	for _, b := range scope.Own(name) {
		switch {
		case b.Kind == index.Imported:
			v = either(v, r.imported(b.Import, fuel))
		case b.Kind == index.Defined && b.Symbol.IsClass():
			v = either(v, refer(ref{is: isClass, place: place{m, b.Symbol.Node}}))
		case b.Kind == index.Defined:
			v = either(v, refer(ref{is: isFunction, place: place{m, b.Symbol.Node}}))
		}
	}
	if top, _, _ := strings.Cut(m.Name, "."); v != nil && scope.Parent == nil && r.model.Root.Get(top) != nil {
		v = either(v, libraryRef(r.model.Find(m.Name+"."+name)))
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
		return either(link.library, refer(ref{is: isPackage, pkg: link.pkg}))
	}
	return either(link.library, r.export(link.pkg, i.Name, fuel-1))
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
	if m := p.Module; m != nil && fuel > 0 {
		if v := r.bound(m, m.Scope(), name, fuel); v != nil {
			return v
		}
	}
	if below, ok := r.index.Below(p, name); ok {
		return refer(ref{is: isPackage, pkg: below})
	}
	if p.Module == nil {
		return nil
	}
	return r.starred(p.Module, name, fuel)
}

func (r *run) starred(m *index.Module, name string, fuel int) *Value {
	r.read(m, name)
	r.read(m, imports)
	for _, star := range slices.Backward(m.Stars()) {
		link := r.link(star)
		if link.library != nil && link.library.refs[0].lib.Members[name] != nil {
			return libraryRef(link.library.refs[0].lib.Get(name))
		}
		if link.local && fuel > 0 {
			if v := r.export(link.pkg, name, fuel/2); v != nil {
				return v
			}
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
		case scope.Parent != nil && annotation.OK() && (f.annotated(annotation).fixed || f.patterned(annotation, b.Value)):
			v = either(v, number)
		case b.Value.OK():
			v = either(v, f.eval(b.Value))
		default:
			v = either(v, f.annotated(annotation))
		}
	}
	writers := r.writers(q.place)[q.name]
	if v != nil && (len(bindings) > 1 || writers != nil || scope.Parent != nil || q.name != strings.ToUpper(q.name) || v.size == 0 && v.closed) {
		v = v.loose()
	}
	return &summary{returns: either(v, r.storedIn(q.place, q.name))}
}

// storedIn gives what functions store in a variable of their module or class, or nil.
func (r *run) storedIn(owner place, name string) (v *Value) {
	for _, writer := range r.writers(owner)[name] {
		if written := r.demand(query{about: aFunction, place: place{owner.module, writer}}).variable(name); written != nil {
			v = either(v, written.maybe())
		}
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
