package flow

import (
	"slices"

	"sentinel/internal/python/flow/model"
	"sentinel/internal/python/syntax"
)

// maxAncestors bounds the classes that are searched for a member.
const maxAncestors = 24

// ancestry lists a class and its bases in the order of lookup. Libraries' classes are among them.
func (r *run) ancestry(class place) []ref {
	if !class.node.Field(syntax.FieldSuperclasses).OK() {
		return []ref{{is: isClass, place: class}}
	}
	if all := r.demand(query{about: aClass, place: class}).returns; all != nil {
		return all.refs
	}
	return []ref{{is: isClass, place: class}}
}

func (r *run) findAncestry(class place) []ref {
	if known, ok := r.ancestries[class.node]; ok {
		return known
	}
	all := []ref{{is: isClass, place: class}}
	if r.ancestries[class.node] = all; len(r.ancestries) > 2*maxAncestors {
		return all
	}
	f := r.newFrame(class.module, class.module.ScopeOf(class.node))
	for _, base := range class.node.Arguments() {
		if base.Value.Kind() == syntax.Subscript {
			base.Value = base.Value.First()
		}
		if base.Keyword != "" {
			continue
		}
		for _, parent := range f.eval(base.Value).refs {
			more := []ref{parent}
			if parent.is == isClass {
				more = r.findAncestry(parent.place)
			} else if parent.is != isLibrary {
				continue
			}
			kept := slices.DeleteFunc(slices.Clone(all[1:]), func(a ref) bool { return slices.Contains(more, a) })
			all = slices.Concat(all[:1], kept, more)
		}
	}
	r.ancestries[class.node] = all[:min(len(all), maxAncestors)]
	return r.ancestries[class.node]
}

// classMember is an attribute of a class or of its object, or nil.
func (f *frame) classMember(object *Value, of ref, name string, n syntax.Node) *Value {
	ancestry := f.ancestry(of.place)
	if of.is == isSuper {
		self, _ := object.field(selfField)
		ancestry, object = ancestry[1:], some(self.value)
	}
	var stored *Value
	for _, class := range ancestry {
		if class.is == isLibrary {
			if at := class.lib.Get(name); at != nil {
				return either(stored, f.libraryValue(at, n))
			}
			continue
		}
		if stored == nil && f.writers(class.place)[name] != nil {
			stored = f.demand(query{about: anAttribute, place: class.place, name: name}).returns
		}
		if scope := class.module.Inside(class.node); len(scope.Own(name)) > 0 {
			return either(stored, f.bind(some(f.bound(class.module, scope, name, maxHops)), object, of.is != isClass, n))
		}
	}
	if name == "request" && (stored == nil || stored.refs == nil) {
		return nil
	}
	return stored
}

// bind makes methods of the functions in a class's member.
func (f *frame) bind(member, object *Value, isObject bool, n syntax.Node) *Value {
	if len(member.refs) == 0 || member.refs[0].is != isFunction {
		return member
	}
	fn := f.function(member.refs[0].place)
	if !fn.hasSelf() || !isObject && fn.binding != "classmethod" {
		return member
	}
	method := (&Value{refs: []ref{{is: isMethod, place: fn.place}}, fields: []field{{key: selfField, value: object}}}).sealed()
	if fn.binding == "property" {
		return f.apply(method, &call{node: n, receiver: piece{value: object}})
	}
	return method
}

// method finds a method that the repository defines for an object, or nil.
func (f *frame) method(object *Value, name string) *Value {
	var found *Value
	for _, r := range object.refs {
		if r.is != isInstance {
			continue
		}
		if v := f.classMember(object, r, name, syntax.Node{}); v != nil && len(v.refs) > 0 && v.refs[0].is == isMethod {
			found = either(found, v)
		}
	}
	return found
}

// attributeSummary gathers what a class's methods store in an attribute.
func (r *run) attributeSummary(q query) *summary {
	var v *Value
	for _, writer := range r.writers(q.place)[q.name] {
		self := r.demand(query{about: aFunction, place: place{q.module, writer}}).variable(selfField)
		if stored, ok := some(self).field("." + q.name); ok {
			v = either(v, stored.value.loose())
		}
	}
	return &summary{returns: v}
}

// construct makes an object. Its constructor runs only if it is given something to follow.
func (f *frame) construct(class place, c *call) *Value {
	object := refer(ref{is: isInstance, place: class})
	if !c.carries() {
		return object
	}
	if initialiser := f.method(object, "__init__"); initialiser != nil {
		made := &call{node: c.node, receiver: piece{value: object}, args: c.args, self: object}
		f.apply(initialiser, made)
		return made.self
	}
	for _, base := range f.ancestry(class) {
		if f.reach(base.lib, c); base.lib != nil && base.lib.Does == model.Dict {
			return either(object, mappingFrom(c))
		}
	}
	return fillRecord(object, class, c)
}

// fillRecord gives an object its arguments as attributes, as data classes and models do.
func fillRecord(object *Value, class place, c *call) *Value {
	var names []string
	for statement := range class.node.Field(syntax.FieldBody).Each() {
		if declaration := statement.First(); declaration.Field(syntax.FieldType).OK() {
			names = append(names, declaration.First().Text())
		}
	}
	for i, a := range c.args {
		switch {
		case a.keyword != "":
			object = object.with("."+a.keyword, a.value)
		case a.stars > 0:
			object = either(object, blend(a.value))
		case i < len(names):
			object = object.with("."+names[i], a.value)
		}
	}
	return object
}
