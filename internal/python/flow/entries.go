package flow

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"sentinel/internal/python/syntax"
)

// entry is how a function answers requests.
type entry struct {
	path string
	html bool
	kind kind // of its parameters
	// onlyFromPath is set for frameworks that pass no query or body as parameters.
	onlyFromPath     bool
	types            []string // of its first parameters
	controls         controls
	harmless, bodies []string // as in Operation
}

// functionSummary interprets a function with no caller in sight.
func (r *run) functionSummary(q query) *summary {
	fn := r.function(q.place)
	outside := r.around(fn)
	route := &entry{path: q.name, html: q.html, kind: q.kind, controls: q.controls}
	if q.about == aFunction {
		route = outside.entryOf(fn)
	}
	if route != nil && q.about != aDependency && route.kind == untrusted && fn.class.module == nil {
		r.fixedPath = strings.HasPrefix(route.path, "/") && !strings.ContainsAny(route.path, "<{(*:"+Hole)
	}
	f := r.interpret(fn, outside.seed(fn, route), route)
	f.out.variables = f.visible(fn)
	if f.out.returns != nil {
		f.out.returns = f.out.returns.without(1 << unseen)
	}
	return f.out
}

// throughDecorators calls the function as the repository's own decorators wrap it, since they may pass it more.
func (f *frame) throughDecorators(fn *function) {
	wrapped, isWrapped := refer(ref{is: isFunction, place: fn.place}), false
	for _, n := range slices.Backward(fn.node.Decorators()) {
		decorator := f.eval(n)
		if n.Kind() == syntax.Call {
			decorator = f.force(f.eval(n.First()), n, nil)
		}
		if next := f.force(decorator, n, []argument{{piece: piece{value: wrapped}}}); next.isCallable() {
			wrapped, isWrapped = next, true
		}
	}
	if isWrapped && wrapped.refs[0].place != fn.place {
		var args []argument
		for _, in := range f.seed(fn, f.entryOf(fn)) {
			if in.value.kinds&yieldsTaint != 0 || in.value.IsInstance() {
				args = append(args, argument{piece: in.piece})
			}
		}
		f.force(wrapped, fn.node.Field(syntax.FieldName), args)
	}
}

func (f *frame) force(callee *Value, n syntax.Node, args []argument) *Value {
	if len(callee.refs) != 1 || callee.refs[0].is != isFunction {
		return unknown
	}
	f.env = env{}
	c := &call{node: n, receiver: piece{value: unknown}, args: args, forced: true}
	if args == nil {
		f.arguments(c)
	}
	return f.apply(callee, c)
}

// entryOf tells from a function's decorators, class or signature whether it answers requests.
func (f *frame) entryOf(fn *function) *entry {
	var found *entry
	for _, decorator := range fn.node.Decorators() {
		if next := f.decoratorEntry(decorator); found == nil {
			found = next
		} else if next != nil {
			found.path += " " + next.path
		}
	}
	if found = cmp.Or(found, f.operationEntry(fn)); found != nil {
		return found
	}
	if fn.class.module != nil {
		for _, base := range f.ancestry(fn.class) {
			if base.lib != nil && base.lib.Handler != nil && base.lib.Handler.Methods.MatchString(fn.node.Name()) {
				return &entry{path: f.pathOfClass(fn.class), html: base.lib.Handler.HTML, kind: base.lib.Handler.Kind}
			}
		}
	}
	return f.signatureEntry(fn)
}

// decoratorName gives a decorator without its arguments.
func decoratorName(decorator syntax.Node) syntax.Node {
	if decorator.Kind() == syntax.Call {
		return decorator.First()
	}
	return decorator
}

func (f *frame) decoratorEntry(decorator syntax.Node) *entry {
	callee, path := decoratorName(decorator), ""
	for _, keyword := range []string{"path", "rule"} {
		if n := decorator.Argument(0, keyword); n.OK() && !n.Is(syntax.Integer, syntax.List) {
			path = f.eval(n).Text()
		}
	}
	asPage := strings.Contains(decorator.Argument(-1, "response_class").Text(), "HTML")
	for _, r := range f.eval(callee).refs {
		if r.lib != nil && r.lib.Router != nil {
			if strings.HasSuffix(r.lib.Name, "errorhandler") {
				path = ""
			}
			return &entry{path: path, html: r.lib.Router.HTML || asPage, onlyFromPath: r.lib.Router.FromPath, kind: r.lib.Router.Kind}
		}
	}
	at := f.model.Duck(callee.Name())
	if at == nil || at.Router == nil || callee.Kind() != syntax.Attribute && !strings.HasPrefix(path, "/") || callee.Name() != "route" && path != "" && !strings.ContainsAny(path[:1], "/"+Hole) {
		return nil
	}
	framework := f.frameworkOf(f.module)
	html := at.Router.HTML && (framework.HTML || framework.Name == "" && callee.Name() == "route")
	return &entry{path: path, html: html || asPage, onlyFromPath: html && callee.Name() != "expose", kind: at.Router.Kind}
}

// routesTo reports whether a call, which names some class of that name, names this one.
func (f *frame) routesTo(call, class place) bool {
	for n := range call.node.Find(syntax.Identifier, syntax.Attribute) {
		if n.Name() == class.node.Name() {
			if s := f.linker().Meaning(call.module, n).Symbol; s != nil && s.Node == class.node {
				return true
			}
		}
	}
	return false
}

// pathOfClass joins the URL patterns that decorators and calls give a class of handlers.
func (f *frame) pathOfClass(class place) (path string) {
	for _, decorator := range class.node.Decorators() {
		if found := f.decoratorEntry(decorator); found != nil {
			path += found.path
		}
	}
	for _, user := range f.usersOf(class.node.Name()) {
		if user.node.Kind() != syntax.Call || !f.routesTo(user, class) {
			continue
		}
		for _, a := range user.node.Arguments() {
			if pattern, ok := a.Value.StringValue(); ok && a.Keyword == "" {
				path += " " + pattern
			}
		}
	}
	return path
}

func (f *frame) signatureEntry(fn *function) *entry {
	var names []string
	for _, p := range fn.parameters {
		names = append(names, p.Name.Text())
	}
	if fn.hasSelf() && oneOf(names[0], "self cls") {
		names = names[1:]
	}
	joined := strings.Join(names, ",")
	for _, s := range f.model.Signatures {
		if s.Parameters.MatchString(joined) && s.Function.MatchString(fn.node.Name()) && (s.Signature.Class == "" || hasBase(fn.class.node, s.Class)) {
			return &entry{html: s.HTML, kind: s.Kind, types: s.Types, harmless: numericArguments(fn)}
		}
	}
	return f.markedEntry(fn)
}

func hasBase(class syntax.Node, name *regexp.Regexp) bool {
	return slices.ContainsFunc(class.Child(syntax.ArgumentList).Children(), func(base syntax.Node) bool { return name.MatchString(base.Name()) })
}

// reply checks what a route returns.
func (f *frame) reply(n syntax.Node, p piece) *Value {
	if !p.value.Tainted() {
		return p.value
	}
	// What a view returns straight from a call with no model is most often a response, and no text.
	body := p.value.retaint(func(t taint) taint {
		if t.doubts&(1<<UnmodelledCall) != 0 && t.traits&built == 0 {
			t.safe = allRules
		}
		return t
	})
	c := &call{node: n, receiver: piece{value: unknown}, args: []argument{{piece: piece{body, p.node}}}}
	reached := f.reach(f.model.Find("<reply>"), c)
	if f.route.html {
		reached |= f.reach(f.model.Find("<html>"), c)
	}
	return p.value.safeFor(reached)
}
