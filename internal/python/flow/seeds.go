package flow

import (
	"slices"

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
		case i == 0 && fn.binding == classMethod:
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
	if base := f.handlerOf(class); base != nil {
		return v.with("base", libraryRef(base))
	}
	return v
}

// handlerOf finds a base of a class that answers requests and has sources, or nil.
func (f *frame) handlerOf(class place) *model.Member {
	for _, base := range f.ancestry(class) {
		if base.lib != nil && base.lib.HasSource && base.lib.Handler != nil {
			return base.lib
		}
	}
	return nil
}

func (f *frame) seedParameter(fn *function, p syntax.Parameter, route *entry) *Value {
	name, typed := p.Name.Text(), f.annotated(p.Type)
	if dependency := f.dependency(p); dependency != nil {
		return join(dependency, typed)
	}
	if name == "form" && typed.refs == nil && fn.class.module != nil {
		typed = f.instanceOf(f.attribute(refer(ref{is: isClass, place: fn.class}), "form_class", p.Name))
	}
	var v *Value
	switch {
	case typed.fixed || typed.kinds&yieldsTaint != 0:
		return typed
	case route != nil && slices.ContainsFunc(slices.Collect(p.Type.Find(syntax.Identifier)), isRunContext):
		return typed
	case typed.refs == nil && isRequest(name):
		return some(libraryRef(f.requestType(fn.module)))
	case route != nil && route.fills(name) && f.elementOf(p.Type).IsInstance():
		return listOf(f.sent(fn, p, f.elementOf(p.Type), route))
	case route != nil && typed.Name() == "" && route.fills(name):
		v = f.controlled(f.sent(fn, p, typed, route), fn, p, route.controls)
	case route != nil || !fn.suspect || typed.refs != nil:
		return typed
	default:
		v = tainted([]taint{f.begin(unseen, p.Name, name, "argument")})
	}
	if p.Stars == 2 {
		return mappingOf(v)
	}
	return v
}

// isRunContext knows the types by which a tool asks its framework for the state of the run, which the model does not send.
func isRunContext(name syntax.Node) bool {
	return oneOf(name.Name(), "Context RunContext RunContextWrapper ToolContext ToolRuntime")
}

// dependency is the value of a parameter that a framework computes by calling a function, or nil.
func (f *frame) dependency(p syntax.Parameter) *Value {
	if p.Type.Is(syntax.Identifier, syntax.Attribute) {
		if v := f.eval(p.Type).Setting(dependsField); v != nil {
			return v
		}
	}
	return join(f.dependencyIn(p.Default, p.Type), f.dependencyIn(p.Type, p.Type))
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
		return join(object, made).entered()
	}
	if !declaresFields(object.refs[0].node) {
		return object
	}
	return join(object, tainted([]taint{f.begin(untrusted, n, "", "query")}))
}

func declaresFields(class syntax.Node) bool {
	return slices.ContainsFunc(class.Field(syntax.FieldBody).Children(), func(s syntax.Node) bool { return s.First().Field(syntax.FieldType).OK() })
}
