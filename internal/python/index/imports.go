package index

import (
	"path"
	"sort"
	"strings"
	"sync"

	"sentinel/internal/python/syntax"
	"sentinel/internal/repo"
)

// Import is one name of an import statement.
type Import struct {
	Statement syntax.Node
	Node      syntax.Node // the DottedName, AliasedImport or WildcardImport
	Module    string      // as written, with any leading dots
	Name      string      // what `from Module import` takes, or "*"; empty for a plain import
	Bound     string      // the variable that it binds: "os" for `import os.path`
	Scope     *Scope

	resolve sync.Once
	source  string // the stem that Index.Source gives, or "" for none
}

// Imports lists the imports at every depth, in source order.
func (m *Module) Imports() []*Import { return m.names().imports }

// Stars lists the module's star imports.
func (m *Module) Stars() []*Import { return m.names().stars }

func (all *names) addImports(statement syntax.Node, s *Scope) {
	from := statement.Field(syntax.FieldModuleName).Dotted()
	if statement.Kind() == syntax.FutureImport {
		from = "__future__"
	}
	for n := range statement.Each() {
		if n.Role() == syntax.FieldModuleName {
			continue
		}
		i := &Import{Statement: statement, Node: n, Module: from, Name: "*", Scope: s}
		all.imports = append(all.imports, i)
		if n.Kind() == syntax.WildcardImport {
			all.stars = append(all.stars, i)
			continue
		}
		name, bound := n, n.First()
		if n.Kind() == syntax.AliasedImport {
			name, bound = n.First(), n.Field(syntax.FieldAlias)
		}
		i.Name, i.Bound = name.Dotted(), bound.Text()
		if from == "" {
			i.Module, i.Name = i.Name, ""
		}
		all.add(s, Binding{Kind: Imported, Name: bound, Import: i})
	}
}

// boundModule is the module whose member, or which itself, the variable holds.
func (i *Import) boundModule() string {
	if i.Name == "" && i.Node.Kind() != syntax.AliasedImport {
		return i.Bound
	}
	return i.Module
}

// Target is the absolute dotted name of what the variable holds, or of a star import's module.
func (i *Import) Target() string {
	module := i.boundModule()
	name := strings.TrimLeft(module, ".")
	base := ""
	if dots := len(module) - len(name); dots > 0 {
		m := i.Scope.module
		if m.IsPackage() {
			dots--
		}
		base = path.Join(strings.ReplaceAll(m.Name, ".", "/"), strings.Repeat("../", dots))
	}
	return strings.Trim(strings.ReplaceAll(path.Join(base, name, strings.TrimSuffix(i.Name, "*")), "/", "."), ".")
}

// Package is a module of the repository, or a folder of modules without an __init__.py.
type Package struct {
	Module *Module // nil for such a folder
	stem   string
}

// Find returns what a module's import statement reaches by a name, which may be
// relative. It reports false for what is not in the repository.
func (x *Index) Find(from *Module, dotted string) (Package, bool) {
	stem, ok := x.layout.find(from.Path, dotted)
	if !ok {
		return Package{}, false
	}
	return Package{x.byPath[x.layout.stems[stem]], stem}, true
}

// Source returns the package that an import's variable holds, or takes its Name from.
func (x *Index) Source(i *Import) (Package, bool) {
	i.resolve.Do(func() { // indexes that share a module share the layout too
		from := i.Scope.module.Path
		if _, ok := x.layout.find(from, i.Module); ok {
			if stem, ok := x.layout.find(from, i.boundModule()); ok {
				i.source = stem
			}
		}
	})
	if i.source == "" {
		return Package{}, false
	}
	return Package{x.byPath[x.layout.stems[i.source]], i.source}, true
}

// Below returns a package's submodule.
func (x *Index) Below(p Package, name string) (Package, bool) {
	stem, ok := x.layout.known(path.Join(p.stem, name))
	return Package{x.byPath[x.layout.stems[stem]], stem}, ok
}

// Key identifies the package within the repository.
func (p Package) Key() string { return p.stem }

// Within lists the modules and packages directly in a package, by path.
func (x *Index) Within(p Package) []Package {
	var found []Package
	prefix := strings.TrimPrefix(p.stem+"/", "./")
	first := sort.Search(len(x.modules), func(i int) bool { return x.modules[i].Path >= prefix })
	for _, m := range x.modules[first:] {
		if !strings.HasPrefix(m.Path, prefix) {
			break
		}
		if at := stem(m.Path); repo.IsPython(m.Path) && at != p.stem && path.Dir(at) == p.stem {
			found = append(found, Package{m, at})
		}
	}
	return found
}
