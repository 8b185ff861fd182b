package routes

import (
	"cmp"
	"strings"

	"sentinel/internal/python/naming"
	"sentinel/internal/python/semantic"
	"sentinel/internal/python/syntax"
)

func isRegistration(call syntax.Node) bool {
	switch call.Name() {
	case "register_blueprint", "include_router", "add_namespace", "add_router", "mount", "add_subapp", "add_routes", "add_middleware", "before_request",
		"add_url_rule", "add_resource", "add_api_route", "add_route", "add_view", "add_get", "add_post", "add_put", "add_patch", "add_delete",
		"add_tool", "path", "re_path", "url", "URLSpec", "register", "Route", "WebSocketRoute", "Mount":
		return call.Parent().Kind() != syntax.Decorator && call.Field(syntax.FieldArguments).First().OK()
	case "get", "post", "put", "patch", "delete", "view", "route":
		return call.Parent().Is(syntax.List, syntax.Tuple) && call.First().First().Text() == "web"
	}
	return false
}

// call reads a call that routes a view or mounts a router.
func (b *builder) call(call semantic.Expr) {
	switch name, library := call.Name(), frameworkOf(b.Callee(call.Module, call.Node)); {
	case library == Tornado:
		b.tornadoRule(call, call.Argument(0, "pattern"), call.Argument(1, "handler"))
	case naming.Among(name, "path re_path url"):
		if library == Django {
			b.djangoPattern(call)
		}
	case naming.Among(name, "Route WebSocketRoute Mount"):
		if library == Starlette {
			b.starletteRule(call)
		}
	case call.First().Kind() != syntax.Attribute:
	case name == "register":
		b.viewSet(call)
	case naming.Among(name, "register_blueprint include_router add_namespace add_router mount add_subapp add_routes"):
		b.mountCall(call)
	default:
		b.routeCall(call, name)
	}
}

func (b *builder) mountCall(call semantic.Expr) {
	child, prefix := call.Argument(0, "router"), cmp.Or(call.Argument(-1, "url_prefix"), call.Argument(1, "prefix"), call.Argument(-1, "path"))
	if naming.Among(call.Name(), "mount add_subapp add_router") {
		child, prefix = call.Argument(1, "app"), call.Argument(0, "path")
	}
	if !child.Is(syntax.Identifier, syntax.Attribute) {
		return
	}
	r := b.routerAt(call.At(child))
	r.mounts = append(r.mounts, mount{
		parent: b.routerAt(call.At(call.First().First())), prefix: b.text(call.At(prefix)), replaces: prefix.OK() && r.framework == Flask,
		guards: b.dependencies(call.At(call.Argument(-1, "dependencies")), OnRouter),
	})
}

func (b *builder) routeCall(call semantic.Expr, name string) {
	owner := call.First().First()
	if owner.Kind() == syntax.Attribute && owner.Name() == "router" {
		owner = owner.First()
	}
	r, first := b.routerAt(call.At(owner)), call.At(call.Argument(0, ""))
	pattern, handler := call.Argument(0, "path"), cmp.Or(call.Argument(1, "handler"), call.Argument(-1, "endpoint"))
	methods := b.methods(call.At(call.Argument(-1, "methods")))
	switch {
	case name == "before_request" || name == "add_middleware":
		b.hook(r, b.guardAt(first, OnRouter), name == "before_request")
		return
	case name == "add_tool":
		if r.framework == MCP {
			b.tool(call, r, b.Definition(first.Module, first.Node), call.Argument(1, "name"))
		}
		return
	case name == "add_resource":
		for _, a := range call.Arguments()[1:] {
			if a.Keyword == "" {
				b.add(r, call, b.text(call.At(a.Value)), nil, b.viewAt(first))
			}
		}
		return
	case name == "add_url_rule":
		pattern, handler = call.Argument(0, "rule"), call.Argument(2, "view_func")
	case naming.Among(name, "add_route route") && call.Argument(2, "handler").OK() && r.framework != Starlette:
		methods, pattern, handler = b.methods(first), call.Argument(1, "path"), call.Argument(2, "handler")
	}
	if !strings.HasPrefix(name, "add_") {
		r = b.container(call, Aiohttp)
	}
	b.add(r, call, b.text(call.At(pattern)), methodsOf(r.framework, name, methods), b.viewAt(call.At(handler)))
}

// container returns the router that a pattern in a list belongs to: a rule around it, or the variable that holds the list.
func (b *builder) container(e semantic.Expr, framework Framework) *router {
	for n := e.Parent(); n.OK() && n.Kind() != syntax.Block; n = n.Parent() {
		var r *router
		switch owner := n.First().First(); {
		case n.Kind() == syntax.Call && naming.Among(n.Name(), "path re_path url Mount"):
			r = b.nested(n, framework)
		case n.Kind() == syntax.Call && naming.Among(n.Name(), "append extend insert add_routes") && owner.OK():
			r = b.routerAt(e.At(owner))
		case n.Is(syntax.Assignment, syntax.AugmentedAssignment):
			r = b.routerAt(e.At(n.First()))
		default:
			continue
		}
		r.framework = framework
		return r
	}
	return &router{framework: framework}
}

// nested returns the router of the patterns within a rule such as path("a/", include([...])).
func (b *builder) nested(rule syntax.Node, framework Framework) *router {
	key := routerKey{node: rule}
	if b.routers[key] == nil {
		b.routers[key] = &router{framework: framework, part: true}
	}
	return b.routers[key]
}

func (b *builder) starletteRule(call semantic.Expr) {
	r, path := b.container(call, Starlette), b.text(call.At(call.Argument(0, "path")))
	if r.variable.OK() && len(r.mounts) == 0 {
		r.part = false // a list that no Mount names is the application's
	}
	if call.Name() != "Mount" {
		methods := methodsOf(Starlette, "", b.methods(call.At(call.Argument(-1, "methods"))))
		b.add(r, call, path, methods, b.viewAt(call.At(call.Argument(1, "endpoint"))))
		return
	}
	child := b.nested(call.Node, Starlette)
	if named := cmp.Or(call.Argument(1, "app"), call.Argument(-1, "routes")); named.Is(syntax.Identifier, syntax.Attribute) {
		child = b.routerAt(call.At(named))
	}
	child.mounts = append(child.mounts, mount{parent: r, prefix: path})
}

func (b *builder) tornadoRule(site semantic.Expr, pattern, handler syntax.Node) {
	if v := b.viewAt(site.At(handler)); v.symbol != nil && v.symbol.IsClass() && b.frameworkOfClass(v.symbol) == Tornado {
		b.add(&router{framework: Tornado}, site, b.text(site.At(pattern)), nil, v)
	}
}
