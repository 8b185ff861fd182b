package routes

import (
	"cmp"
	"slices"
	"strings"

	"sentinel/internal/python/index"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/semantic"
	"sentinel/internal/python/stdlib"
	"sentinel/internal/python/syntax"
)

// guard gives an endpoint the guards that do not depend on where it is mounted.
func (b *builder) guard(e *endpoint) {
	handler := semantic.Expr{Module: e.Handler.Module, Node: e.Handler.Node}
	below, above := applied(e)
	all, permissions := slices.Clone(e.wrapped), semantic.Expr{}
	if !e.Handler.IsClass() {
		all = slices.Concat(all, b.decorated(handler, below, OnHandler), b.dependencies(handler.At(handler.Field(syntax.FieldParameters)), OnHandler),
			b.dependencies(e.Site.At(e.Site.Argument(-1, "dependencies")), OnHandler),
			[]Guard{{e.Handler.Node.Name(), b.demand(e.Handler, 0), InBody, handler}})
		e.Skipped = slices.DeleteFunc(b.decorated(handler, above, OnHandler), func(g Guard) bool { return g.Access < SignedIn })
	}
	for _, d := range below {
		if listed := cmp.Or(d.Argument(-1, "permission_classes"), d.Argument(0, "")); naming.Among(d.Name(), "action permission_classes") && listed.OK() &&
			(d.Name() != "action" || listed.Parent().Name() == "permission_classes") {
			permissions = handler.At(listed)
		}
	}
	class := e.Class
	if class == nil && e.Handler.IsMethod() {
		class = e.Handler.Parent
	}
	if class != nil {
		all = append(all, b.classGuards(class)...)
		permissions = cmp.Or(permissions, b.attribute(class, "permission_classes"))
	}
	if permissions.OK() {
		listed := b.listed(permissions, OnClass)
		all, e.Public = append(all, listed...), strictest(listed) == Open
	} else if e.Framework == DRF {
		all = append(all, b.defaults...)
	}
	e.Public = e.Public || slices.ContainsFunc(all, func(g Guard) bool { return g.Reach != InBody && declaresPublic(g.Name) })
	if !e.Public {
		all = append(all, b.global[e.Framework]...)
	}
	e.Guards = slices.DeleteFunc(all, func(g Guard) bool {
		return strings.HasSuffix(g.Name, "ReadOnly") && slices.Contains(e.Methods, "GET")
	})
}

func declaresPublic(name string) bool {
	return naming.SpeaksOf(name, "public anonymous unauthenticated noauth") && !naming.SpeaksOf(name, "no not required") ||
		strings.HasSuffix(name, "AllowAny") || naming.SpeaksOf(name, "login auth authentication") && naming.SpeaksOf(name, "not no exempt skip optional") && !naming.SpeaksOf(name, "if")
}

func (b *builder) classGuards(class *index.Symbol) (guards []Guard) {
	own, bases := b.Ancestry(class)
	for _, c := range own {
		at := semantic.Expr{Module: c.Module, Node: c.Node}
		guards = append(guards, b.decorated(at, c.Node.Decorators(), OnClass)...)
		for statement := range c.Node.Field(syntax.FieldBody).Each() {
			if statement.Kind() == syntax.ExpressionStatement {
				guards = append(guards, b.dependencies(at.At(statement), OnClass)...)
			}
		}
		for _, name := range []string{"dispatch", "dispatch_request", "prepare", "initial", "get_permissions", "test_func"} {
			if method := c.Module.Symbol(c.Name + "." + name); method != nil {
				access := b.demand(method, 0)
				if name == "get_permissions" {
					access = Unclear
				} else if naming.SpeaksOf(c.Name, "required") {
					access = max(access, accessByName(c.Name))
				}
				guards = append(append(guards, Guard{method.Name, access, OnClass, at.At(method.Node)}), b.decorated(at, method.Node.Decorators(), OnClass)...)
			}
		}
	}
	for _, base := range bases {
		access := accessByName(base)
		if access == Open && frameworkOf(base) == "" && !stdlib.Has(base) && semantic.Library(base) != "builtins" {
			access = Unclear
		}
		guards = append(guards, Guard{base[strings.LastIndex(base, ".")+1:], access, OnClass, semantic.Expr{Module: class.Module, Node: class.Node}})
	}
	return slices.Concat(guards, b.listed(b.attribute(class, "decorators"), OnClass), b.listed(b.attribute(class, "method_decorators"), OnClass))
}

func (b *builder) decorated(at semantic.Expr, decorators []syntax.Node, reach Reach) (guards []Guard) {
	for _, d := range decorators {
		if wrapped := at.At(d.Argument(0, "decorator")); d.Name() == "method_decorator" && wrapped.Is(syntax.List, syntax.Tuple) {
			guards = append(guards, b.listed(wrapped, reach)...)
		} else if d.Name() == "method_decorator" {
			guards = append(guards, b.guardAt(wrapped, reach))
		} else if !naming.Among(d.Name(), routeDecorators+" "+toolDecorators+" permission_classes authentication_classes") {
			guards = append(guards, b.guardAt(at.At(d), reach))
		}
	}
	return guards
}

