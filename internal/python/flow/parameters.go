package flow

import (
	"slices"
	"strings"
	"unicode"

	"sentinel/internal/python/naming"
	"sentinel/internal/python/syntax"
)

// pathVariable is how a URL pattern takes one variable.
type pathVariable struct {
	found     bool
	converter string // as in "<int:id>" and "{id:int}"
	pattern   string // a regular expression
}

// variable looks for a name in the pattern, in the notations of the frameworks.
func (e *entry) variable(name string) pathVariable {
	if _, rest, found := strings.Cut(e.path, "(?P<"+name+">"); found {
		return pathVariable{found: true, pattern: enclosed(rest, '(', ')')}
	}
	if _, rest, found := strings.Cut(e.path, "<"+name+":re:"); found {
		return pathVariable{found: true, pattern: enclosed(rest, '<', '>')}
	}
	for _, brackets := range []string{"<>", "{}"} {
		if _, rest, found := strings.Cut(e.path, brackets[:1]+name+":"); found {
			text := enclosed(rest, brackets[0], brackets[1])
			if strings.ContainsAny(text, `\[.`) {
				return pathVariable{found: true, pattern: text}
			}
			return pathVariable{found: true, converter: text}
		}
		if strings.Contains(e.path, brackets[:1]+name+brackets[1:]) {
			return pathVariable{found: true, converter: "str"}
		}
	}
	if before, _, found := strings.Cut(e.path, ":"+name+">"); found {
		converter, _, _ := strings.Cut(before[strings.LastIndex(before, "<")+1:], "(")
		return pathVariable{found: true, converter: converter}
	}
	return pathVariable{}
}

// enclosed gives a text up to the bracket that closes one which stood before it.
func enclosed(text string, opening, closing byte) string {
	depth := 0
	for i := range len(text) {
		switch text[i] {
		case opening:
			depth++
		case closing:
			if depth--; depth < 0 {
				return text[:i]
			}
		}
	}
	return text
}

// fills reports whether the request chooses a parameter's text.
func (e *entry) fills(name string) bool {
	return !slices.Contains(e.harmless, name) && (!e.onlyFromPath || strings.Contains(e.path, Hole) ||
		slices.Contains(strings.FieldsFunc(e.path, isSeparator), name) && strings.ContainsAny(e.path, "<:") || name == "kwargs" && strings.Contains(e.path, "<"))
}

func isSeparator(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }

// sent is the value that a route's parameter gets from a request.
func (f *frame) sent(fn *function, p syntax.Parameter, typed *Value, route *entry) *Value {
	name := p.Name.Text()
	variable := route.variable(name)
	t := f.begin(route.kind, p.Name, name, carrier(p, typed, route))
	if p.Type.OK() && p.Type.Name() != "str" && typed.refs == nil || slices.Contains(route.bodies, name) {
		t.traits = parsed
	}
	if t.trail.in == "file" {
		t.traits = upload
	}
	if typed.IsInstance() || slices.Contains(route.bodies, name) { // its fields have the names
		t.trail.key = ""
	}
	if maker := f.argumentMaker(fn); maker.OK() && !variable.found && route.kind == untrusted && (!p.Type.OK() || strings.Contains(route.path, "<")) {
		if refs := f.eval(decoratorName(maker)).refs; p.Stars == 0 && len(refs) == 1 && refs[0].is == isFunction && isUsedAsObject(fn, name) { // throughDecorators sees what it holds
			return typed
		}
		t = t.doubted(UnknownDecorator, f.at(maker), calleeName(maker))
	}
	v := (&Value{refs: typed.refs, taints: []taint{t}}).sealed()
	switch {
	case variable.pattern != "":
		known := f.provenBy(variable.pattern, true)
		if known.traits&noSlash != 0 {
			known.traits ^= noSlash | segment
		}
		v = f.proven(v, known)
	case oneOf(variable.converter, "int float uuid slug any"):
		v = f.harmless(v)
	case oneOf(variable.converter, "str string default"):
		v = v.marked(segment, parsed)
	case variable.found && variable.converter != "path":
		v = v.doubted(UnknownValidator, f.at(p.Name), variable.converter)
	}
	return f.constrained(v, asModel, p.Type, p.Default)
}

