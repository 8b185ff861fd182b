package codemod

import (
	"cmp"
	"slices"
	"strings"

	"sentinel/internal/python/index"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/syntax"
)

// maxDepth bounds how many variables and calls a value is followed through.
const maxDepth = 12

// textMethods are the methods of str that return one.
const textMethods = "strip lstrip rstrip lower upper title capitalize casefold replace format join decode removeprefix removesuffix"

// always reports whether every value that an expression can have passes a test.
func (w *workspace) always(n syntax.Node, depth int, test func(n syntax.Node, depth int) bool) bool {
	if n = n.Unparen(); depth > maxDepth/2 {
		return false
	}
	switch n.Kind() {
	case syntax.Conditional:
		return w.always(n.First(), depth+1, test) && w.always(n.Children()[2], depth+1, test)
	case syntax.Identifier:
		bindings := w.reaching(n)
		if len(bindings) > 0 && !slices.ContainsFunc(bindings, func(b index.Binding) bool {
			return !given(b).OK() || !w.always(given(b), depth+1, test)
		}) {
			return true
		}
	}
	return test(n, depth)
}

// given returns the value of a binding, also that of `a` in `a, b = x, y`.
func given(b index.Binding) syntax.Node {
	targets := b.Name.Parent()
	values := targets.Parent().Field(syntax.FieldRight)
	if targets.Kind() != syntax.PatternList || targets.Parent().Kind() != syntax.Assignment || values.Kind() != syntax.ExpressionList ||
		len(targets.Children()) != len(values.Children()) || strings.Contains(targets.Text(), "*") {
		return b.Value
	}
	return values.Children()[slices.Index(targets.Children(), b.Name)]
}

// isConstant reports whether the source alone fixes an expression's value.
func (w *workspace) isConstant(n syntax.Node) bool { return w.always(n, 0, w.constant) }

func (w *workspace) constant(n syntax.Node, depth int) bool {
	switch n.Kind() {
	case syntax.Integer, syntax.Float, syntax.True, syntax.False, syntax.None, syntax.Token:
		return true
	case syntax.Identifier, syntax.Attribute:
		name := n.Name()
		return name == "__file__" || len(name) > 1 && name == strings.ToUpper(name) && !strings.HasPrefix(n.Text(), "request.") &&
			!slices.ContainsFunc(w.reaching(n), func(b index.Binding) bool { return body(b.Name).Kind() == syntax.Function })
	case syntax.Interpolation:
		return w.always(n.First(), depth+1, w.constant)
	case syntax.String, syntax.ConcatenatedString, syntax.Binary, syntax.Tuple, syntax.List:
		return !slices.ContainsFunc(n.Children(), func(part syntax.Node) bool {
			return part.Kind() != syntax.Other && !w.always(part, depth+1, w.constant)
		})
	}
	return false
}

// isNumber reports whether an expression is known to be an int or a float.
func (w *workspace) isNumber(n syntax.Node) bool { return w.always(n, 0, w.number) }

func (w *workspace) number(n syntax.Node, depth int) bool {
	switch n.Kind() {
	case syntax.Binary:
		return w.always(n.First(), depth+1, w.number) && w.always(n.Field(syntax.FieldRight), depth+1, w.number)
	case syntax.Call:
		return naming.Among(w.callee(n), "builtins.int builtins.float builtins.len") || naming.Among(n.Argument(-1, "type").Text(), "int float")
	}
	return n.Is(syntax.Integer, syntax.Float)
}

// annotation gives the declared type of the parameter that an expression names, or of a field of that parameter.
func (w *workspace) annotation(n syntax.Node) string {
	n = w.value(n)
	if n.Kind() != syntax.Attribute {
		_, p := w.parameter(n)
		return p.Type.Text()
	}
	if function, p := w.parameter(n.First()); p.Type.OK() {
		if class := w.Index.Definition(function.Module, p.Type); class != nil && class.IsClass() {
			for _, b := range class.Module.Inside(class.Node).Own(n.Name()) {
				return b.Name.Parent().Field(syntax.FieldType).Text()
			}
		}
	}
	return ""
}

// isText reports whether an expression is known to be a str.
func (w *workspace) isText(n syntax.Node) bool { return w.always(n, 0, w.text) }

