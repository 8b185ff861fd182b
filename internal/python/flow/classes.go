package flow

import (
	"slices"

	"sentinel/internal/python/flow/model"
	"sentinel/internal/python/index"
	"sentinel/internal/python/syntax"
)

// ancestry lists a class and its bases in the order of lookup. Libraries' classes are among them.
// A call that may go to many overrides asks for each of theirs many times, so the run keeps them.
func (r *run) ancestry(class place) []ref {
	if !class.node.Field(syntax.FieldSuperclasses).OK() {
		return []ref{{is: isClass, place: class}}
	}
	key := uint64(class.module.Place)<<32 | uint64(class.node.ID())
	if refs, known := r.ancestries[key]; known {
		r.demands++
		return refs
	}
	refs := r.demand(query{about: aClass, place: class}).returnedRefs()
	if refs == nil {
		refs = []ref{{is: isClass, place: class}}
	}
	if r.ancestries == nil {
		r.ancestries = map[uint64][]ref{}
	}
	r.ancestries[key] = refs
	return refs
}

func (r *run) findAncestry(class place) []ref {
	all := []ref{{is: isClass, place: class}}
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
				more = r.ancestry(parent.place)
			} else if parent.is != isLibrary {
				continue
			}
			kept := slices.DeleteFunc(slices.Clone(all[1:]), func(a ref) bool { return slices.Contains(more, a) })
			all = union(append(all[:1:1], kept...), more)
		}
	}
	return all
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
				return join(stored, f.libraryValue(at, n))
			}
			continue
		}
		entry := f.entries(class.place)[name]
		if entry.stored {
			stored = join(stored, f.demand(query{about: anAttribute, place: class.place, name: name, mode: mode{outsider: f.outsider}}).returns)
		}
		if member := entry.defined; entry.inBody {
			if member == nil {
				member = some(f.bound(class.module, class.module.Inside(class.node), name, maxHops))
			}
			return join(stored, f.bind(member, object, of.is != isClass, n))
		}
	}
	if name == "request" && (stored == nil || stored.refs == nil) {
		return nil
	}
	return stored
}

// classEntry is what a class's own text says of a name.
type classEntry struct {
	stored  bool   // a method stores into the attribute
	inBody  bool   // the class's body binds it
	defined *Value // if that is done by one def or class
}

func (e *Engine) entries(class place) map[string]classEntry {
	return e.modules[class.module.Place].entries.get(class.node.ID(), func() map[string]classEntry {
		entries, writers, scope := map[string]classEntry{}, e.writers(class), class.module.Inside(class.node)
		for name := range writers {
			entries[name] = classEntry{stored: true}
		}
		for _, name := range scope.Names() {
			entry := classEntry{stored: writers[name] != nil, inBody: true}
			if own := scope.Own(name); len(own) == 1 && own[0].Kind == index.Defined {
				entry.defined = definition(place{class.module, own[0].Symbol.Node})
			}
			entries[name] = entry
		}
		return entries
	})
}

// bind makes methods of the functions in a class's member.
func (f *frame) bind(member, object *Value, isObject bool, n syntax.Node) *Value {
	if len(member.refs) == 0 || member.refs[0].is != isFunction {
		return member
	}
	fn := f.function(member.refs[0].place)
	if !fn.hasSelf() || !isObject && fn.binding != classMethod {
		return member
	}
	method := (&Value{refs: []ref{{is: isMethod, place: fn.place}}, fields: []field{{key: selfField, value: object}}}).sealed()
	if fn.binding == propertyGetter {
		receiver := piece{value: object}
		if n.Kind() == syntax.Attribute {
			receiver.node = n.First()
		}
		return f.apply(method, &call{node: n, receiver: receiver})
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
			found = join(found, v)
		}
	}
	return found
}

// attributeSummary gathers what a class's methods store in an attribute.
func (r *run) attributeSummary(q query) *summary {
	var v *Value
	for _, writer := range r.writers(q.place)[q.name] {
		fn := r.function(place{q.module, writer})
		self := r.demand(query{about: aFunction, place: fn.place}).variable(selfField)
		if q.outsider && isShipped(fn) {
			self = join(self, r.newFrame(fn.module, fn.scope.Parent).callAsOutsider(fn))
		}
		if stored, ok := some(self).field("." + q.name); ok {
			v = join(v, stored.value.loose())
		}
		v = r.withRegistered(v, fn.place, q.name)
	}
	return &summary{returns: v}
}

// construct makes an object. Its constructor runs only if it is given something to follow.
func (f *frame) construct(class place, c *call) *Value {
	object := refer(ref{is: isInstance, exact: true, place: class})
	if !c.carries() && !slices.ContainsFunc(c.args, func(a argument) bool { return a.value.IsInstance() && a.node.Kind() == syntax.Identifier }) {
		return object
	}
	if initialiser := f.method(object, "__init__"); initialiser != nil && !c.carries() {
		return f.keeping(object, f.function(initialiser.refs[0].place), c)
	} else if initialiser != nil {
		made := &call{node: c.node, receiver: piece{value: object}, args: c.args, self: object}
		f.apply(initialiser, made)
		return made.self
	}
	f.storeKeywords(recordIn(object), c)
	f.storeListed(class, c)
	for _, base := range f.ancestry(class) {
		if f.reach(base.lib, c); base.lib != nil && base.lib.Does == model.Dict {
			return join(object, mappingFrom(c))
		}
	}
	return f.fillRecord(object, class, c)
}

// fillRecord gives an object its arguments as attributes, as data classes and models do.
func (f *frame) fillRecord(object *Value, class place, c *call) *Value {
	var names []string
	for statement := range class.node.Field(syntax.FieldBody).Each() {
		if declaration := statement.First(); declaration.Field(syntax.FieldType).OK() {
			names = append(names, declaration.First().Text())
		}
	}
	for i, a := range c.args {
		switch {
		case a.keyword != "":
			object = object.with("."+a.keyword, f.validated(object, a.keyword, a.value, asModel))
		case a.stars > 0:
			object = join(object, blend(a.value))
		case i < len(names):
			object = object.with("."+names[i], a.value)
		}
	}
	return object
}

// keeping gives a new object those of its constructor's arguments that are objects and that it plainly keeps, for they may change later.
func (f *frame) keeping(object *Value, initialiser *function, c *call) *Value {
	for i, p := range match(initialiser.parameters[1:], c.args) {
		if p.value == nil || !p.value.IsInstance() {
			continue
		}
		for _, use := range initialiser.scope.Uses(initialiser.parameters[i+1].Name.Text()) {
			if target := use.Parent().First(); use.Parent().Kind() == syntax.Assignment && target.Kind() == syntax.Attribute && target.First().Text() == "self" {
				object = object.with("."+target.Name(), p.value)
			}
		}
	}
	return object
}

// callSetter runs the setter of a property that is assigned to, and reports whether there is one.
func (f *frame) callSetter(name string, c *call) (found bool) {
	object := c.receiver.value
	if !c.carries() || !object.IsInstance() {
		return false
	}
	for _, class := range f.ancestry(object.refs[slices.IndexFunc(object.refs, func(r ref) bool { return r.is == isInstance })].place) {
		if class.is != isClass {
			continue
		}
		for _, b := range class.module.Inside(class.node).Own(name) {
			if b.Kind == index.Defined && bindingOf(b.Symbol.Node) == propertySetter {
				setter := ref{is: isMethod, place: place{class.module, b.Symbol.Node}}
				f.apply(refer(setter).with(selfField, object), c)
				return true
			}
		}
	}
	return false
}
