package rule

import (
	"path"
	"slices"
	"strings"

	"sentinel/audit"
	"sentinel/internal/python/flow"
	"sentinel/internal/python/index"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/routes"
	"sentinel/internal/python/syntax"
)

// OnlyThrough reports whether all of a finding's data enters through routes, and each of them passes a test.
func (a *Application) OnlyThrough(f *audit.Finding, holds func(routes.Route, audit.Source) bool) bool {
	return len(f.Facts.Sources) > 0 && !slices.ContainsFunc(f.Facts.Sources, func(source audit.Source) bool {
		table := a.entering(source.File, source.Line)
		if len(table) == 0 && len(f.Path) > 0 { // a command that calls a route's handler
			table = a.Routes.At(f.Path[0].File, f.Path[0].Line)
		}
		return len(table) == 0 || slices.ContainsFunc(table, func(r routes.Route) bool { return !holds(r, source) })
	})
}

// entering lists the routes that a line runs under: those of its own handler, or else those of all its function's callers.
func (a *Application) entering(file string, line int) routes.Table {
	if table := a.Routes.At(file, line); len(table) > 0 || len(a.Routes) == 0 {
		return table
	}
	return a.callingRoutes(a.functionAt(file, line), map[*index.Symbol]bool{})
}

// callingRoutes is empty unless every chain of calls to a function starts at a route.
func (a *Application) callingRoutes(function *index.Symbol, seen map[*index.Symbol]bool) (table routes.Table) {
	const maxFunctions = 16
	if seen[function] = true; function == nil || len(seen) > maxFunctions {
		return nil
	}
	for _, call := range a.Index.OwnCallers(function) {
		if seen[call.From] && call.From != nil {
			continue
		}
		found := a.Routes.At(call.Module.Path, call.Node.Line())
		if len(found) == 0 {
			if found = a.callingRoutes(call.From, seen); len(found) == 0 {
				return nil
			}
		}
		table = append(table, found...)
	}
	return table
}

func (a *Application) functionAt(file string, line int) *index.Symbol {
	m := a.Index.Module(file)
	if m == nil || m.Tree() == nil {
		return nil
	}
	if s := m.SymbolAtLine(line); s != nil && !s.IsClass() {
		return s
	}
	return nil
}

// Functions lists the functions that a finding's data passes through.
func (a *Application) Functions(f *audit.Finding) (functions []*index.Symbol) {
	for _, hop := range f.Path {
		if s := a.functionAt(hop.File, hop.Line); s != nil && !slices.Contains(functions, s) {
			functions = append(functions, s)
		}
	}
	return functions
}

// CheckOnPath doubts a finding whose data passes through a function that branches and uses one of some names: those
// with which data for the sink is usually checked. The engine sees the whole of a function that both reads and uses the data.
func (a *Application) CheckOnPath(f *audit.Finding, names string) string {
	for _, s := range a.Functions(f) {
		isEnd := s == a.functionAt(f.File, f.Line) && s == a.functionAt(f.Path[0].File, f.Path[0].Line)
		if !isEnd && Uses(s.Node, names) && slices.Collect(s.Node.Find(syntax.If, syntax.Try, syntax.Assert, syntax.Conditional)) != nil {
			return "The value passes through `" + s.Node.Name() + "`, which seems to check it."
		}
	}
	return ""
}

// Configures doubts a finding whose data only enters through routes that set the application up, where a
// user is meant to name its folders and servers.
func (a *Application) Configures(f *audit.Finding) string {
	return When(a.OnlyThrough(f, func(r routes.Route, _ audit.Source) bool {
		const words = "settings config configuration setup wizard connection connections install backup backups restore plugin plugins"
		return r.Access() > routes.Open && naming.SpeaksOf(r.Path+" "+r.Handler.Name, words) ||
			slices.ContainsFunc(r.Guards, func(g routes.Guard) bool {
				return g.Reach == routes.OnHandler && g.Access > routes.Unclear && naming.Mentions(g.At.Node, words)
			})
	}), "The value comes from a route that sets the application up, whose user may be meant to choose it.")
}

// From reports whether a finding's own path starts at a source of one of some kinds.
func From(f *audit.Finding, kinds string) bool {
	return len(f.Facts.Sources) > 0 && naming.Among(f.Facts.Sources[0].Kind, kinds)
}

// Unrouted doubts, in a web application, a finding whose source is of a kind that stands for callers who are not seen.
func (a *Application) Unrouted(f *audit.Finding, kinds string) string {
	isLibraryCall := From(f, flow.Public) && a.hasServerBeside(f.File)
	return When(From(f, kinds) && a.IsWeb() && !isLibraryCall, "This is an application, and none of its routes is seen to send data here.")
}

// hasServerBeside reports whether a file's package has other callers than the routes: they are few for its size, or lie outside it.
func (a *Application) hasServerBeside(file string) bool {
	const modulesPerRoute = 10
	top, _, _ := strings.Cut(file, "/")
	_, isPackage := a.Snapshot.Stat(top + "/__init__.py")
	for folder := path.Dir(file); folder != "."; folder = path.Dir(folder) {
		if _, isPublished := a.Snapshot.Stat(folder + "/pyproject.toml"); isPublished {
			top, isPackage = folder, true
			break
		}
	}
	return len(a.Index.Modules()) > modulesPerRoute*len(a.Routes) ||
		isPackage && !slices.ContainsFunc(a.Routes, func(r routes.Route) bool { return strings.HasPrefix(r.Handler.Module.Path, top+"/") })
}

// Roundabout doubts, in a web application, a path that leads out of one helper and on through several more.
func (a *Application) Roundabout(f *audit.Finding) string {
	const mostFunctions = 3
	var visited []*index.Symbol
	returns := len(f.Path) > 0 && len(f.Facts.Sources) > 0 && a.functionAt(f.Path[0].File, f.Path[0].Line) != a.functionAt(f.Facts.Sources[0].File, f.Facts.Sources[0].Line)
	for _, hop := range f.Path {
		s := a.functionAt(hop.File, hop.Line)
		if i := slices.Index(visited, s); i < 0 {
			visited = append(visited, s)
		} else if i < len(visited)-1 {
			returns = true
		}
	}
	return When(returns && len(visited) > mostFunctions && a.IsWeb(), "The value goes in and out of several helpers, which may replace it by the application's own.")
}

// Filtered doubts data that a helper has handed back after cutting characters out of it.
func (a *Application) Filtered(f *audit.Finding) string {
	for i, hop := range f.Path {
		s := a.functionAt(hop.File, hop.Line)
		if s == nil || i == len(f.Path)-1 || s == a.functionAt(f.File, f.Line) || s == a.functionAt(f.Path[0].File, f.Path[0].Line) {
			continue
		}
		isNamed := naming.SpeaksOf(s.Node.Name(), "sanitize sanitise sanitized secure safe clean escape quote slug slugify normalize normalise")
		if isNamed && Calls(s.Node, "sub replace translate join") {
			return "`" + s.Node.Name() + "` filters the value, and may take out all that matters here."
		}
	}
	return ""
}
