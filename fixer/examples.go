package fixer

import (
	"slices"

	"sentinel/audit"
	"sentinel/internal/agent"
	"sentinel/internal/python/routes"
)

// guardedLike shows how the application's other routes check their callers, for a finding in a route:
// the nearest one that demands more of them, and the nearest that holds a record against its owner.
func guardedLike(code *agent.Code, table routes.Table, f audit.Finding) (reads []audit.Read) {
	own := table.At(f.File, f.Line)
	if len(own) == 0 || len(f.Path) > 0 {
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

func sharedStart(a, b string) int {
	n, _ := common(a, b)
	return n
}
