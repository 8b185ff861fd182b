package analysts

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"sentinel/audit"
	"sentinel/internal/python/routes"
	"sentinel/internal/repo"
)

const maxHooks = 6

// route is a handler with the code that decides who may call it and what it touches.
type route struct {
	routes.Route
	File  string
	reads []audit.Read
	size  int // of the handler, in bytes
}

// routes lists each handler once, but for those of files that no model may read and those that have not changed.
func (a *analyst) routes(ctx context.Context) (found []route, err error) {
	table, err := routes.Build(ctx, a.Project.Index)
	for _, r := range slices.CompactFunc(table, func(a, b routes.Route) bool { return a.Handler == b.Handler }) {
		file, line := r.Handler.Module.Path, r.Handler.Whole().Line()
		code, err := a.agent.Code.Excerpt(file, line, r.Handler.Node.EndLine())
		if err != nil {
			continue
		}
		reads := slices.Concat([]audit.Read{code.Read}, a.agent.Code.Beside(file, line), a.agent.Code.Mentions(file, line))
		if a.Unchanged == nil || slices.ContainsFunc(reads, func(read audit.Read) bool { return !a.Unchanged(read) }) {
			found = append(found, route{r, file, reads, len(code.Text())})
		}
	}
	return found, err
}

func (r route) about() string {
	return strings.TrimSpace(r.Handler.Name + " at " + r.File + ":" + strconv.Itoa(r.Handler.Whole().Line()) + " " + r.Path)
}

// hooks gives the places where frameworks check every request at once.
func (a *analyst) hooks(ctx context.Context) (reads []audit.Read) {
	files := slices.DeleteFunc(slices.Clone(a.Project.Files), func(name string) bool { return !repo.IsPython(name) || repo.IsTest(name) })
	places := a.agent.Code.Find(ctx, files, ".before_request", ".before_app_request", ".add_middleware(", ".middleware(",
		"middlewares=", "dependencies=[", "default_permission_classes", "loginrequiredmiddleware")
	for _, place := range places[:min(len(places), maxHooks)] {
		if e, err := a.agent.Code.Around(place.File, place.First); err == nil {
			reads = append(reads, e.Read)
		}
	}
	return reads
}
