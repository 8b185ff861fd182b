package flow

import (
	"strings"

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
			v, types = f.sourcedByType(some(libraryRef(f.model.find(types[0]))), p.Name), types[1:]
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
		if base.lib != nil && base.lib.hasSource && base.lib.handler != nil {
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
	t := taint{kind: unseen}.through(f.at(p.Name), "", name)
	switch {
	case typed.fixed || typed.kinds&yieldsTaint != 0:
		return typed
	case typed.refs == nil && isRequest(name):
		return some(libraryRef(f.requestType(fn.module)))
	case route != nil && typed.Name() == "" && route.fills(name):
		if t.kind = untrusted; p.Type.OK() && p.Type.Name() != "str" && typed.refs == nil {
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
	for _, numeric := range []string{"<int:%>", "<float:%>", "<uuid:%>", "<slug:%>", "<%:int>", "{%:int}", `{%:\d+}`, `<%>\d+)`, "<%>[0-9]+)"} {
		if strings.Contains(e.path, strings.Replace(numeric, "%", name, 1)) {
			return false
		}
	}
	return !e.onlyFromPath || strings.Contains(e.path, Hole) || strings.Contains(e.path, name) && strings.ContainsAny(e.path, "<:") ||
		name == "kwargs" && strings.Contains(e.path, "<")
}

// dependency is the value of a parameter that a framework computes by calling a function, or nil.
func (f *frame) dependency(p syntax.Parameter) *Value {
	if p.Type.Is(syntax.Identifier, syntax.Attribute) {
		if v := f.eval(p.Type).Setting(dependsField); v != nil {
			return v
		}
	}
	return either(f.dependencyIn(p.Default), f.dependencyIn(p.Type))
}

// dependsField is the Setting of an alias of a type that holds its dependency's value.
const dependsField = "depends"

func (f *frame) annotatedAlias(n syntax.Node, class *Value) *Value {
	if v := f.dependencyIn(n); v != nil {
		return class.with("("+dependsField, v)
	}
	return class
}

func (f *frame) dependencyIn(holder syntax.Node) *Value {
	for n := range holder.Find(syntax.Call) {
		if refs := f.eval(n.First()).refs; len(refs) == 0 || refs[0].lib == nil || refs[0].lib.does != "depends" {
			continue
		}
		provider := f.eval(n.Argument(0, "dependency"))
		if len(provider.refs) > 0 && provider.refs[0].is == isFunction {
			return some(f.demand(query{about: aDependency, place: provider.refs[0].place}).returns).entered()
		}
		return f.instanceOf(provider)
	}
	return nil
}
