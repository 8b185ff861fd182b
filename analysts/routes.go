package analysts

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"sentinel/analysts/security"
	"sentinel/audit"
	"sentinel/internal/python/index"
	"sentinel/internal/python/syntax"
	"sentinel/internal/repo"
)

// Bounds on the code that is shown beside a route, to spare the agent a turn.
const (
	maxHelpers     = 4
	maxHelperLines = 30
	maxHooks       = 6
)

// route is a handler with the code that decides who may call it and what it touches.
type route struct {
	security.Route
	reads []audit.Read
	size  int // of the handler, in bytes
}

// routes leaves out those of tests, and of files that no model may read.
func (a *analyst) routes(ctx context.Context) (routes []route, err error) {
	found, err := security.Routes(ctx, a.Project)
	for _, r := range found {
		m := a.Project.Index.Module(r.File)
		code, err := a.agent.Code.Excerpt(r.File, r.Line, r.EndLine)
		if err != nil || m == nil || repo.IsTest(r.File) {
			continue
		}
		reads := []audit.Read{code.Read}
		if s := m.SymbolAt(m.Tree().LineSpan(r.Line).End - 2); s != nil {
			reads = slices.Concat(reads, classBody(s), a.helpers(s))
		}
		routes = append(routes, route{r, reads, len(code.Text())})
	}
	return routes, err
}

func (r route) about() string {
	return strings.TrimSpace(r.Symbol + " at " + r.File + ":" + strconv.Itoa(r.Line) + " " + r.Path)
}

// classBody gives what a method's class declares outside its methods, such as bases and permissions.
func classBody(s *index.Symbol) (reads []audit.Read) {
	for _, chunk := range s.Module.Chunks() {
		if s.IsMethod() && chunk.Symbol == s.Parent.Name {
			reads = append(reads, audit.Read{File: s.Module.Path, First: chunk.Line, Last: min(chunk.EndLine, chunk.Line+maxHelperLines)})
		}
	}
	return reads
}

// helpers gives the first few short definitions that a handler names: its decorators, queries and models.
func (a *analyst) helpers(s *index.Symbol) (reads []audit.Read) {
	for n := range s.Whole().Find(syntax.Identifier, syntax.Attribute) {
		if len(reads) == maxHelpers {
			break
		}
		to := a.Project.Index.Definition(s.Module, n)
		if to == nil || to == s || n.Kind() == syntax.Identifier && !s.Module.IsUse(n) {
			continue
		}
		read := audit.Read{File: to.Module.Path, First: to.Whole().Line(), Last: to.Whole().EndLine()}
		if read.Last-read.First < maxHelperLines && !slices.Contains(reads, read) {
			reads = append(reads, read)
		}
	}
	return reads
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
