package flow

import (
	"cmp"
	"slices"

	"sentinel/internal/python/flow/model"
	"sentinel/internal/python/syntax"
)

// annotated is an object of the type that an annotation names.
func (f *frame) annotated(annotation syntax.Node) *Value {
	var v *Value
	for _, name := range typeNames(annotation) {
		if oneOf(name.Name(), harmlessTypes) {
			v = join(v, number)
			continue
		}
		v = join(v, f.instanceOf(f.typeNamed(name)))
	}
	return some(v)
}

// typeNamed evaluates a type's name, which may be in quotes.
func (f *frame) typeNamed(n syntax.Node) *Value {
	name, isQuoted := n.StringValue()
	if !isQuoted {
		return f.eval(n)
	}
	if owner := f.scope.Owner(name); owner != nil && owner.Parent == nil {
		return some(f.global(name, owner))
	}
	return unknown
}

const harmlessTypes = "int float bool Decimal UUID UUID4 date datetime time timedelta Literal PositiveInt conint"

func (f *frame) instanceOf(class *Value) *Value {
	var refs []ref
	for _, r := range class.refs {
		if r.is == isClass {
			if slices.ContainsFunc(f.ancestry(r.place), func(a ref) bool { return a.lib != nil && a.lib.Does == model.Enum }) {
				return number
			}
			refs = append(refs, ref{is: isInstance, place: r.place})
		} else if r.is == isLibrary && r.lib.Members != nil {
			refs = append(refs, r)
		}
	}
	if refs == nil {
		return unknown
	}
	return refer(refs...)
}

// typeNames lists the types that an annotation allows, without None.
func typeNames(n syntax.Node) []syntax.Node {
	switch n = n.Unparen(); n.Kind() {
	case syntax.Identifier, syntax.Attribute, syntax.String:
		return []syntax.Node{n}
	case syntax.GenericType, syntax.Subscript:
		parameters := n.Fields(syntax.FieldSubscript)
		if n.Kind() == syntax.GenericType {
			parameters = n.Child(syntax.TypeParameter).Children()
		}
		switch name := n.First().Name(); {
		case name == "Annotated" && len(parameters) > 0:
			return typeNames(parameters[0])
		case oneOf(name, "List list Set set Sequence") && len(parameters) == 1 && oneOf(parameters[0].Name(), harmlessTypes):
		case name != "Optional" && name != "Union":
			return []syntax.Node{n.First()}
		}
		return typeNamesOf(parameters)
	case syntax.Binary, syntax.UnionType:
		return typeNamesOf(n.Children())
	}
	return nil
}

func typeNamesOf(nodes []syntax.Node) []syntax.Node {
	var names []syntax.Node
	for _, n := range nodes {
		names = append(names, typeNames(n)...)
	}
	return names
}

// typeIn is annotated for a part of a function's signature.
func (f *frame) typeIn(fn *function, annotation syntax.Node) *Value {
	switch text := annotation.Text(); {
	case oneOf(text, "str None Any bytes object dict list"):
		return unknown
	case oneOf(text, harmlessTypes):
		return number
	}
	return f.around(fn).annotated(annotation)
}

// elementOf is an object of the type X in `list[X]`.
func (f *frame) elementOf(annotation syntax.Node) *Value {
	if n := annotation.Unparen(); n.Is(syntax.GenericType, syntax.Subscript) && oneOf(n.First().Name(), "List list Set set Sequence") {
		return f.annotated(cmp.Or(n.Field(syntax.FieldSubscript), n.Child(syntax.TypeParameter).First()))
	}
	return unknown
}
