package rewrite

import (
	"slices"
	"strings"

	"sentinel/internal/python/index"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/syntax"
)

// MaxDepth bounds how many variables and calls a value is followed through.
const MaxDepth = 12

// TextMethods are the methods of str that return one.
const TextMethods = "strip lstrip rstrip lower upper title capitalize casefold replace format join decode removeprefix removesuffix"

// always reports whether every value that an expression can have passes a test.
func (w *Workspace) always(n syntax.Node, depth int, test func(n syntax.Node, depth int) bool) bool {
	if n = n.Unparen(); depth > MaxDepth/2 {
		return false
	}
	switch n.Kind() {
	case syntax.Conditional:
		return w.always(n.First(), depth+1, test) && w.always(n.Children()[2], depth+1, test)
	case syntax.Identifier:
		bindings := w.Reaching(n)
		if len(bindings) > 0 && !slices.ContainsFunc(bindings, func(b index.Binding) bool {
			return !b.Value.OK() || !w.always(b.Value, depth+1, test)
		}) {
			return true
		}
	}
	return test(n, depth)
}

// IsNumber reports whether an expression is known to be an int or a float.
func (w *Workspace) IsNumber(n syntax.Node) bool { return w.always(n, 0, w.number) }

func (w *Workspace) number(n syntax.Node, depth int) bool {
	switch n.Kind() {
	case syntax.Binary:
		return w.always(n.First(), depth+1, w.number) && w.always(n.Field(syntax.FieldRight), depth+1, w.number)
	case syntax.Call:
		return naming.Among(w.Callee(n), "builtins.int builtins.float builtins.len") || naming.Among(n.Argument(-1, "type").Text(), "int float")
	}
	return n.Is(syntax.Integer, syntax.Float)
}

// annotation gives the declared type of the parameter that an expression names, or of a field of that parameter.
func (w *Workspace) annotation(n syntax.Node) string {
	n = w.Value(n)
	if n.Kind() != syntax.Attribute {
		_, p := w.Parameter(n)
		return p.Type.Text()
	}
	if _, p := w.Parameter(n.First()); p.Type.OK() {
		if class := w.Definition(p.Type); class != nil && class.IsClass() {
			for _, b := range class.Module.Inside(class.Node).Own(n.Name()) {
				return b.Name.Parent().Field(syntax.FieldType).Text()
			}
		}
	}
	return ""
}

// IsText reports whether an expression is known to be a str.
func (w *Workspace) IsText(n syntax.Node) bool { return w.always(n, 0, w.text) }

func (w *Workspace) text(n syntax.Node, depth int) bool {
	switch n.Kind() {
	case syntax.Binary:
		return naming.Among(n.Operator(), "+ %") && w.always(n.First(), depth+1, w.text)
	case syntax.Boolean:
		return n.Operator() == "or" && w.always(n.First(), depth+1, w.textOrNone) && w.always(n.Field(syntax.FieldRight), depth+1, w.text)
	case syntax.Subscript:
		return w.Value(n.First()).Kind() == syntax.Attribute && naming.Among(w.Value(n.First()).Name(), fields)
	case syntax.Call:
		return naming.Among(n.Name(), "str input basename "+TextMethods) || IsRequestField(n) && n.Argument(1, "default").Kind() == syntax.String
	}
	return n.Is(syntax.String, syntax.ConcatenatedString) || w.annotation(n) == "str" || isURLPart(w.Parameter(n)) || w.isAlwaysPassed(n, depth, w.text)
}

// IsTextOrNone reports whether an expression is known to be a str wherever it has a value.
func (w *Workspace) IsTextOrNone(n syntax.Node) bool { return w.always(n, 0, w.textOrNone) }

func (w *Workspace) textOrNone(n syntax.Node, depth int) bool {
	return n.Kind() == syntax.None || IsRequestField(n) && !n.Argument(1, "default").OK() || naming.Among(strings.ReplaceAll(w.annotation(n), " ", ""), "Optional[str] str|None") ||
		w.isAlwaysPassed(n, depth, w.textOrNone) || w.text(n, depth)
}

// isURLPart reports whether a route fills a parameter with text.
func isURLPart(function *index.Symbol, p syntax.Parameter) bool {
	return function != nil && slices.ContainsFunc(function.Node.Decorators(), func(decorator syntax.Node) bool {
		rule, _ := decorator.Argument(0, "rule").StringValue()
		return slices.ContainsFunc([]string{"<", "<string:", "<path:"}, func(opening string) bool { return strings.Contains(rule, opening+p.Name.Text()+">") })
	})
}

// maxCallers bounds the calls that are looked at to learn about a parameter.
const maxCallers = 32

// isAlwaysPassed reports whether an expression is a parameter of a function that has callers, and each one's argument passes a test.
func (w *Workspace) isAlwaysPassed(n syntax.Node, depth int, test func(syntax.Node, int) bool) bool {
	function, p := w.Parameter(n)
	if function == nil || depth > MaxDepth/3 {
		return false
	}
	calls := w.Calls(function)
	return len(calls) > 0 && len(calls) <= maxCallers && !slices.ContainsFunc(calls, func(call syntax.Node) bool {
		argument := Passed(call, function, p)
		return !argument.OK() || !w.always(argument, depth+1, test)
	})
}

const fields = "args form values cookies headers GET POST COOKIES query query_params match_info"

// IsRequestField reports whether a call reads a text field of a request, as request.args.get("q") does.
func IsRequestField(call syntax.Node) bool {
	return call.Kind() == syntax.Call && call.Name() == "get" && naming.Among(call.First().First().Name(), fields) && !call.Argument(2, "type").OK()
}
