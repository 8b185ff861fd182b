package analysts

import (
	"fmt"
	"slices"
	"strings"

	"sentinel/audit"
	"sentinel/internal/agent"
	"sentinel/internal/inert"
	"sentinel/internal/python/routes"
	"sentinel/internal/python/syntax"
)

// note is the audit's own words on a line.
type note struct {
	at   audit.Read
	text string
}

// annotated writes under some lines what the audit knows of them: how a function is routed, and what has been reported there.
func (a *analyst) annotated(shown []agent.Excerpt, known []audit.Finding, more ...note) []agent.Excerpt {
	notes := map[string]map[int][]string{}
	add := func(file string, line int, note string) {
		if notes[file] == nil {
			notes[file] = map[int][]string{}
		}
		if !slices.Contains(notes[file][line], note) {
			notes[file][line] = append(notes[file][line], note)
		}
	}
	for _, r := range a.routes {
		if isRoutedElsewhere(r) {
			add(r.Handler.Module.Path, r.Handler.Node.Line(), a.routeNote(r))
		}
	}
	for _, f := range known {
		for _, line := range a.agent.Code.Sites(f) {
			add(f.File, line, "known: "+f.Rule)
		}
		if len(f.Path) > 0 && f.Path[0].File != f.File {
			add(f.Path[0].File, f.Path[0].Line, "leads to a known "+f.Rule)
		}
	}
	for _, n := range more {
		add(n.at.File, n.at.First, n.text)
	}
	shown = slices.Clone(shown)
	for i := range shown {
		shown[i].Notes = notes[shown[i].File]
	}
	return shown
}

// isRoutedElsewhere reports whether a handler's own lines leave out its route, or a check that applies to it.
func isRoutedElsewhere(r routes.Route) bool {
	own := r.Site.Module == r.Handler.Module && r.Handler.Whole().Contains(r.Site.Node)
	return !own || slices.ContainsFunc(r.Guards, func(g routes.Guard) bool { return g.Reach > routes.OnHandler && isWorthNaming(g) })
}

// notedRoutes gives the lines of a table of routes that say no more than the note under their handler.
// In the review of a change there are none, since a new route's handler may not be shown.
func (a *analyst) notedRoutes() map[audit.Read]bool {
	noted := map[audit.Read]bool{}
	for _, r := range a.routes {
		site := r.Site.Node
		if a.Unchanged != nil || r.Site.Module == nil || r.Site.Module == r.Handler.Module || !site.Is(syntax.Call) || r.Path == "" {
			continue
		}
		lines, _ := a.agent.Code.Lines(r.Site.Module.Path)
		isAlone := site.Line() <= len(lines) && strings.Trim(lines[site.Line()-1], " \t,") == site.Text()
		if isAlone && strings.Count(site.Text(), "(") == 1 && !strings.ContainsAny(site.Text(), "{[") {
			noted[lineOf(r.Site.Module.Path, site.Line())] = true
		}
	}
	return noted
}

// routeNote has no line number, so that it stays the same when code moves.
func (a *analyst) routeNote(r routes.Route) string {
	note := strings.Join(strings.Fields(fmt.Sprint("route ", strings.Join(r.Methods, ","), " ", r.Path)), " ")
	if guards := guardsOf(r); guards != "" {
		note += ", behind " + guards
	}
	return inert.Clip(inert.Line(a.Mask.Mask(note)), 200)
}

// isWorthNaming is false of a check in a handler's body, which its reader sees, and of middleware that is not known to be one.
func isWorthNaming(g routes.Guard) bool {
	return g.Reach != routes.InBody && (g.Reach != routes.OnApplication || g.Access > routes.Unclear)
}

// guardsOf names the checks that stand before a handler.
func guardsOf(r routes.Route) string {
	var names []string
	for _, g := range r.Guards {
		if isWorthNaming(g) && !slices.Contains(names, g.Name) {
			names = append(names, g.Name)
		}
	}
	return strings.Join(names, ", ")
}
