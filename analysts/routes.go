package analysts

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"sentinel/analysts/security"
	"sentinel/audit"
	"sentinel/internal/repo"
)

const maxHooks = 6

// route is a handler with the code that decides who may call it and what it touches.
type route struct {
	security.Route
	reads []audit.Read
	size  int // of the handler, in bytes
}

// routes leaves out those of tests, of files that no model may read, and those that have not changed.
func (a *analyst) routes(ctx context.Context) (routes []route, err error) {
	found, err := security.Routes(ctx, a.Project)
	for _, r := range found {
		code, err := a.agent.Code.Excerpt(r.File, r.Line, r.EndLine)
		if err != nil || repo.IsTest(r.File) {
			continue
		}
		reads := slices.Concat([]audit.Read{code.Read}, a.agent.Code.Beside(r.File, r.Line), a.agent.Code.Mentions(r.File, r.Line))
		if a.Unchanged == nil || slices.ContainsFunc(reads, func(read audit.Read) bool { return !a.Unchanged(read) }) {
			routes = append(routes, route{r, reads, len(code.Text())})
		}
	}
	return routes, err
}

func (r route) about() string {
	return strings.TrimSpace(r.Symbol + " at " + r.File + ":" + strconv.Itoa(r.Line) + " " + r.Path)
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
