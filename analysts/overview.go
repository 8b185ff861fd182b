package analysts

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"sentinel/audit"
	"sentinel/internal/agent"
	"sentinel/internal/inert"
	"sentinel/internal/python/semantic"
	"sentinel/internal/repo"
)

// The most bytes that each subject takes in the overview.
const (
	guardsSize = 2 << 10
	hooksSize  = 1 << 10
	modelsSize = 1 << 10
)

const maxGuardSets = 6

// overview is what every slice of a large repository is read against: how callers are
// checked, the settings and middleware that apply to all, the models, and what the routes demand.
type overview struct {
	shown  []agent.Excerpt
	routes string
}

func (a *analyst) overview(ctx context.Context) overview {
	var guards, models []audit.Read
	for _, r := range a.routes {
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
	return overview{a.agent.Code.Merged(reads), a.routeSummary()}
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

// text leaves out the code that a slice shows anyway.
func (o overview) text(slice []*part) (string, []agent.Excerpt) {
	shown := slices.DeleteFunc(slices.Clone(o.shown), func(e agent.Excerpt) bool { return holds(slice, e.File, e.First) && holds(slice, e.File, e.Last) })
	text := "This is one slice of a larger repository.\n" + o.routes
	if len(shown) > 0 {
		text += "\nFor reference, how it checks callers and what it stores:\n" + agent.Numbered(shown)
	}
	return text + "\n", shown
}

// routeSummary counts the routes behind each of the commonest sets of checks, so that an exception stands out.
func (a *analyst) routeSummary() (text string) {
	counts := map[string]int{}
	for _, r := range a.routes {
		counts[cmp.Or(guardsOf(r), "no check but what their own code has")]++
	}
	sets := slices.SortedFunc(maps.Keys(counts), func(x, y string) int { return cmp.Or(counts[y]-counts[x], strings.Compare(x, y)) })
	for _, guards := range sets[:min(len(sets), maxGuardSets)] {
		text += fmt.Sprintf("It has %s behind %s.\n", count(counts[guards], "route"), inert.Clip(inert.Line(a.Mask.Mask(guards)), 200))
	}
	return text
}
