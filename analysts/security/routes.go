package security

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"sentinel/internal/project"
	"sentinel/internal/python/flow"
	"sentinel/internal/repo"
)

// Route is a function that answers requests.
type Route struct {
	File, Symbol  string
	Line, EndLine int      // with its decorators
	Path          string   // the URL pattern, where it is known
	Decorators    []string // as written, its class's first
}

// Routes lists a project's routes by file and line. After the flow check it reads them from the cache.
func Routes(ctx context.Context, p *project.Project) ([]Route, error) {
	all, err := (&detector{}).analyse(ctx, p)
	if err != nil {
		return nil, err
	}
	var routes []Route
	for _, u := range all.Units {
		for _, found := range u.Routes {
			if r, ok := describeRoute(p, found); ok {
				routes = append(routes, r)
			}
		}
	}
	slices.SortStableFunc(routes, func(a, b Route) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(b.Path, a.Path))
	})
	return slices.CompactFunc(routes, func(a, b Route) bool { return a.File == b.File && a.Line == b.Line }), nil
}

func describeRoute(p *project.Project, found flow.Route) (Route, bool) {
	symbol := p.Index.Module(found.File).SymbolAt(found.Offset)
	if symbol == nil || repo.IsTest(found.File) {
		return Route{}, false
	}
	r := Route{
		File: found.File, Symbol: symbol.Name, Line: symbol.Whole().Line(), EndLine: symbol.Node.EndLine(),
		Path: strings.ReplaceAll(found.Path, flow.Hole, "…"),
	}
	decorators := symbol.Node.Decorators()
	if symbol.IsMethod() {
		decorators = append(symbol.Parent.Node.Decorators(), decorators...)
	}
	for _, decorator := range decorators {
		r.Decorators = append(r.Decorators, "@"+decorator.Text())
	}
	return r, true
}
