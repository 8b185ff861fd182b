package rewrite

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"sentinel/internal/python/index"
	"sentinel/internal/python/semantic"
	"sentinel/internal/python/stdlib"
	"sentinel/internal/python/syntax"
)

// wanted is an import that a fix needs: `import module`, or `from module import name`.
type wanted struct {
	file         *File
	module, name string
	into         syntax.Node // the statement that already takes names from the module, if any
}

// Use spells module.name at a node, and adds `import module` if it must.
func (x *Editor) Use(at syntax.Node, module, name string) string {
	if whole := x.Imported(at, module, "__name__"); whole == module+".__name__" {
		return module + "." + name
	}
	if spelled := x.Imported(at, module, name); spelled != "" {
		return spelled
	}
	f := x.FileOf(at)
	if !f.Free(module) {
		return x.UseName(at, module, name)
	}
	x.want(wanted{file: f, module: module})
	return module + "." + name
}

// UseName spells module.name at a node, and adds `from module import name` if it must.
func (x *Editor) UseName(at syntax.Node, module, name string) string {
	if spelled := x.Imported(at, module, name); spelled != "" {
		return spelled
	}
	f := x.FileOf(at)
	head, _, _ := strings.Cut(name, ".")
	w, bound := wanted{file: f, module: module, name: head}, head
	if !f.Free(head) {
		bound = module[strings.LastIndexByte(module, '.')+1:] + "_" + head
		w.name += " as " + bound
	}
	if !f.Free(bound) {
		x.Fail(fmt.Errorf("the file uses the names that importing %s needs", module))
	}
	for _, statement := range f.habits().header {
		if statement.First().Dotted() == module && statement.Kind() == syntax.ImportFrom &&
			!statement.Child(syntax.WildcardImport).OK() && bound == head {
			w.into = statement
		}
	}
	x.want(w)
	return bound + name[len(head):]
}

func (x *Editor) want(w wanted) {
	if x.Hidden(w.file, w.module) {
		x.Fail(fmt.Errorf("a file of the repository hides the module %s", w.module))
	}
	x.wanted = append(x.wanted, w)
}

// Hidden reports whether a file of the repository would be imported in place of a module.
func (w *Workspace) Hidden(f *File, module string) bool {
	top, _, _ := strings.Cut(module, ".")
	exists := func(parts ...string) bool { _, ok := w.Snapshot.Stat(path.Join(parts...)); return ok }
	for dir := path.Dir(f.Path); ; dir = path.Dir(dir) {
		if (dir == "." || !exists(dir, "__init__.py")) && (exists(dir, top+".py") || exists(dir, top, "__init__.py")) {
			return true
		}
		if dir == "." {
			return false
		}
	}
}

// Imported spells module.name with an import that is in force at a node, or gives "".
func (w *Workspace) Imported(at syntax.Node, module, name string) string {
	f, full := w.FileOf(at), module+"."+name
	for _, i := range f.Imports() {
		rest, ok := strings.CutPrefix(full+".", i.Target()+".")
		if !ok || i.Bound == "" || len(i.Target()) < len(module) && i.Module != module {
			continue
		}
		bindings := f.ScopeOf(at).Bindings(i.Bound)
		same := len(bindings) > 0 && !slices.ContainsFunc(bindings, func(b index.Binding) bool {
			return b.Kind != index.Imported || b.Import.Target() != i.Target() || b.Import.Scope != i.Scope
		})
		later := i.Statement.Parent().Kind() == syntax.Module && at.Enclosing(syntax.Function).OK() && slices.Contains(f.habits().header, i.Statement)
		if same && (later || semantic.Dominates(i.Statement, at)) {
			return strings.TrimSuffix(i.Bound+"."+rest, ".")
		}
	}
	return ""
}

// Free reports whether the file binds and reads no variable of a name, but for importing the module of that name in a function.
func (f *File) Free(name string) bool { return !f.habits().taken[name] }

// header lists the imports that open the file.
func (f *File) header() []syntax.Node {
	var statements []syntax.Node
	for s := range f.Root().Each() {
		switch {
		case s.Is(syntax.Import, syntax.ImportFrom, syntax.FutureImport) && f.Alone(s.Span()):
			statements = append(statements, s)
		case !isPreamble(s):
			return statements
		}
	}
	return statements
}

// isPreamble reports whether a statement may stand above the imports: a docstring or a dunder such as __author__.
func isPreamble(s syntax.Node) bool {
	return s.First().Is(syntax.String, syntax.ConcatenatedString) && s.Kind() == syntax.ExpressionStatement ||
		s.First().Kind() == syntax.Assignment && strings.HasPrefix(s.Text(), "__") && !First(s.Find(syntax.Call)).OK()
}

// rank orders imports as isort does.
type rank struct {
	section int // __future__, the standard library, other packages, the repository
	from    bool
	module  string
}

func (r rank) compare(other rank) int {
	style := map[bool]int{true: 1}
	return cmp.Or(r.section-other.section, style[r.from]-style[other.from], strings.Compare(r.module, other.module))
}

func (w *Workspace) rankOf(f *File, module string, from bool) rank {
	top, _, _ := strings.Cut(module, ".")
	r := rank{2, from, strings.ToLower(module)}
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
	return w.rankOf(f, name.Dotted(), s.Kind() == syntax.ImportFrom)
}

// newImport gives the insertion of an import statement. It depends on nothing but
// the file, so that two fixes that need one import make the same edit.
func (w *Workspace) newImport(i wanted) Change {
	f, line := i.file, "import "+i.module+i.file.habits().eol
	if i.name != "" {
		line = "from " + i.module + " import " + i.name + f.habits().eol
	}
	header, own := f.habits().header, w.rankOf(f, i.module, i.name != "")
	if len(header) == 0 {
		return f.firstImport(line)
	}
	var previous syntax.Node
	for _, s := range header {
		r := w.rankOfStatement(f, s)
		if r.section == own.section && r.compare(own) > 0 {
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

// Insertion gives the change that puts text at an offset.
func Insertion(at int, text string) Change { return Change{Span(at, at), text} }