// isUsedAsObject reports whether a parameter that is never rebound is asked for an attribute that no text has.
func isUsedAsObject(fn *function, name string) bool {
	return len(fn.scope.Own(name)) == 1 && slices.ContainsFunc(fn.scope.Uses(name), func(use syntax.Node) bool {
		return use.Parent().Kind() == syntax.Attribute && use.Parent().First() == use && !naming.IsTextMember(use.Parent().Name())
	})
}

// carrier names the part of a request that fills a parameter, as in audit.Source.
func carrier(p syntax.Parameter, typed *Value, route *entry) string {
	name := p.Name.Text()
	switch {
	case route.kind != untrusted || route.types != nil && route.path == "" && !isRequest(strings.Trim(route.types[0], "<>")):
		return "argument"
	case route.variable(name).found || route.onlyFromPath:
		return "path"
	case strings.Contains(p.Type.Text(), "Upload"):
		return "file"
	}
	for _, part := range []syntax.Node{p.Default, p.Type} {
		for n := range part.Find(syntax.Call) {
			if oneOf(n.Name(), "Query Form Header Cookie File") {
				return strings.ToLower(n.Name())
			} else if n.Name() == "Body" {
				return "json"
			}
		}
	}
	if typed.IsInstance() || slices.Contains(route.bodies, name) || oneOf(p.Type.Name(), "dict Dict") {
		return "json"
	} else if route.path == "" && (p.Stars == 1 || !decoratorAmong(p.Name.Enclosing(syntax.Function), "expose").OK()) {
		return "path"
	}
	return "query"
}

// argumentMaker finds a decorator of a function that may pass it arguments of its own making.
func (f *frame) argumentMaker(fn *function) syntax.Node {
	for _, decorator := range fn.node.Decorators() {
		if wrapped := decorator.Argument(0, "decorator"); decorator.Name() == "method_decorator" && wrapped.OK() {
			decorator = wrapped
		}
		callee := decoratorName(decorator)
		if f.decoratorEntry(decorator) != nil {
			continue
		}
		refs := f.eval(callee).refs
		if i := slices.IndexFunc(refs, func(r ref) bool { return r.is == isFunction || r.is == isMethod }); i >= 0 {
			if addsArguments(refs[i].node) {
				return decorator
			}
		} else if !oneOf(callee.Name(), describers) && slices.ContainsFunc(decorator.Arguments(), mayBeSchema) {
			return decorator
		}
	}
	return syntax.Node{}
}

// describers are the decorators of libraries that take a schema or a function, and leave a view's arguments alone.
const describers = "doc expect response marshal_with marshal_list_with method_decorator extend_schema swagger_auto_schema " +
	"user_passes_test require_http_methods cached limit permission_classes authentication_classes parser_classes renderer_classes"

func mayBeSchema(a syntax.Argument) bool {
	return a.Value.Is(syntax.Dict, syntax.Identifier, syntax.Attribute, syntax.Call)
}

// addsArguments reports whether a decorator's wrapper calls the function with more than it was given.
func addsArguments(decorator syntax.Node) bool {
	for n := range decorator.Find(syntax.Call) {
		wrapper := n.Enclosing(syntax.Function)
		spread := slices.IndexFunc(n.Arguments(), func(a syntax.Argument) bool { return a.Stars > 0 })
		callsView := slices.ContainsFunc(decorator.Parameters(), func(p syntax.Parameter) bool { return p.Name.Text() == n.First().Text() })
		if wrapper == decorator || spread < 0 && !callsView {
			continue
		}
		for _, a := range n.Arguments() {
			if !slices.ContainsFunc(wrapper.Parameters(), func(p syntax.Parameter) bool { return p.Name.Text() == a.Value.Text() }) {
				return true
			}
		}
		for change := range wrapper.Find(syntax.Assignment, syntax.AugmentedAssignment, syntax.Call) {
			if slices.ContainsFunc(n.Arguments(), func(a syntax.Argument) bool { return a.Stars > 0 && a.Value.Text() == written(change).Text() }) {
				return true
			}
		}
	}
	return false
}