// listed reads a list of decorators or permission classes. One that cannot be read is an unclear guard.
func (b *builder) listed(list semantic.Expr, reach Reach) (guards []Guard) {
	if !list.OK() {
		return nil
	}
	for _, item := range b.items(list) {
		guards = append(guards, b.guardAt(item, reach))
	}
	if guards == nil && !list.Is(syntax.List, syntax.Tuple) {
		return []Guard{{list.Name(), Unclear, reach, list}}
	}
	return guards
}

// dependencies finds Depends(...) and Security(...) in some code, also behind an annotation's alias.
func (b *builder) dependencies(code semantic.Expr, reach Reach) []Guard {
	return b.dependenciesAt(code, reach, 0)
}

func (b *builder) dependenciesAt(code semantic.Expr, reach Reach, depth int) (guards []Guard) {
	if code.Is(syntax.Identifier, syntax.Attribute) {
		code = b.Follow(code.Module, code.Node)
	}
	for n := range code.Find(syntax.Call, syntax.Type) {
		if n.Kind() == syntax.Call && naming.Among(n.Name(), "Depends Security") && n.Argument(0, "dependency").OK() {
			guards = append(guards, b.guardWithin(code.At(n.Argument(0, "dependency")), reach, depth))
		} else if n.Kind() == syntax.Type && n.First().Is(syntax.Identifier, syntax.Attribute) && depth < maxCalls {
			guards = append(guards, b.dependenciesAt(code.At(n.First()), reach, depth+1)...)
		}
	}
	return guards
}

// guardAt judges a decorator, dependency, permission class or middleware: the repository's own by its code, and another by its name.
func (b *builder) guardAt(e semantic.Expr, reach Reach) Guard { return b.guardWithin(e, reach, 0) }

func (b *builder) guardWithin(e semantic.Expr, reach Reach, depth int) Guard {
	g := Guard{Name: e.Name(), Reach: reach, At: e}
	if dotted, ok := e.StringValue(); ok {
		g.Name = dotted
	}
	maker := e
	for range maxCalls {
		if maker = b.Follow(maker.Module, maker.Node); maker.Kind() == syntax.Call {
			maker = maker.At(maker.First())
		}
	}
	name := cmp.Or(b.Name(maker.Module, maker.Node), g.Name)
	named := max(accessByName(g.Name), accessByName(name))
	if holder := e.First().First(); e.Kind() == syntax.Call && naming.SpeaksOf(g.Name, "require required") { // Permissions.ADMIN.require()
		named = max(named, accessByName(strings.ReplaceAll(holder.Dotted(), ".", "_")))
	}
	switch own := cmp.Or(b.Definition(maker.Module, maker.Node), b.imported(e)); {
	case declaresPublic(g.Name), b.IsOn(e.Module, e.Argument(-1, "optional")), e.Argument(-1, "auto_error").Kind() == syntax.False:
	case own != nil:
		if g.Access = b.demand(own, depth); g.Access > Open && named > Open {
			g.Access = max(min(g.Access, Permitted), named)
		} else if named > Open {
			g.Access = Unclear
			if naming.SpeaksOf(g.Name, "required require requires only") {
				g.Access = named
			}
		}
	case named > Open:
		g.Access = named
	case !isHarmless(name):
		g.Access = Unclear
	}
	if arguments := e.Field(syntax.FieldArguments); g.Access >= SignedIn && len(e.Arguments()) == 1 && naming.Mentions(arguments, adminWords) && !naming.Mentions(arguments, "login") {
		g.Access = Admin
	}
	return g
}

const adminWords = "admin admins administrator superuser superadmin staff sysadmin"

// accessByName reads the last part of a guard's name.
func accessByName(dotted string) Access {
	name := strings.TrimSuffix(dotted, "()")
	switch name = name[strings.LastIndex(name, ".")+1:]; {
	case naming.SpeaksOf(name, "csrf xsrf view viewset") || name == "AuthenticationMiddleware":
	case naming.SpeaksOf(name, adminWords) && !naming.SpeaksOf(name, "or"):
		return Admin
	case naming.SpeaksOf(name, adminWords+" permission permissions perm perms role roles scope scopes passes acl authorize authorized owner"), name == "requires":
		return Permitted
	case naming.SpeaksOf(name, "login logged auth authed authenticate authenticated authentication jwt oauth oauth2 token bearer httpbearer httpbasic apikey protected"),
		naming.SpeaksOf(name, "current") && naming.SpeaksOf(name, "user"), strings.HasPrefix(name, "APIKey"):
		return SignedIn
	}
	return Open
}

// isHarmless knows the libraries whose decorators and middleware turn no caller away for who they are.
func isHarmless(dotted string) bool {
	return stdlib.Has(dotted) || frameworkOf(dotted) != "" || naming.Among(semantic.Library(dotted),
		"builtins flask_cors flask_limiter flask_caching flask_wtf flasgger slowapi aiohttp_jinja2 drf_spectacular drf_yasg django_ratelimit ratelimit webargs csp")
}