func (w *workspace) text(n syntax.Node, depth int) bool {
	switch n.Kind() {
	case syntax.Binary:
		return naming.Among(n.Operator(), "+ %") && w.always(n.First(), depth+1, w.text)
	case syntax.Boolean:
		return n.Operator() == "or" && w.always(n.First(), depth+1, w.textOrNone) && w.always(n.Field(syntax.FieldRight), depth+1, w.text)
	case syntax.Subscript:
		return w.value(n.First()).Kind() == syntax.Attribute && naming.Among(w.value(n.First()).Name(), fields)
	case syntax.Call:
		return naming.Among(n.Name(), "str input "+textMethods) || isRequestField(n) && n.Argument(1, "default").Kind() == syntax.String
	}
	return n.Is(syntax.String, syntax.ConcatenatedString) || w.annotation(n) == "str" || w.isURLPart(n) || w.isAlwaysPassed(n, depth, w.text)
}

// isTextOrNone reports whether an expression is known to be a str wherever it has a value.
func (w *workspace) isTextOrNone(n syntax.Node) bool { return w.always(n, 0, w.textOrNone) }

func (w *workspace) textOrNone(n syntax.Node, depth int) bool {
	return n.Kind() == syntax.None || isRequestField(n) && !n.Argument(1, "default").OK() || naming.Among(strings.ReplaceAll(w.annotation(n), " ", ""), "Optional[str] str|None") ||
		w.isAlwaysPassed(n, depth, w.textOrNone) || w.text(n, depth)
}

// isURLPart reports whether an expression is a parameter that a route fills with text.
func (w *workspace) isURLPart(n syntax.Node) bool {
	function, _ := w.parameter(n)
	return function != nil && slices.ContainsFunc([]string{"<", "<string:", "<path:"}, func(opening string) bool {
		return strings.Contains(routesOf(n), opening+n.Text()+">")
	})
}

// isAlwaysPassed reports whether an expression is a parameter of a function that has callers, and each one's argument passes a test.
func (w *workspace) isAlwaysPassed(n syntax.Node, depth int, test func(syntax.Node, int) bool) bool {
	function, p := w.parameter(n)
	if function == nil || depth > maxDepth/3 {
		return false
	}
	callers := w.Index.Callers(function)
	return len(callers) > 0 && !slices.ContainsFunc(callers, func(r index.Reference) bool {
		w.open(r.Module)
		argument := cmp.Or(r.Node.Parent().Argument(position(function, p), p.Name.Text()), p.Default)
		return spreads(r.Node.Parent()) || !argument.OK() || !w.always(argument, depth+1, test)
	})
}

const fields = "args form values cookies headers GET POST COOKIES query query_params match_info"

// isField reports whether an expression is a str from the request, with no text of the program's added.
func (w *workspace) isField(n syntax.Node) bool {
	for n = w.value(n); n.Kind() == syntax.Call && naming.Among(n.Name(), "strip lower upper title"); {
		n = w.value(n.First().First())
	}
	if function, p := w.parameter(n); function != nil {
		return len(function.Node.Decorators()) > 0 && (!p.Type.OK() || p.Type.Text() == "str")
	}
	return (n.Kind() == syntax.Subscript || isRequestField(n)) && w.isText(n)
}

func isRequestField(call syntax.Node) bool {
	return call.Kind() == syntax.Call && call.Name() == "get" && naming.Among(call.First().First().Name(), fields) && !call.Argument(2, "type").OK()
}

// adds reports whether the program itself puts one of some characters into a value, as a
// default, a separator or a replacement. Escaping the value would take their meaning away.
func (w *workspace) adds(n syntax.Node, characters string) bool {
	return slices.ContainsFunc(append(w.makers(n), w.makers(w.value(n))...), func(literal syntax.Node) bool {
		return literal.Kind() == syntax.String && !isKey(literal) && slices.ContainsFunc(literal.Literals()[0].Parts, func(p syntax.Part) bool {
			return !p.Expression.OK() && strings.ContainsAny(literal.Tree().Source()[p.Span.Start:p.Span.End], characters)
		})
	})
}

// isKey reports whether a literal says what to look for, as a subscript or a call's first argument does.
func isKey(literal syntax.Node) bool {
	return literal.Parent().Kind() == syntax.Subscript || literal.Parent().Parent().Argument(0, "") == literal
}

// makers lists the strings and calls in an expression and in what its variables were last given.
func (w *workspace) makers(n syntax.Node) []syntax.Node {
	parts := slices.Collect(n.Find(syntax.String, syntax.Call))
	for _, b := range w.reaching(n.Unparen()) {
		parts = slices.AppendSeq(parts, b.Value.Find(syntax.String, syntax.Call))
	}
	return parts
}
