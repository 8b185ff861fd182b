package rewrite

import (
	"regexp"
	"slices"
	"strings"

	"sentinel/internal/python/index"
	"sentinel/internal/python/syntax"
)

// removable reports whether an import that a fix leaves without a use can go.
func (w *Workspace) removable(i *index.Import) bool {
	f := w.FileOf(i.Node)
	exported, _ := f.Exports()
	if f.IsPackage() || slices.Contains(exported, i.Bound) || i.Statement.Enclosing(syntax.Try).OK() {
		return false
	}
	inAnnotation := regexp.MustCompile(`(#\s*type:.*|(:|->)\s*["'][\w\[\], .|]*)\b` + regexp.QuoteMeta(i.Bound) + `\b`)
	return !inAnnotation.MatchString(f.Src) && !slices.ContainsFunc(w.Index.Importers(f.Module, i.Bound), func(by index.Importer) bool {
		return !by.Star || len(by.Module.Scope().Own(i.Bound)) == 0 && len(by.Module.Scope().Uses(i.Bound)) > 0
	})
}

// importChanges removes some imports of a file and adds others.
func (w *Workspace) importChanges(f *File, unused []*index.Import, added []wanted) []Change {
	gone := map[syntax.Node]bool{}
	for _, i := range unused {
		gone[i.Node] = true
	}
	var changes []Change
	joining := map[syntax.Node][]string{}
	for _, i := range f.combined(added) {
		if !i.into.OK() {
			changes = append(changes, w.newImport(i))
		} else if !slices.Contains(joining[i.into], i.name) {
			joining[i.into] = append(joining[i.into], i.name)
		}
	}
	var statements, emptied []syntax.Node
	for _, i := range f.Imports() {
		if (gone[i.Node] || joining[i.Statement] != nil) && !slices.Contains(statements, i.Statement) {
			statements = append(statements, i.Statement)
		}
	}
	for _, s := range statements {
		names := slices.DeleteFunc(s.Children(), func(n syntax.Node) bool { return n.Role() == syntax.FieldModuleName })
		kept := slices.DeleteFunc(slices.Clone(names), func(n syntax.Node) bool { return gone[n] })
		switch {
		case len(kept) > 0:
			own := append(f.Without(names, func(n syntax.Node) bool { return gone[n] }), f.join(kept, joining[s])...)
			if text := Splice(s, own); s.Line() != s.EndLine() && !strings.Contains(text, "\n") {
				own = []Change{{s.Span(), strings.NewReplacer("(", "", ")", "").Replace(text)}} // one line needs no brackets
			}
			changes = append(changes, own...)
		case len(joining[s]) > 0:
			slices.Sort(joining[s])
			changes = append(changes, Change{Span(names[0].Span().Start, names[len(names)-1].Span().End), strings.Join(joining[s], ", ")})
		default:
			emptied = append(emptied, s)
		}
	}
	return append(changes, f.WithoutStatements(emptied, changes)...)
}

// combined makes one new statement of those that would take names from the same module.
func (f *File) combined(added []wanted) []wanted {
	added, names := slices.Clone(added), map[string][]string{}
	for _, i := range added {
		if i.isNewFrom() && !slices.Contains(names[i.module], i.name) {
			names[i.module] = append(names[i.module], i.name)
		}
	}
	for at, i := range added {
		if i.isNewFrom() {
			added[at].name = strings.Join(slices.SortedFunc(slices.Values(names[i.module]), compareNames), ", ")
		}
	}
	return added
}

// join adds names to an import statement, each in its sorted place.
func (f *File) join(kept []syntax.Node, names []string) []Change {
	var changes []Change
	for _, name := range names {
		if i := slices.IndexFunc(kept, func(n syntax.Node) bool { return compareNames(n.Text(), name) > 0 }); i >= 0 {
			changes = append(changes, f.Ahead(kept[i], name))
		} else {
			changes = append(changes, f.Behind(kept[len(kept)-1], name)...)
		}
	}
	return changes
}

// typeCheckingGuards lists the uses of TYPE_CHECKING that go when these imports do.
func typeCheckingGuards(unused []*index.Import) []syntax.Node {
	var guards []syntax.Node
	for _, i := range unused {
		guard := i.Statement.Parent().Parent()
		if isTypeCheckingGuard(guard) && !slices.Contains(guards, guard.First()) && !slices.ContainsFunc(i.Statement.Parent().Children(), func(s syntax.Node) bool {
			return !s.Is(syntax.Import, syntax.ImportFrom) || slices.ContainsFunc(s.Fields(syntax.FieldName), func(name syntax.Node) bool {
				return !slices.ContainsFunc(unused, func(u *index.Import) bool { return u.Node == name })
			})
		}) {
			guards = append(guards, guard.First())
		}
	}
	return guards
}

func isTypeCheckingGuard(s syntax.Node) bool {
	return s.Kind() == syntax.If && s.First().Name() == "TYPE_CHECKING" && !s.Field(syntax.FieldAlternative).OK()
}
