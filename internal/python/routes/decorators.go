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

const (
	verbs           = "get post put patch delete head options"
	routeDecorators = verbs + " route api_route websocket view expose view_config custom_route"
	toolDecorators  = "tool call_tool resource prompt"
	hookDecorators  = "before_request before_app_request middleware"
)

// decorator reads `@app.route("/a")`, `@mcp.tool` and `@app.before_request`.
func (b *builder) decorator(d semantic.Expr) {
	call, callee := d.At(d.First()), d.First()
	if call.Kind() == syntax.Call {
		callee = call.First()
	}
	handler := d.Module.Inside(d.Parent().Field(syntax.FieldDefinition)).Symbol
	r := &router{framework: frameworkOf(b.Name(d.Module, callee))}
	if callee.Kind() == syntax.Attribute {
		r = b.routerAt(d.At(callee.First()))
	}
	switch name := d.Name(); {
	case naming.Among(name, hookDecorators):
		b.hook(r, Guard{handler.Name, b.demand(handler, 0), OnRouter, d}, name == "before_request")
	case naming.Among(name, toolDecorators):
		if r.framework == MCP || semantic.Imports(d.Module, "mcp fastmcp") {
			b.tool(call, r, handler, cmp.Or(call.Argument(0, "name"), call.Argument(-1, "uri")))
		}
	default:
		pattern := cmp.Or(call.Argument(0, "path"), call.Argument(-1, "rule"), call.Argument(-1, "route_name"))
		methods := b.methods(call.At(call.Argument(-1, "methods")))
		if r.framework == Aiohttp && name == "route" {
			methods, pattern = b.methods(call.At(pattern)), call.Argument(1, "path")
		}
		path := b.text(call.At(pattern))
		if strings.HasPrefix(path, "/") && callee.Kind() == syntax.Attribute || r.framework != "" && r.framework != Django && r.framework != DRF &&
			(r.variable.OK() || r.framework == Other || name == "route" || path == "" && pattern.OK()) && semantic.Library(b.Name(d.Module, callee)) != "unittest" {
			b.add(r, call, path, methodsOf(r.framework, name, methods), view{symbol: handler})
		}
	}
}

// methodsOf gives the methods of a route from the name by which it is registered, such as post or add_post.
func methodsOf(framework Framework, name string, listed []string) []string {
	switch name = strings.TrimPrefix(name, "add_"); {
	case naming.Among(name, verbs+" websocket"):
		return []string{strings.ToUpper(name)}
	case listed == nil && (framework == Flask || framework == FastAPI || framework == Starlette):
		return []string{"GET"}
	}
	return listed
}

// hook notes a check that runs before each handler. One for the whole application
// mostly lets some paths by, so that it shows only that a route may be guarded.
func (b *builder) hook(r *router, g Guard, isRouters bool) {
	switch {
	case g.Access == Open:
	case isRouters && r.part:
		r.guards = append(r.guards, g)
	default:
		g.Access, g.Reach = Unclear, OnApplication
		framework := cmp.Or(frameworkOfModule(g.At.Module), r.framework)
		if framework == Starlette {
			b.global[FastAPI] = append(b.global[FastAPI], g)
		}
		b.global[framework] = append(b.global[framework], g)
	}
}

func (b *builder) tool(site semantic.Expr, r *router, handler *index.Symbol, name syntax.Node) {
	if handler != nil {
		path := cmp.Or(b.text(site.At(name)), handler.Node.Name())
		b.endpoints = append(b.endpoints, endpoint{Route: Route{Framework: MCP, Path: path, Handler: handler, Site: site}, router: r})
	}
}

// applied splits a handler's decorators at the one that routes it. Those above it wrap a function that is already registered.
func applied(e *endpoint) (below, above []syntax.Node) {
	all := e.Handler.Node.Decorators()
	i := slices.Index(all, e.Site.Node)
	return all[i+1:], all[:max(i, 0)]
}
