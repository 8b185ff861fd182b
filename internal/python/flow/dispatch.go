package flow

import (
	"slices"
	"strings"

	"sentinel/internal/python/index"
	"sentinel/internal/python/syntax"
)

// usersOf lists, from all modules, the classes that have a base of some name, the definitions that have a
// decorator of that name, the calls of it that a module's top level makes, and the calls that route to it as a class.
func (r *run) usersOf(name string) []place {
	r.reads.own.Add(searchFor(name))
	return r.users.find(r.index, name, func(m *index.Module, visit func(string, place)) {
		eachUse(m, func(name string, user syntax.Node) { visit(name, place{m, user}) })
	})
}

// eachUse visits what usersOf lists, for one module.
func eachUse(m *index.Module, visit func(name string, user syntax.Node)) {
	named := func(used, user syntax.Node) {
		if used.Is(syntax.Subscript, syntax.Call) {
			used = used.First()
		}
		name := used.Name()
		if own := m.Scope().Own(name); used.Kind() == syntax.Identifier && len(own) > 0 && own[0].Kind == index.Imported && own[0].Import.Name != "" {
			name = own[0].Import.Name
		}
		if user.OK() {
			visit(name, user)
		}
	}
	for _, s := range m.Symbols() {
		for _, decorator := range s.Node.Decorators() {
			named(decorator, s.Node)
		}
		if s.IsClass() {
			for _, base := range s.Node.Arguments() {
				named(base.Value, s.Node)
			}
		}
	}
	for statement := range m.Root().Each() {
		if n := statement.First(); statement.Kind() == syntax.ExpressionStatement && n.Kind() == syntax.Call {
			named(n, n)
		}
	}
	if source := m.Root().Text(); !strings.Contains(source, "as_view") && !strings.Contains(source, "add_resource") {
		return
	}
	for n := range m.Root().Find(syntax.Call) {
		if n.Name() == "as_view" {
			named(n.First().First(), n.Enclosing(syntax.Call))
		} else if n.Name() == "add_resource" {
			named(n.Argument(0, "resource"), n)
		}
	}
}

// subclasses lists the classes below one, at any depth.
func (r *run) subclasses(class place) []place {
	all := []place{class}
	for i := 0; i < len(all); i++ {
		for _, user := range r.usersOf(all[i].node.Name()) {
			if user.node.Kind() == syntax.Class && !slices.Contains(all, user) && r.inherits(user, all[i]) {
				all = append(all, user)
			}
		}
	}
	return all[1:]
}

func (r *run) inherits(class, base place) bool {
	return slices.ContainsFunc(r.ancestry(class), func(above ref) bool { return above.is == isClass && above.place == base })
}

// overriders lists the subclasses that define a method anew.
func (r *run) overriders(q query) *summary {
	var refs []ref
	for _, class := range r.demand(query{about: aFamily, place: q.place}).returnedRefs() {
		if len(class.module.Inside(class.node).Own(q.name)) > 0 {
			refs = append(refs, class)
		}
	}
	return &summary{returns: refer(refs...)}
}

func (r *run) familySummary(q query) *summary {
	if q.name != "" {
		return r.overriders(q)
	}
	var refs []ref
	for _, class := range r.subclasses(q.place) {
		refs = append(refs, ref{is: isInstance, place: class})
	}
	return &summary{returns: refer(refs...)}
}

func (s *summary) returnedRefs() []ref { return some(s.returns).refs }

// dispatch lists what a call of a method may run: the method that was found, and its overrides in the
// subclasses that the object may be of. Those matter if they are given taint, or if the method is abstract.
func (f *frame) dispatch(callee *Value, name string, c *call) []*Value {
	targets, object := []*Value{callee}, c.receiver.value
	abstract := len(callee.refs) == 0 || callee.refs[0].is == isMethod && f.function(callee.refs[0].place).abstract
	if f.outsider || name[0] == '_' && len(name) > 1 && name[1] == '_' || !c.carries() && !object.Tainted() && (!abstract || !c.isUsed()) {
		return targets
	}
	for _, r := range object.refs {
		if r.is != isInstance || r.exact {
			continue
		}
		for _, class := range f.demand(query{about: aFamily, place: r.place, name: name}).returnedRefs() {
			below := *object
			below.refs = []ref{class}
			if method := f.method(&below, name); method != nil && !slices.Contains(callee.refs, method.refs[0]) {
				targets = append(targets, method)
			}
		}
	}
	return targets
}

// narrowed is an object as a method of some class gets it: it is of no unrelated class.
func (f *frame) narrowed(object *Value, class place) *Value {
	if len(object.refs) < 2 {
		return object
	}
	next := *object
	next.refs = slices.DeleteFunc(slices.Clone(object.refs), func(r ref) bool { return r.is == isInstance && !f.inherits(r.place, class) })
	return &next
}

// registered gives the functions and classes that are handed to a function which keeps its
// argument: as their decorator, or by a call at the top of a module. It is nil for none.
func (r *run) registered(writer place) (all *Value) {
	keeper := writer.node
	for outer := keeper.Enclosing(syntax.Function); outer.OK(); outer = outer.Enclosing(syntax.Function) {
		keeper = outer
	}
	if keeper.Name() == "__init_subclass__" {
		return r.classesBelow(place{writer.module, keeper.Enclosing(syntax.Class)})
	}
	for _, user := range r.usersOf(keeper.Name()) {
		if user.node.Kind() != syntax.Call {
			all = join(all, definition(user))
			continue
		}
		for _, a := range user.node.Arguments() {
			if a.Value.Is(syntax.Identifier, syntax.Attribute, syntax.Call) {
				if v := r.newFrame(user.module, user.module.Scope()).eval(a.Value); v.refs != nil {
					all = join(all, refer(v.refs...))
				}
			}
		}
	}
	return all
}

// classesBelow is any of the subclasses of a class.
func (r *run) classesBelow(class place) (all *Value) {
	for _, below := range r.demand(query{about: aFamily, place: class}).returnedRefs() {
		all = join(all, definition(below.place))
	}
	return all
}

// keepsArgument reports whether a function puts one of its parameters, as it is, into a container.
func keepsArgument(fn *function, container string) bool {
	for n := range fn.node.Find(syntax.Assignment, syntax.Call) {
		kept, into := n.Field(syntax.FieldRight), n.First()
		if n.Kind() == syntax.Call && written(n).OK() && len(n.Arguments()) > 0 {
			kept = n.Arguments()[len(n.Arguments())-1].Value
		} else if into.Kind() != syntax.Subscript {
			continue
		}
		if own := fn.scope.Bindings(kept.Text()); into.First().Name() == container && len(own) == 1 && own[0].Kind == index.Parameter {
			return true
		}
	}
	return false
}

// withRegistered adds to a container what one of its writers is handed, if it keeps that.
func (r *run) withRegistered(container *Value, writer place, name string) *Value {
	if !keepsArgument(r.function(writer), name) {
		return container
	}
	if members := r.registered(writer); members != nil {
		return join(container, (&Value{form: some(container).form, rest: members}).sealed())
	}
	return container
}
