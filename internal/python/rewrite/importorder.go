package rewrite

import (
	"cmp"
	"regexp"
	"strings"
	"sync"

	"sentinel/internal/python/stdlib"
	"sentinel/internal/python/syntax"
)

// rank orders imports as isort does.
type rank struct {
	section int // __future__, the standard library, other packages, the repository
	from    bool
	module  string
	name    string // the first that it takes from the module
}

// compare puts a section's `import a` before its `from a import b`, unless byModule.
func (r rank) compare(other rank, byModule bool) int {
	style := map[bool]int{true: 1}
	form, module := style[r.from]-style[other.from], strings.Compare(r.module, other.module)
	if byModule {
		form, module = module, form
	}
	return cmp.Or(r.section-other.section, form, module, compareNames(r.name, other.name))
}

// compareNames puts constants before classes, and those before other names.
func compareNames(a, b string) int {
	kind := func(name string) int {
		switch {
		case len(name) > 1 && name == strings.ToUpper(name):
			return 0
		case name != "" && name[:1] != strings.ToLower(name[:1]):
			return 1
		}
		return 2
	}
	return cmp.Or(kind(a)-kind(b), strings.Compare(strings.ToLower(a), strings.ToLower(b)))
}

var (
	byModuleSetting = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)force.sort.within.sections\s*=\s*true|profile\s*=\s*"?(google|open_stack)`)
	})
	singlySetting = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)force.single.line\s*=\s*true|profile\s*=\s*"?(google|open_stack)|reorder.python.imports`)
	})
)

func (f *File) hasSetting(pattern *regexp.Regexp) bool {
	type key struct {
		*File
		*regexp.Regexp
	}
	return Once(f.workspace, key{f, pattern}, func() bool {
		for _, text := range f.settings {
			if pattern.MatchString(text) {
				return true
			}
		}
		return false
	})
}

// sortsByModule reports whether the repository says, or the file shows, that both forms of import are sorted together.
func (w *Workspace) sortsByModule(f *File) bool {
	disorder := map[bool]int{}
	for header := f.habits().header; len(header) > 1; header = header[1:] {
		for _, byModule := range []bool{false, true} {
			if w.rankOfStatement(f, header[0]).compare(w.rankOfStatement(f, header[1]), byModule) > 0 {
				disorder[byModule]++
			}
		}
	}
	return f.hasSetting(byModuleSetting()) || disorder[true] < disorder[false]
}

// importsSingly reports whether the repository says, or the file shows, that each imported name has a statement of its own.
func (f *File) importsSingly() bool {
	repeats := false
	for _, s := range f.habits().header {
		if len(s.Fields(syntax.FieldName)) > 1 {
			return false
		}
		repeats = repeats || s.Kind() == syntax.ImportFrom && s.Next().Kind() == syntax.ImportFrom && s.First().Text() == s.Next().First().Text()
	}
	return repeats || f.hasSetting(singlySetting())
}

func (w *Workspace) rankOf(f *File, module, name string) rank {
	top, _, _ := strings.Cut(module, ".")
	r := rank{2, name != "", strings.ToLower(module), name}
	if stdlib.Has(top) {
		r.section = 1
	} else if _, own := w.Index.Find(f.Module, module); own || top == "" {
		r.section = 3
	}
	return r
}

func (w *Workspace) rankOfStatement(f *File, s syntax.Node) rank {
	if s.Kind() == syntax.FutureImport {
		return rank{}
	}
	name := s.First()
	if name.Kind() == syntax.AliasedImport {
		name = name.First()
	}
	if s.Kind() != syntax.ImportFrom {
		return w.rankOf(f, name.Dotted(), "")
	}
	return w.rankOf(f, name.Dotted(), name.Next().Text())
}

// newImport gives the insertion of an import statement. It depends on nothing but
// the file, so that two fixes that need one import make the same edit.
func (w *Workspace) newImport(i wanted) Change {
	f, line := i.file, "import "+i.module+i.file.habits().eol
	if i.name != "" {
		line = "from " + i.module + " import " + i.name + f.habits().eol
	}
	header, own, byModule := f.habits().header, w.rankOf(f, i.module, i.name), w.sortsByModule(f)
	if len(header) == 0 {
		return f.firstImport(line)
	}
	var previous syntax.Node
	for _, s := range header {
		r := w.rankOfStatement(f, s)
		if r.section == own.section && r.compare(own, byModule) > 0 {
			if previous.OK() && w.rankOfStatement(f, previous).section == own.section {
				break
			}
			return Insertion(f.LineStart(s.Span().Start), line)
		}
		if r.section == own.section || r.section < own.section && (!previous.OK() || w.rankOfStatement(f, previous).section < own.section) {
			previous = s
		}
	}
	switch {
	case !previous.OK():
		return Insertion(f.LineStart(header[0].Span().Start), line+f.habits().eol)
	case w.rankOfStatement(f, previous).section < own.section:
		line = f.habits().eol + line
	}
	return Insertion(f.LineEnd(previous.Span().End), line)
}

var fileComment = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^#!|coding[:=]|(?i)copyright|licen[sc]e`) })

// firstImport places an import in a file that opens with none: below the
// docstring and the comments on the file, above those on the first statement.
func (f *File) firstImport(line string) Change {
	s := f.Root().First()
	if f.Root().Docstring().OK() {
		s = s.Next()
	}
	if s.Is(syntax.Function, syntax.Class, syntax.Decorated) {
		line += f.habits().eol
	}
	return Insertion(f.aboveComments(s), line+f.habits().eol)
}

// aboveComments gives the start of the comments that belong to a statement of the top level.
func (f *File) aboveComments(s syntax.Node) int {
	at := f.LineStart(s.Span().Start)
	for at > f.LineStart(0) {
		above := f.Src[f.LineStart(at-1):at]
		if !strings.HasPrefix(above, "#") || fileComment().MatchString(above) {
			break
		}
		at -= len(above)
	}
	return at
}
