package analysts

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"sentinel/audit"
	"sentinel/internal/agent"
	"sentinel/internal/inert"
	"sentinel/internal/python/routes"
	"sentinel/internal/python/semantic"
	"sentinel/internal/repo"
)

// The most bytes that each subject takes in the overview.
const (
	guardsSize = 3 << 10
	hooksSize  = 2 << 10
	modelsSize = 2 << 10
	routesSize = 2 << 10
)

// overview is what every slice of a large repository is read against: how callers are
// checked, the settings and middleware that apply to all, the models, and the route table.
type overview struct {
	shown []agent.Excerpt
	table routes.Table
}

func (a *analyst) overview(ctx context.Context, table routes.Table) overview {
	var guards, models []audit.Read
	for _, r := range table {
		for _, g := range r.Guards {
			if g.At.Module != nil {
				guards = append(guards, a.agent.Code.Named(g.At.Module, g.At.Node)...)
			}
		}
		for _, record := range r.Records {
			models = append(models, a.agent.Code.Declared(record.Model)...)
		}
	}
	reads := slices.Concat(a.mostUsed(guards, guardsSize), a.mostUsed(a.hooks(ctx), hooksSize), a.mostUsed(models, modelsSize))
	return overview{a.agent.Code.Merged(reads), table}
}

// mostUsed keeps the places that are named most often, as far as they fit.
func (a *analyst) mostUsed(reads []audit.Read, room int) (kept []audit.Read) {
	uses := map[audit.Read]int{}
	reads = slices.DeleteFunc(reads, func(r audit.Read) bool { uses[r]++; return uses[r] > 1 })
	slices.SortStableFunc(reads, func(x, y audit.Read) int { return uses[y] - uses[x] })
	for _, r := range reads {
		if e, err := a.agent.Code.Excerpt(r.File, r.First, r.Last); err == nil && len(e.Text()) <= room {
			kept, room = append(kept, r), room-len(e.Text())
		}
	}
	return kept
}

// hooks gives the places where frameworks check every request at once.
func (a *analyst) hooks(ctx context.Context) (reads []audit.Read) {
	files := slices.DeleteFunc(slices.Clone(a.Project.Files), func(name string) bool {
		return !repo.IsPython(name) || a.Project.Index.IsTest(name) || semantic.StageOfFile(name) != semantic.Deployed
	})
	for _, place := range a.agent.Code.Find(ctx, files, ".before_request", ".before_app_request", ".add_middleware(", ".middleware(",
		"middlewares=", "middleware = ", "dependencies=[", "default_permission_classes", "csrfprotect(", "limiter(") {
		if e, err := a.agent.Code.Around(place.File, place.First); err == nil {
			reads = append(reads, e.Read)
		}
	}
	return reads
}

// text leaves out the code that a slice shows anyway, and lists the slice's routes before as many others as fit.
func (o overview) text(a *analyst, slice []*part) (string, []agent.Excerpt) {
	within := func(file string, line int) bool {
		return slices.ContainsFunc(slice, func(p *part) bool { return p.holds(file, line) })
	}
	shown := slices.DeleteFunc(slices.Clone(o.shown), func(e agent.Excerpt) bool { return within(e.File, e.First) && within(e.File, e.Last) })
	var own, others strings.Builder
	for _, r := range o.table {
		if within(r.Handler.Module.Path, r.Handler.Node.Line()) {
			own.WriteString(a.routeLine(r))
		} else if others.Len() < routesSize {
			others.WriteString(a.routeLine(r))
		}
	}
	text := "This is one slice of a larger repository.\n"
	if len(shown) > 0 {
		text += "\nFor reference, how it checks callers and what it stores:\n" + agent.Numbered(shown)
	}
	if len(o.table) > 0 {
		text += "\nRoutes, with the checks that were found for each:\n" + own.String() + others.String()
	}
	return text + "\n", shown
}

// routeLine has no line number, so that it stays the same when code moves.
func (a *analyst) routeLine(r routes.Route) string {
	var guards []string
	for _, g := range r.Guards {
		guards = append(guards, g.Name)
	}
	line := fmt.Sprintf("%s %s %s [%s]", strings.Join(r.Methods, ","), r.Path, r.Handler.Name, strings.Join(guards, ", "))
	return inert.Clip(inert.Line(a.Mask.Mask(strings.TrimSpace(line))), 200) + "\n"
}
