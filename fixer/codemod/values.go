package codemod

import (
	"slices"
	"strconv"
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
			return !b.Value.OK() || !w.always(b.Value, depth+1, test)
		}) {
			return true
		}
	}
	return test(n, depth)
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

// annotation gives the declared type of the parameter that an expression names.
func (w *workspace) annotation(n syntax.Node) string {
	_, p := w.parameter(w.value(n))
	return p.Type.Text()
}

// isText reports whether an expression is known to be a str.
func (w *workspace) isText(n syntax.Node) bool { return w.always(n, 0, w.text) }

func (w *workspace) text(n syntax.Node, depth int) bool {
	switch n.Kind() {
	case syntax.Binary:
		return naming.Among(n.Operator(), "+ %") && w.always(n.First(), depth+1, w.text)
	case syntax.Boolean:
		return n.Operator() == "or" && isRequestField(n.First()) && w.always(n.Field(syntax.FieldRight), depth+1, w.text)
	case syntax.Subscript:
		return naming.Among(n.First().Name(), fields)
	case syntax.Call:
		return naming.Among(n.Name(), "str input "+textMethods) || isRequestField(n) && n.Argument(1, "default").Kind() == syntax.String
	}
	return n.Is(syntax.String, syntax.ConcatenatedString) || w.annotation(n) == "str"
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

const keywords = "and as assert async await break class continue def del elif else except finally for from global if " +
	"import in is lambda nonlocal not or pass raise return try while with yield none true false self"

// names hands out the names of parameters or template variables.
type names struct {
	taken map[string]bool
	given map[string]string // by expression
}

// of names a value, and reports whether it is the first time.
func (ns *names) of(n syntax.Node, expression string) (name string, isNew bool) {
	if name, ok := ns.given[expression]; ok {
		return name, false
	}
	base := strings.Join(naming.Words(naming.Label(n)), "_")
	if base == "" || base[0] <= '9' || naming.Among(base, keywords) {
		base = "value"
	}
	name = base
	for i := 2; ns.taken[name]; i++ {
		name = base + strconv.Itoa(i)
	}
	ns.taken[name], ns.given[expression] = true, name
	return name, true
}

func newNames(taken ...string) *names {
	ns := &names{map[string]bool{}, map[string]string{}}
	for _, name := range taken {
		ns.taken[name] = true
	}
	return ns
}

// makers lists the strings and calls in an expression and in what its variables were last given.
func (w *workspace) makers(n syntax.Node) []syntax.Node {
	parts := slices.Collect(n.Find(syntax.String, syntax.Call))
	for _, b := range w.reaching(n.Unparen()) {
		parts = slices.AppendSeq(parts, b.Value.Find(syntax.String, syntax.Call))
	}
	return parts
}
