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

func isDjangoSetting(name string) bool {
	switch name {
	case "urlpatterns", "ROOT_URLCONF", "MIDDLEWARE", "REST_FRAMEWORK":
		return true
	}
	return false
}

func (b *builder) djangoSetting(assignment semantic.Expr) {
	value := assignment.At(assignment.Field(syntax.FieldRight))
	switch assignment.First().Text() {
	case "urlpatterns":
		b.include(mount{parent: b.routerAt(assignment.At(assignment.First()))}, value)
	case "ROOT_URLCONF":
		if r := b.patternsOf(value); r != nil {
			r.part = false
		}
	case "MIDDLEWARE":
		for _, item := range b.items(value) {
			if g := b.guardAt(item, OnApplication); strings.HasSuffix(g.Name, "LoginRequiredMiddleware") {
				g.Access = SignedIn
				b.global[Django] = append(b.global[Django], g)
			} else if b.imported(item) != nil && g.Access > Open {
				g.Access = Unclear
				b.global[Django], b.global[DRF] = append(b.global[Django], g), append(b.global[DRF], g)
			}
		}
	case "REST_FRAMEWORK":
		for _, s := range semantic.SettingsIn(value.Node) {
			if s.Name == "DEFAULT_PERMISSION_CLASSES" {
				b.defaults = b.listed(value.At(s.Value), OnApplication)
			}
		}
	}
}

// imported returns the definition that a dotted path in a string names, or nil.
func (b *builder) imported(e semantic.Expr) *index.Symbol {
	dotted, _ := e.StringValue()
	if dot := strings.LastIndex(dotted, "."); dot > 0 {
		if p, ok := b.Index.Find(e.Module, dotted[:dot]); ok && p.Module != nil {
			return b.Global(p.Module, dotted[dot+1:]).Symbol
		}
	}
	return nil
}

// patternsOf returns the urlpatterns of the module that a string or a name stands for, or nil.
func (b *builder) patternsOf(e semantic.Expr) *router {
	p := b.Meaning(e.Module, e.Node).Package
	if dotted, ok := b.Text(e.Module, e.Node); ok {
		p, _ = b.Index.Find(e.Module, dotted)
	}
	if p.Module == nil {
		return nil
	}
	found := b.Global(p.Module, "urlpatterns")
	if found.Scope == nil {
		return nil
	}
	return b.routerIn(found.Scope, found.Name)
}

func (b *builder) djangoPattern(call semantic.Expr) {
	r, target := b.container(call, Django), call.At(call.Argument(1, "view"))
	path := b.text(call.At(call.Argument(0, "route")))
	if !naming.Among(target.Name(), "include urls") && !target.Is(syntax.Tuple, syntax.List) {
		b.add(r, call, path, nil, b.viewAt(target))
		return
	}
	inner := b.nested(call.Node, Django)
	inner.mounts = append(inner.mounts, mount{parent: r, prefix: path})
	b.include(mount{parent: inner}, target)
}

// include mounts the lists of patterns that an expression names. Patterns that it spells out find their container themselves.
func (b *builder) include(at mount, e semantic.Expr) {
	var r *router
	switch e = e.At(e.Unparen()); {
	case e.Kind() == syntax.Call && naming.Among(e.Name(), "include format_suffix_patterns"):
		b.include(at, e.At(e.Argument(0, "arg")))
	case e.Kind() == syntax.Tuple && e.Enclosing(syntax.Call).Name() == "include", e.Kind() == syntax.ListSplat:
		b.include(at, e.At(e.First()))
	case e.Is(syntax.Binary, syntax.List):
		for part := range e.Each() {
			b.include(at, e.At(part))
		}
	case e.Is(syntax.String, syntax.Identifier, syntax.Attribute):
		if r = b.patternsOf(e); r == nil && e.Kind() == syntax.Attribute && e.Name() == "urls" {
			r = b.routerAt(e.At(e.First()))
		} else if r == nil && e.Kind() != syntax.String {
			r = b.routerAt(e)
		}
	}
	if r != nil && r != at.parent {
		r.framework, r.mounts = cmp.Or(r.framework, Django), append(r.mounts, at)
	}
}

// action is a method of a view set, with the route that a REST framework router gives it.
type action struct {
	name, verb string
	detail     bool
	mixin      string // that implements it
}

func standardActions() []action {
	return []action{
		{"list", "GET", false, "List"}, {"create", "POST", false, "Create"}, {"retrieve", "GET", true, "Retrieve"},
		{"update", "PUT", true, "Update"}, {"partial_update", "PATCH", true, "Update"}, {"destroy", "DELETE", true, "Destroy"},
	}
}

// inherits reports whether one of the REST framework's bases implements an action.
func (a action) inherits(bases []string) bool {
	return slices.ContainsFunc(bases, func(base string) bool {
		return frameworkOf(base) == DRF && (strings.Contains(base, a.mixin) || strings.HasSuffix(base, ".ModelViewSet") ||
			strings.HasSuffix(base, ".ReadOnlyModelViewSet") && a.verb == "GET")
	})
}

// viewSet reads router.register("prefix", ViewSet).
func (b *builder) viewSet(call semantic.Expr) {
	class := b.Definition(call.Module, call.Argument(1, "viewset"))
	if class == nil || !class.IsClass() || b.frameworkOfClass(class) != DRF {
		return
	}
	r := b.routerAt(call.At(call.First().First()))
	r.framework, b.routed[class] = DRF, true
	own, bases := b.Ancestry(class)
	lookup := cmp.Or(b.text(b.attribute(class, "lookup_url_kwarg")), b.text(b.attribute(class, "lookup_field")), "pk")
	add := func(handler *index.Symbol, methods []string, detail bool, suffix string) {
		path := b.text(call.At(call.Argument(0, "prefix"))) + "/"
		if detail {
			path += "<" + lookup + ">/"
		}
		route := Route{Framework: DRF, Path: strings.TrimPrefix(path+suffix, "/"), Methods: methods, Handler: handler, Class: class, Site: call}
		b.endpoints = append(b.endpoints, endpoint{Route: route, router: r})
	}
	for _, a := range standardActions() {
		if method := b.method(class, a.name); method != nil || a.inherits(bases) {
			add(cmp.Or(method, class), []string{a.verb}, a.detail, "")
		}
	}
	for _, c := range own {
		b.routed[c] = true
		for d := range c.Node.Find(syntax.Decorator) {
			if e := (semantic.Expr{Module: c.Module, Node: d.First()}); d.Name() == "action" {
				handler := c.Module.Inside(d.Parent().Field(syntax.FieldDefinition)).Symbol
				methods := methodsOf(Flask, "", b.methods(e.At(e.Argument(0, "methods"))))
				add(handler, methods, b.IsOn(e.Module, e.Argument(1, "detail")), cmp.Or(b.text(e.At(e.Argument(2, "url_path"))), handler.Node.Name())+"/")
			}
		}
	}
}

// decoratedMethods reads @api_view, @require_POST and their like.
func (b *builder) decoratedMethods(e *endpoint) {
	for _, d := range e.Handler.Node.Decorators() {
		switch listed := b.methods(semantic.Expr{Module: e.Handler.Module, Node: d.Argument(0, "")}); d.Name() {
		case "api_view":
			e.Framework, e.Methods = DRF, methodsOf(Flask, "", listed)
		case "require_http_methods":
			e.Methods = listed
		case "require_POST", "require_GET":
			e.Methods = []string{strings.TrimPrefix(d.Name(), "require_")}
		}
	}
}
