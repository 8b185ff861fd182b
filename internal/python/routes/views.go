package routes

import (
	"cmp"
	"slices"
	"strings"

	"sentinel/internal/python/index"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/semantic"
	"sentinel/internal/python/syntax"
)

// view is a function or class that is routed, with the guards that are wrapped round it there.
type view struct {
	symbol  *index.Symbol // nil if it is not the repository's
	wrapped []Guard
}

// viewAt reads views.index, Page.as_view() and login_required(views.index).
func (b *builder) viewAt(e semantic.Expr) (v view) {
	const maxWrappers = 6
	for range maxWrappers {
		if v.symbol = cmp.Or(b.Definition(e.Module, e.Node), b.imported(e)); v.symbol != nil {
			break
		}
		switch e = b.Follow(e.Module, e.Node); {
		case e.Kind() != syntax.Call:
			return v
		case e.Name() == "as_view" || !e.Argument(0, "").OK():
			e = e.At(cmp.Or(e.First().First(), e.First()))
		default:
			v.wrapped = append(v.wrapped, b.guardAt(e.At(e.First()), OnHandler))
			e = e.At(e.Argument(0, ""))
		}
	}
	return v
}

// add makes the endpoints of a view: one for a function, and one for each of a class's methods.
func (b *builder) add(r *router, site semantic.Expr, path string, methods []string, v view) {
	if v.symbol == nil {
		return
	}
	e := endpoint{Route{Framework: cmp.Or(r.framework, Other), Path: path, Methods: methods, Handler: v.symbol, Site: site}, r, v.wrapped}
	if !v.symbol.IsClass() {
		b.decoratedMethods(&e)
		b.endpoints = append(b.endpoints, e)
		return
	}
	e.Class, e.Framework = v.symbol, cmp.Or(b.frameworkOfClass(v.symbol), e.Framework)
	own, bases := b.Ancestry(e.Class)
	var served []string
	serve := func(verb string, handler *index.Symbol) {
		if !slices.Contains(served, verb) {
			served, e.Methods, e.Handler = append(served, verb), strings.Fields(verb), handler
			b.endpoints = append(b.endpoints, e)
		}
	}
	for _, class := range own {
		b.routed[class] = true
		for _, name := range class.Module.Inside(class.Node).Names() {
			if verb, method := verbOf(name), b.method(e.Class, name); verb != "" && method != nil {
				serve(verb, method)
			}
		}
	}
	for _, a := range standardActions() {
		if a.inherits(bases) {
			serve(a.verb, cmp.Or(b.method(e.Class, a.name), e.Class))
		}
	}
	if served == nil {
		serve("", cmp.Or(b.method(e.Class, "dispatch_request"), e.Class))
	}
}

// verbOf gives the HTTP method that a view class's method of some name answers, or "".
func verbOf(name string) string {
	switch name {
	case "get", "post", "put", "patch", "delete", "on_get", "on_post", "on_put", "on_patch", "on_delete", "do_GET", "do_POST", "do_PUT", "do_PATCH", "do_DELETE":
		return strings.ToUpper(name[strings.Index(name, "_")+1:])
	case "on_message", "on_receive":
		return "WEBSOCKET"
	}
	return ""
}

// unrouted adds the view classes that nothing was seen to route, such as by a helper of the application's own.
func (b *builder) unrouted(class *index.Symbol) {
	if framework := b.frameworkOfClass(class); framework != "" && !b.routed[class] {
		b.add(&router{framework: framework, part: true}, semantic.Expr{}, Unknown, nil, view{symbol: class})
	}
}

// frameworkOfClass is empty for a class that is no view.
func (b *builder) frameworkOfClass(class *index.Symbol) (found Framework) {
	_, bases := b.Ancestry(class)
	for _, base := range bases {
		framework := frameworkOf(base)
		switch {
		case strings.HasSuffix(base, "HTTPRequestHandler"):
			return Other
		case !naming.Among(naming.LastWord(base), "view apiview set resource httpendpoint endpoint") && !strings.HasPrefix(base, "tornado.web"):
		case framework == DRF:
			return DRF
		default:
			found = cmp.Or(found, framework)
		}
	}
	return found
}

func (b *builder) method(class *index.Symbol, name string) *index.Symbol {
	if found := b.Member(index.Meaning{Symbol: class}, name).Symbol; found != nil && !found.IsClass() {
		return found
	}
	return nil
}

// attribute returns what a class, or the nearest of its bases, assigns to a name.
func (b *builder) attribute(class *index.Symbol, name string) semantic.Expr {
	own, _ := b.Ancestry(class)
	for _, c := range own {
		if bindings := c.Module.Inside(c.Node).Own(name); len(bindings) > 0 {
			return semantic.Expr{Module: c.Module, Node: bindings[len(bindings)-1].Value}
		}
	}
	return semantic.Expr{Module: class.Module}
}
