package routes

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"sentinel/internal/python/index"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/semantic"
	"sentinel/internal/python/syntax"
)

// builder gathers the routers, their mounts and their endpoints, and then joins them.
type builder struct {
	semantic.Reader
	routers   map[routerKey]*router
	endpoints []endpoint
	global    map[Framework][]Guard
	defaults  []Guard // the REST framework's, for views that name no permission classes
	routed    map[*index.Symbol]bool
	demands   map[*index.Symbol]Access
}

// endpoint is a handler on a router, before any prefix is known.
type endpoint struct {
	Route
	router  *router
	wrapped []Guard // by calls around the view where it is routed
}

// Build makes the table of every module but the tests.
func Build(ctx context.Context, x *index.Index) (Table, error) {
	return BuildFrom(ctx, x, func(m *index.Module) bool { return !x.IsTest(m.Path) })
}

// BuildFrom looks for routes only in some modules, and so need not load the others. See Declares.
func BuildFrom(ctx context.Context, x *index.Index, wanted func(*index.Module) bool) (Table, error) {
	sites := make([][]syntax.Node, len(x.Modules()))
	if err := x.Each(ctx, func(i int, m *index.Module) {
		if wanted(m) {
			sites[i] = sitesIn(m)
		}
	}); err != nil {
		return nil, err
	}
	b := &builder{
		Reader: semantic.NewReader(x), routers: map[routerKey]*router{}, global: map[Framework][]Guard{},
		routed: map[*index.Symbol]bool{}, demands: map[*index.Symbol]Access{},
	}
	var classes []*index.Symbol
	for i, m := range x.Modules() {
		for _, n := range sites[i] {
			switch e := (semantic.Expr{Module: m, Node: n}); n.Kind() {
			case syntax.Decorator:
				b.decorator(e)
			case syntax.Call:
				b.call(e)
			case syntax.Tuple:
				b.tornadoRule(e, n.First(), n.First().Next())
			case syntax.Class:
				classes = append(classes, m.Inside(n).Symbol)
			default:
				b.djangoSetting(e)
			}
		}
	}
	for _, class := range classes {
		b.unrouted(class)
	}
	return b.table(ctx)
}

// Declares reports whether a module's own text may add to the table.
func Declares(m *index.Module) bool { return len(sitesIn(m)) > 0 }

func sitesIn(m *index.Module) (sites []syntax.Node) {
	for n := range m.Root().Find(syntax.Decorator, syntax.Call, syntax.Tuple, syntax.Class, syntax.Assignment, syntax.AugmentedAssignment) {
		if isSite(n) {
			sites = append(sites, n)
		}
	}
	return sites
}

// isSite is a quick test, by spelling alone.
func isSite(n syntax.Node) bool {
	switch n.Kind() {
	case syntax.Decorator:
		return naming.Among(n.Name(), routeDecorators+" "+toolDecorators+" "+hookDecorators)
	case syntax.Call:
		return isRegistration(n)
	case syntax.Tuple:
		return n.First().Next().Is(syntax.Identifier, syntax.Attribute) && n.First().Is(syntax.String, syntax.Binary, syntax.Call) &&
			strings.Contains(n.First().Text(), "/")
	case syntax.Class:
		for statement := range n.Field(syntax.FieldBody).Each() {
			if definition := cmp.Or(statement.Field(syntax.FieldDefinition), statement); definition.Kind() == syntax.Function && verbOf(definition.Name()) != "" {
				return true
			}
		}
		return false
	}
	return n.First().Kind() == syntax.Identifier && isDjangoSetting(n.First().Text())
}

func (b *builder) table(ctx context.Context) (Table, error) {
	var table Table
	for _, e := range b.endpoints {
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		b.guard(&e)
		for _, at := range e.router.places(0) {
			r := e.Route
			r.Path, r.App = joinPath(r.Framework, at.prefix, e.Path), at.app
			r.Mounted = at.whole && !strings.Contains(r.Path, Unknown)
			r.Guards = slices.DeleteFunc(slices.Concat(r.Guards, at.guards), func(g Guard) bool { return g.Access == Open })
			r.Parameters = b.parameters(r)
			r.Records = b.records(r)
			table = append(table, r)
		}
	}
	slices.SortStableFunc(table, func(a, b Route) int { return compareHandlers(a.Handler, b.Handler) })
	return table, nil
}

// text gives a path or prefix, with Unknown for what the source does not fix.
func (b *builder) text(e semantic.Expr) string { return b.partialText(e, 0) }

func (b *builder) partialText(e semantic.Expr, depth int) string {
	const maxDepth = 4
	if !e.OK() {
		return ""
	}
	e = b.Follow(e.Module, e.Node)
	switch c := b.Constant(e.Module, semantic.Fallback(e.Module, e.Node)).(type) {
	case string:
		return c
	case semantic.None:
		return ""
	}
	switch {
	case depth > maxDepth:
	case e.Kind() == syntax.Binary && e.Operator() == "+":
		return b.partialText(e.At(e.First()), depth+1) + b.partialText(e.At(e.Field(syntax.FieldRight)), depth+1)
	case e.Kind() == syntax.String:
		var text string
		for _, part := range e.Literals()[0].Parts {
			if part.Expression.OK() {
				part.Text = b.partialText(e.At(part.Expression), depth+1)
			}
			text += part.Text
		}
		return text
	}
	return Unknown
}

// items lists the entries of a list, tuple or set, through variables and sums.
func (b *builder) items(e semantic.Expr) (items []semantic.Expr) {
	switch e = b.Follow(e.Module, e.Node); e.Kind() {
	case syntax.List, syntax.Tuple, syntax.Set, syntax.ExpressionList, syntax.Binary:
		for item := range e.Each() {
			if e.Kind() != syntax.Binary {
				items = append(items, e.At(item))
			} else if item.Is(syntax.List, syntax.Tuple, syntax.Binary) {
				items = append(items, b.items(e.At(item))...)
			}
		}
	}
	return items
}

// methods reads a list of HTTP methods, or a single one.
func (b *builder) methods(e semantic.Expr) (methods []string) {
	for _, item := range append(b.items(e), e) {
		if text, ok := b.Text(item.Module, item.Node); ok && text != "*" {
			methods = append(methods, strings.ToUpper(text))
		}
	}
	return methods
}
