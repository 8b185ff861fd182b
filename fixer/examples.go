package fixer

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"sentinel/analysts/security/rules"
	"sentinel/audit"
	"sentinel/internal/agent"
	"sentinel/internal/inert"
	"sentinel/internal/python/routes"
)

func isOnAccess(f audit.Finding) bool { return rules.Named(f.Rule).OnAccess }

// guardedLike shows how the application's other routes check their callers, for a finding on access:
// the nearest one that demands more of them, and the nearest that holds a record against its owner.
func guardedLike(code *agent.Code, table routes.Table, f audit.Finding) (reads []audit.Read) {
	own := table.At(f.File, f.Line)
	if len(own) == 0 {
		return nil
	}
	others := slices.DeleteFunc(slices.Clone(table), func(r routes.Route) bool { return r.Handler == own[0].Handler })
	slices.SortStableFunc(others, func(a, b routes.Route) int {
		return sharedStart(b.Handler.Module.Path, f.File) - sharedStart(a.Handler.Module.Path, f.File)
	})
	for _, fits := range []func(routes.Route) bool{
		func(r routes.Route) bool { return r.Access() > max(own[0].Access(), routes.Unclear) },
		func(r routes.Route) bool {
			return slices.ContainsFunc(r.Records, func(record routes.Record) bool { return record.Owner == routes.Checked })
		},
	} {
		i := slices.IndexFunc(others, fits)
		if i < 0 {
			continue
		}
		file := others[i].Handler.Module.Path
		reads = append(append(reads, code.Imports(file)), code.Definition(file, others[i].Handler.Name)...)
		for _, g := range others[i].Guards {
			if g.At.Module != nil {
				reads = append(reads, code.Named(g.At.Module, g.At.Node)...)
			}
		}
	}
	return reads
}

func isFormWithoutAction(line string) bool {
	line = strings.ToLower(line)
	return strings.Contains(line, "<form") && !strings.Contains(line, "action=")
}

// withSenders keeps, of the templates among some files, those that name one of the routes by its address or its handler,
// or that the handler renders with a form that posts back to it, and gives those places.
func withSenders(code *agent.Code, files []string, own routes.Table) (kept []string, places []audit.Read) {
	const margin, maxPlaces = 4, 6
	var names []string
	for _, r := range own {
		names = append(names, r.Handler.Node.Name())
		if fixed := r.Path[:strings.IndexAny(r.Path+"<", "<{(…")]; len(fixed) > 1 {
			names = append(names, fixed)
		}
	}
	rendered := func(file string) bool {
		return slices.ContainsFunc(own, func(r routes.Route) bool { return strings.Contains(r.Handler.Node.Text(), path.Base(file)) })
	}
	for _, file := range files {
		lines, _ := code.Lines(file)
		sends := !agent.IsTemplate(file)
		for i, line := range lines {
			isNamed := func(name string) bool { return strings.Contains(line, name) }
			if agent.IsTemplate(file) && len(places) < maxPlaces && (slices.ContainsFunc(names, isNamed) || isFormWithoutAction(line) && rendered(file)) {
				sends, places = true, append(places, audit.Read{File: file, First: max(1, i+1-margin), Last: i + 1 + margin})
			}
		}
		if sends {
			kept = append(kept, file)
		}
	}
	return kept, places
}

// waysIn names a route through which a test can reach a finding.
func waysIn(table routes.Table, f audit.Finding) string {
	own := table.At(f.File, f.Line)
	if len(f.Path) > 0 && len(own) == 0 {
		own = table.At(f.Path[0].File, f.Path[0].Line)
	}
	if len(own) == 0 {
		return ""
	}
	return inert.Line(fmt.Sprintf("%s is routed at %s", own[0].Handler.Name, own[0].Path)) + "\n"
}

func sharedStart(a, b string) int {
	n, _ := common(a, b)
	return n
}
