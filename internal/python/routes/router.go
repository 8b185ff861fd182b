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

// router is an application, a blueprint, or a list of URL patterns.
type router struct {
	framework Framework
	variable  semantic.Expr
	prefix    string
	part      bool // it serves nothing until it is mounted
	guards    []Guard
	mounts    []mount
}

// routerKey is a variable, or the node of a list that no variable holds.
type routerKey struct {
	scope *index.Scope
	name  string
	node  syntax.Node
}

type mount struct {
	parent   *router
	prefix   string
	replaces bool // the router's own prefix
	guards   []Guard
}

// place is where a router is served.
type place struct {
	prefix string
	guards []Guard
	app    semantic.Expr
	whole  bool
}

// places lists where a router is served. Mounts may form a cycle, so both depth and number are bounded.
func (r *router) places(depth int) (places []place) {
	const maxDepth, maxPlaces = 6, 4
	if len(r.mounts) == 0 || depth == maxDepth {
		return []place{{r.prefix, r.guards, r.variable, !r.part}}
	}
	for _, m := range r.mounts {
		for _, at := range m.parent.places(depth + 1) {
			if at.prefix = joinPath(r.framework, at.prefix, m.prefix); !m.replaces {
				at.prefix = joinPath(r.framework, at.prefix, r.prefix)
			}
			at.guards = slices.Concat(r.guards, m.guards, at.guards)
			if places = append(places, at); len(places) == maxPlaces {
				return places
			}
		}
	}
	return places
}

func joinPath(framework Framework, prefix, rest string) string {
	switch {
	case framework == MCP:
		return rest
	case framework == Django || framework == DRF:
		return "/" + strings.TrimPrefix(prefix, "/") + strings.TrimPrefix(rest, "^")
	case rest == "" || prefix == "":
		return prefix + rest
	}
	return strings.TrimSuffix(prefix, "/") + "/" + strings.TrimPrefix(rest, "/")
}

// routerAt returns the router that an expression names.
func (b *builder) routerAt(e semantic.Expr) *router {
	found := b.Meaning(e.Module, e.Node)
	if found.Scope == nil {
		found.Scope, found.Name = e.Module.Scope(), e.Text()
	}
	return b.routerIn(found.Scope, found.Name)
}

func (b *builder) routerIn(scope *index.Scope, name string) *router {
	key := routerKey{scope: scope, name: name}
	if b.routers[key] == nil {
		r := &router{framework: frameworkOfModule(scope.Module())}
		b.routers[key] = r
		for _, binding := range scope.Own(name) {
			if binding.Kind == index.Assigned && !r.variable.OK() {
				r.variable = semantic.Expr{Module: scope.Module(), Node: binding.Name}
				b.construct(r, r.variable.At(binding.Value))
			}
		}
	}
	return b.routers[key]
}

// construct reads what a router's constructor says of it.
func (b *builder) construct(r *router, call semantic.Expr) {
	if r.part = call.Kind() != syntax.Call; r.part {
		return
	}
	name := b.Callee(call.Module, call.Node)
	if class := b.Definition(call.Module, call.First()); class != nil && class.IsClass() {
		own, foreign := b.Ancestry(class)
		name = cmp.Or(append(foreign, name)...)
		for _, c := range own {
			r.guards = append(r.guards, b.dependencies(semantic.Expr{Module: c.Module, Node: c.Node}, OnRouter)...)
		}
	}
	r.framework = cmp.Or(frameworkOf(name), r.framework)
	kind := name[strings.LastIndex(name, ".")+1:]
	r.part = strings.HasSuffix(kind, "Router") || naming.Among(kind, "Blueprint APIBlueprint Namespace RouteTableDef")
	r.prefix = b.text(call.At(cmp.Or(call.Argument(-1, "url_prefix"), call.Argument(-1, "prefix"), call.Argument(-1, "path"))))
	r.guards = slices.Concat(r.guards, b.dependencies(call.At(call.Argument(-1, "dependencies")), OnRouter), b.listed(call.At(call.Argument(-1, "decorators")), OnRouter))
	if auth := call.Argument(-1, "auth"); auth.OK() && auth.Kind() != syntax.None {
		r.guards = append(r.guards, Guard{"auth", SignedIn, OnRouter, call.At(auth)})
	}
	if kind == "Namespace" && r.prefix == "" {
		r.prefix = "/" + b.text(call.At(call.Argument(0, "name")))
	}
	if parent := call.Argument(0, "app"); kind == "Api" && parent.OK() {
		r.mounts = append(r.mounts, mount{parent: b.routerAt(call.At(parent))})
	}
}

// frameworkOf tells the framework from a dotted name, and is empty for a name of none.
func frameworkOf(dotted string) Framework {
	switch library := semantic.Library(dotted); library {
	case "flask", "quart", "apiflask", "flask_restful", "flask_restx", "flask_restplus", "flask_smorest":
		return Flask
	case "fastapi", "ninja":
		return FastAPI
	case "mcp", "fastmcp":
		return MCP
	case "django", "rest_framework", "starlette", "aiohttp", "tornado":
		return Framework(library)
	case "bottle", "cherrypy", "falcon", "pyramid", "sanic", "litestar":
		return Other
	}
	return ""
}

// frameworkOfModule goes by a module's imports. Those that also serve as clients or toolkits count last.
func frameworkOfModule(m *index.Module) (found Framework) {
	for _, i := range m.Imports() {
		switch f := frameworkOf(i.Module); f {
		case Flask, FastAPI, Django:
			return f
		default:
			found = cmp.Or(found, f)
		}
	}
	return found
}
