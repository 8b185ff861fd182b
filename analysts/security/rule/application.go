package rule

import (
	"bytes"
	"iter"
	"path"
	"slices"
	"strings"

	"sentinel/audit"
	"sentinel/internal/project"
	"sentinel/internal/python/index"
	"sentinel/internal/python/routes"
	"sentinel/internal/python/semantic"
	"sentinel/internal/python/syntax"
)

// Application is the whole repository, for what no single module shows.
type Application struct {
	*project.Project
	Reader semantic.Reader
	Routes routes.Table

	scripts map[string]bool // what IsSideScript has found
	tokens  *bool           // what checksTokens has found
}

// fewestRoutes is how many routes make a repository a web application, and not a library or tool with a page or two.
const fewestRoutes = 10

// IsWeb reports whether the repository is a web application.
func (a *Application) IsWeb() bool { return len(a.Routes) >= fewestRoutes }

// IsSideScript reports whether a file is a program of its own beside a web application: it starts
// itself, is imported by nothing, and is in no package or has a few routes and no Dockerfile of its own.
func (a *Application) IsSideScript(file string) bool {
	if is, known := a.scripts[file]; known || !a.IsWeb() {
		return is
	}
	if a.scripts == nil {
		a.scripts = map[string]bool{}
	}
	const share = 10
	m, own := a.Index.Module(file), 0
	for _, r := range a.Routes {
		if r.Handler.Module == m {
			own++
		}
	}
	isBeside := func(name string) bool {
		_, found := a.Snapshot.Stat(path.Join(path.Dir(file), name))
		return found && path.Dir(file) != "."
	}
	a.scripts[file] = m != nil && share*own < len(a.Routes) && (own > 0 && !isBeside("Dockerfile") || own == 0 && !isBeside("__init__.py")) &&
		startsItself(m) && len(a.Index.Unimported([]string{file})) > 0 && !slices.ContainsFunc(a.Index.Loads(m), a.hasRoutes)
	return a.scripts[file]
}

func (a *Application) hasRoutes(m *index.Module) bool {
	return slices.ContainsFunc(a.Routes, func(r routes.Route) bool { return r.Handler.Module == m || r.App.Module == m })
}

func startsItself(m *index.Module) bool {
	for statement := range m.Root().Each() {
		if semantic.InMain(statement.Field(syntax.FieldConsequence).First()) || statement.First().Kind() == syntax.Call && statement.First().Name() == "parse_args" ||
			statement.First().Field(syntax.FieldRight).Name() == "parse_args" {
			return true
		}
	}
	return false
}

// Site returns the code that a finding of the flow check is placed at. It is absent outside Python.
func (a *Application) Site(f *audit.Finding) semantic.Expr {
	m := a.Index.Module(f.File)
	if m == nil || m.Tree() == nil {
		return semantic.Expr{}
	}
	return semantic.Expr{Module: m, Node: m.Tree().At(f.Facts.Site)}
}

// Naming yields the identifiers and whole strings, outside tests, that are exactly a name.
func (a *Application) Naming(name string) iter.Seq[semantic.Expr] {
	return func(yield func(semantic.Expr) bool) {
		for _, m := range a.Index.Modules() {
			if !a.mayName(m, name) {
				continue
			}
			for n := range m.Root().Find(syntax.Identifier, syntax.String) {
				if strings.Trim(n.Text(), `"'`) == name && !yield(semantic.Expr{Module: m, Node: n}) {
					return
				}
			}
		}
	}
}

// mayName spares most modules their parse.
func (a *Application) mayName(m *index.Module, name string) bool {
	content, _ := a.Snapshot.Read(m.Path)
	return !a.Index.IsTest(m.Path) && bytes.Contains(content, []byte(name))
}
