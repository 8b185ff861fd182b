package flow

import (
	"slices"
	"strings"

	"sentinel/internal/python/flow/model"
	"sentinel/internal/python/syntax"
)

// seed gives the parameters of a function with no caller in sight their values.
func (f *frame) seed(fn *function, route *entry) []input {
	var inputs []input
	var types []string
	if route != nil {
		types = route.types
	}
	for i, p := range fn.parameters {
		name := p.Name.Text()
		var v *Value
		switch {
		case i == 0 && fn.binding == "classmethod":
			v = refer(ref{is: isClass, place: fn.class})
		case i == 0 && fn.hasSelf() && (types == nil || oneOf(name, "self cls")):
			v = f.self(fn.class)
		case len(types) > 0:
			v, types = f.sourcedByType(some(libraryRef(f.model.Find(types[0]))), p.Name), types[1:]
		default:
			v = f.seedParameter(fn, p, route)
		}
		inputs = append(inputs, input{name, piece{value: v}})
	}
	return inputs
}

// self is an object of a class. One whose base has sources is worth following into the functions that it is passed to.
func (f *frame) self(class place) *Value {
	v := refer(ref{is: isInstance, place: class})
	for _, base := range f.ancestry(class) {
		if base.lib != nil && base.lib.HasSource && base.lib.Handler != nil {
			return v.with("base", refer(base))
		}
	}
	return v
}

func (f *frame) seedParameter(fn *function, p syntax.Parameter, route *entry) *Value {
	name, typed := p.Name.Text(), f.annotated(p.Type)
	if dependency := f.dependency(p); dependency != nil {
		return either(dependency, typed)
	}
	if name == "form" && typed.refs == nil && fn.class.module != nil {
		typed = f.instanceOf(f.attribute(refer(ref{is: isClass, place: fn.class}), "form_class", p.Name))
	}
	t := taint{kind: unseen}.through(f.at(p.Name), "", name)
	switch {
	case typed.fixed || typed.kinds&yieldsTaint != 0:
		return typed
	case typed.refs == nil && isRequest(name):
		return some(libraryRef(f.requestType(fn.module)))
	case route != nil && typed.Name() == "" && route.fills(name) && !f.confines(route.path, name) && !f.patterned(p.Type, p.Default):
		if t.kind = route.kind; p.Type.OK() && p.Type.Name() != "str" && typed.refs == nil || slices.Contains(route.bodies, name) {
			t.traits = parsed
		}
		if strings.Contains(p.Type.Text(), "Upload") {
			t.traits = upload
		}
	case route != nil || !fn.suspect || typed.refs != nil:
		return typed
	}
	v := (&Value{refs: typed.refs, taints: []taint{t}}).sealed()
	if p.Stars == 2 {
		return mappingOf(v)
	}
	return v
}

// fills reports whether the request chooses a parameter's text.
func (e *entry) fills(name string) bool {
	if slices.Contains(e.harmless, name) {
		return false
	}
	for _, numeric := range []string{"<int:%>", "<float:%>", "<uuid:%>", "<slug:%>", "<%:int>", "{%:int}", "<%:float>", "{%:uuid}", "):%>"} {
		if strings.Contains(e.path, strings.Replace(numeric, "%", name, 1)) {
			return false
		}
	}
	return !e.onlyFromPath || strings.Contains(e.path, Hole) || strings.Contains(e.path, name) && strings.ContainsAny(e.path, "<:") ||
		name == "kwargs" && strings.Contains(e.path, "<")
}

// confines reports whether a URL pattern gives a parameter a regular expression that lets nothing dangerous through.
func (f *frame) confines(path, name string) bool {
	for _, ends := range [][2]string{{"(?P<" + name + ">", ")"}, {"<" + name + ":re:", ">"}, {"{" + name + `:\`, "}"}} {
		if _, rest, found := strings.Cut(path, ends[0]); found {
			pattern, _, _ := strings.Cut(rest, ends[1])
			if strings.HasSuffix(ends[0], `\`) {
				pattern = `\` + pattern
			}
			return f.provenBy(pattern, true) == allRules
		}
	}
	return false
}

// dependency is the value of a parameter that a framework computes by calling a function, or nil.
func (f *frame) dependency(p syntax.Parameter) *Value {
	if p.Type.Is(syntax.Identifier, syntax.Attribute) {
		if v := f.eval(p.Type).Setting(dependsField); v != nil {
			return v
		}
	}
	return either(f.dependencyIn(p.Default, p.Type), f.dependencyIn(p.Type, p.Type))
}

// dependsField is the Setting of an alias of a type that holds its dependency's value.
const dependsField = "depends"

func (f *frame) annotatedAlias(n syntax.Node, class *Value) *Value {
	if v := f.dependencyIn(n, n); v != nil {
		return class.with("("+dependsField, v)
	}
	return class
}

func (f *frame) dependencyIn(holder, annotation syntax.Node) *Value {
	for n := range holder.Find(syntax.Call) {
		if refs := f.eval(n.First()).refs; len(refs) == 0 || refs[0].lib == nil || refs[0].lib.Does != model.Depends {
			continue
		}
		provider := f.eval(n.Argument(0, "dependency"))
		if names := typeNames(annotation); len(names) > 0 && !n.Argument(0, "dependency").OK() {
			provider = f.eval(names[0])
		}
		if len(provider.refs) > 0 && provider.refs[0].is == isFunction {
			return some(f.demand(query{about: aDependency, place: provider.refs[0].place}).returns).entered()
		}
		return f.provided(f.instanceOf(provider), n)
	}
	return nil
}

// provided fills an object that a framework makes from the request: by its constructor's parameters, or else by its fields.
func (f *frame) provided(object *Value, n syntax.Node) *Value {
	if !object.IsInstance() {
		return object
	}
	if initialiser := f.method(object, "__init__"); initialiser != nil {
		made := f.demand(query{about: aDependency, place: initialiser.refs[0].place}).variable(selfField)
		return either(object, made).entered()
	}
	if !declaresFields(object.refs[0].node) {
		return object
	}
	return either(object, tainted([]taint{taint{kind: untrusted}.through(f.at(n), "", n.Text())}))
}

func declaresFields(class syntax.Node) bool {
	return slices.ContainsFunc(class.Field(syntax.FieldBody).Children(), func(s syntax.Node) bool { return s.First().Field(syntax.FieldType).OK() })
}
