package rewrite

import (
	"fmt"
	"path"
	"slices"
	"strings"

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

// isNewFrom reports whether the import needs a statement `from module import name` that could take other names too.
func (w wanted) isNewFrom() bool {
	return !w.into.OK() && w.name != "" && !strings.Contains(w.name, " ") && !w.file.importsSingly()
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
			!statement.Child(syntax.WildcardImport).OK() && bound == head && !f.importsSingly() {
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
	if w.file.isOptional(w.module) {
		x.Fail(fmt.Errorf("the file is written to load without %s, and the fix would import it", w.module))
	}
	x.wanted = append(x.wanted, w)
}

// isOptional reports whether a file imports a package only where a failure is caught.
func (f *File) isOptional(module string) (optional bool) {
	for _, i := range f.Imports() {
		if top := semantic.Library(module); semantic.Library(i.Module) == top && !stdlib.Has(top) {
			if !i.Statement.Enclosing(syntax.Try).OK() {
				return false
			}
			optional = true
		}
	}
	return optional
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

// Imported spells module.name in the shortest way that the imports in force at a node allow, or gives "".
func (w *Workspace) Imported(at syntax.Node, module, name string) (shortest string) {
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
		if spelled := strings.TrimSuffix(i.Bound+"."+rest, "."); same && (later || semantic.Dominates(i.Statement, at)) && (shortest == "" || len(spelled) < len(shortest)) {
			shortest = spelled
		}
	}
	return shortest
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
