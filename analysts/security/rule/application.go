package rule

import (
	"bytes"
	"iter"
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
