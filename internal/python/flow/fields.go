package flow

import (
	"strings"

	"sentinel/internal/python/index"
	"sentinel/internal/python/syntax"
)

// cleaned is a form's or a schema's data, each field as its declaration and its validators leave it.
func (f *frame) cleaned(form, data *Value) *Value {
	if len(form.refs) != 1 || !form.IsInstance() {
		return data
	}
	raw, seen := data.derived(), map[string]bool{}
	for _, class := range f.ancestry(form.refs[0].place) {
		if class.is != isClass {
			continue
		}
		scope := class.module.Inside(class.node)
		for _, member := range scope.Names() {
			name := strings.TrimPrefix(strings.TrimPrefix(member, "clean_"), "validate_")
			isField := scope.Own(member)[0].Value.Kind() == syntax.Call
			if seen[name] || len(data.fields) >= maxItems || !isField && name == member {
				continue
			}
			if seen[name] = true; len(scope.Own(name)) > 0 && scope.Own(name)[0].Value.Kind() == syntax.Call && some(f.bound(class.module, scope, name, maxHops)).fixed {
				data = data.with("["+name, number)
			} else if v := f.validated(form, name, raw, asForm); v != raw {
				data = data.with("["+name, v.readUnder(class.place, readAsAttribute, name))
			}
		}
	}
	return data
}

// parsedArguments is cleaned for a parser whose variable is given its fields by add_argument.
func (f *frame) parsedArguments(parser syntax.Node, data *Value) *Value {
	if bindings := f.scope.Bindings(parser.Text()); len(bindings) != 1 || bindings[0].Kind != index.Assigned {
		return data
	}
	for _, use := range f.scope.Uses(parser.Text()) {
		f.steps += maxItems
		added := use.Parent().Parent()
		name, named := added.Argument(0, "name").StringValue()
		cast := added.Argument(-1, "type").Name()
		if named && added.Name() == "add_argument" && len(data.fields) < maxItems &&
			(oneOf(cast, harmlessTypes) || strings.HasPrefix(cast, "bool") || added.Argument(-1, "choices").OK()) {
			data = data.with("["+name, number).with("."+name, number)
		}
	}
	return data
}

// numericArguments lists the arguments that a GraphQL resolver's field, or a mutation's Arguments, declare as no text.
func numericArguments(fn *function) (names []string) {
	if fn.class.module == nil {
		return nil
	}
	declared, isResolver := strings.CutPrefix(fn.node.Name(), "resolve_")
	if !isResolver {
		declared = "Arguments"
	}
	for _, b := range fn.module.Inside(fn.class.node).Own(declared) {
		for n := range b.Name.Parent().Find(syntax.KeywordArgument, syntax.Assignment) {
			if n.First() != b.Name && oneOf(n.First().Next().Name(), "Int Float Boolean Decimal UUID Date DateTime") {
				names = append(names, n.First().Text())
			}
		}
	}
	return names
}
