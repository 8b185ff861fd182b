package index

import (
	"maps"
	"path"
	"slices"
	"strings"

	"sentinel/internal/repo"
)

// IsTest reports whether a file is part of the tests. A test's name or folder makes it so,
// unless the application imports it, or it lies among the application's files and holds no test.
func (x *Index) IsTest(file string) bool { return repo.IsTest(file) && !x.misnamed()[file] }

// findMisnamed finds the application's modules that are named like tests.
func (x *Index) findMisnamed() map[string]bool {
	suspects, misnamed := map[*Module]bool{}, map[string]bool{}
	for _, m := range x.modules {
		switch {
		case !repo.IsTest(m.Path):
		case !repo.IsTest(path.Dir(m.Path)+"/_") && m.isPlainCode():
			misnamed[m.Path] = true
		default:
			suspects[m] = true
		}
	}
	for m := range x.imported(suspects, func(m *Module) bool { return !m.usesRunner() }) {
		misnamed[m.Path] = true
	}
	return misnamed
}

// Unimported returns those of the files that no other module of the application imports, directly or through one of them.
func (x *Index) Unimported(files []string) []string {
	suspects := map[*Module]bool{}
	for _, file := range files {
		suspects[x.byPath[file]] = true
	}
	reached := x.imported(suspects, func(m *Module) bool { return !x.IsTest(m.Path) })
	return slices.DeleteFunc(slices.Clone(files), func(file string) bool { return reached[x.byPath[file]] })
}

// imported finds the suspects that other modules lead to. Only modules that pass count, at either
// end. A module is parsed only if it spells the name of a suspect, or of a package of nothing else.
func (x *Index) imported(suspects map[*Module]bool, passes func(*Module) bool) map[*Module]bool {
	reached := map[*Module]bool{}
	if len(suspects) == 0 {
		return reached
	}
	open := slices.DeleteFunc(slices.Clone(x.modules), func(m *Module) bool { return suspects[m] })
	names := entryNames(suspects, open)
	open = slices.DeleteFunc(open, func(m *Module) bool { return !m.mayImport(names) || !passes(m) })
	for ; len(open) > 0; open = open[1:] {
		for _, m := range x.Loads(open[0]) {
			if suspects[m] && !reached[m] && passes(m) {
				reached[m], open = true, append(open, m)
			}
		}
	}
	return reached
}

// entryNames gives, for each suspect, the first part of its path that no other module shares.
func entryNames(suspects map[*Module]bool, others []*Module) map[string]bool {
	shared := map[string]bool{".": true}
	for _, m := range others {
		for dir := path.Dir(m.Path); !shared[dir]; dir = path.Dir(dir) {
			shared[dir] = true
		}
	}
	names := map[string]bool{}
	for m := range suspects {
		at := stem(m.Path)
		for !shared[path.Dir(at)] {
			at = path.Dir(at)
		}
		names[path.Base(at)] = true
	}
	return names
}

// MaySpell is false if a name is nowhere in the module. It takes no parsing.
func (m *Module) MaySpell(name string) bool {
	return repo.IsNotebook(m.Path) || strings.Contains(m.source(), name)
}

// mayImport reports whether one of the names is a word of something that looks like an import statement.
func (m *Module) mayImport(names map[string]bool) bool {
	if repo.IsNotebook(m.Path) {
		return false
	}
	isBreak := func(r rune) bool { return strings.ContainsRune(" \t\r\n.,;()\\", r) }
	for rest := m.source(); ; {
		at := strings.Index(rest, "import ")
		if at < 0 {
			return false
		}
		statement, _, _ := strings.Cut(rest[at:], "\n")
		if strings.ContainsAny(statement, `(\`) { // it goes on
			statement, _, _ = strings.Cut(rest[at:], ")")
		}
		end := at + len(statement)
		for word := range strings.FieldsFuncSeq(rest[strings.LastIndexByte(rest[:at], '\n')+1:end], isBreak) {
			if names[word] {
				return true
			}
		}
		rest = rest[end:]
	}
}

// Loads lists the repository's modules that a module's imports run, with the packages above them.
func (x *Index) Loads(m *Module) []*Module { return x.loadedBy(m, m.Imports()) }

// LoadedByTests has the files that run as soon as the tests are imported: those that unconditional imports lead to.
func (x *Index) LoadedByTests() map[string]bool {
	loaded := map[string]bool{}
	next := slices.DeleteFunc(slices.Clone(x.modules), func(m *Module) bool { return !x.IsTest(m.Path) })
	for ; len(next) > 0; next = next[1:] {
		if m := next[0]; !loaded[m.Path] {
			loaded[m.Path] = true
			next = append(next, x.loadedBy(m, slices.DeleteFunc(slices.Clone(m.Imports()), func(i *Import) bool { return i.Statement.Parent() != m.Root() }))...)
		}
	}
	return loaded
}

func (x *Index) loadedBy(m *Module, imports []*Import) []*Module {
	loaded := map[*Module]bool{}
	for _, i := range imports {
		p, ok := x.Find(m, i.Module)
		if !ok {
			continue
		}
		if below, ok := x.Below(p, i.Name); ok {
			p = below
		}
		for at := p.stem; at != "."; at = path.Dir(at) {
			loaded[x.byPath[x.layout.stems[at]]] = true
		}
	}
	delete(loaded, nil)
	return slices.SortedFunc(maps.Keys(loaded), func(a, b *Module) int { return a.Place - b.Place })
}

// usesRunner reports whether the module imports a test runner at its top level.
func (m *Module) usesRunner() bool {
	return slices.ContainsFunc(m.Imports(), func(i *Import) bool {
		return i.Statement.Parent() == m.Root() && slices.ContainsFunc([]string{"pytest.", "unittest.", "nose.", "nox.", "django.test."},
			func(runner string) bool { return strings.HasPrefix(i.Target()+".", runner) })
	})
}

// isPlainCode reports whether the module defines things, and none that a test runner would collect or load.
func (m *Module) isPlainCode() bool {
	return path.Base(m.Path) != "conftest.py" && len(m.Symbols()) > 0 && !m.usesRunner() &&
		!slices.ContainsFunc(m.Symbols(), func(s *Symbol) bool {
			name := s.Name[strings.LastIndexByte(s.Name, '.')+1:]
			return strings.HasPrefix(strings.ToLower(name), "test") || s.IsClass() && strings.Contains(name, "Test")
		})
}
