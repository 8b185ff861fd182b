// Package rewrite edits Python source: imports, argument lists, statements and
// strings. New code takes the file's quotes, indentation and line ends, and no
// byte outside an edit changes. It knows no rule, reads a project, and writes nothing.
package rewrite

import (
	"iter"
	"slices"

	"sentinel/audit"
	"sentinel/internal/project"
	"sentinel/internal/python/index"
	"sentinel/internal/python/manifest"
	"sentinel/internal/python/semantic"
	"sentinel/internal/python/syntax"
)

// Workspace is what the edits of one run share. It is not safe for concurrent use.
// Its methods take nodes of modules that it has opened or handed out.
type Workspace struct {
	*project.Project
	Reader semantic.Reader

	files map[*syntax.Tree]*File
	// locals has the variables that edits have introduced, and for which node.
	locals map[local]syntax.Node
	memos  map[any]any
}

type local struct {
	scope  *index.Scope
	beside syntax.Node // the statement that a temporary serves
	name   string
}

// NewWorkspace starts a run of edits.
func NewWorkspace(p *project.Project) *Workspace {
	return &Workspace{p, semantic.NewReader(p.Index), map[*syntax.Tree]*File{}, map[local]syntax.Node{}, map[any]any{}}
}

// Once computes a value the first time that a run asks for it. As with a context's values, the key is of a type of the caller's own.
func Once[T any](w *Workspace, key any, compute func() T) T {
	if _, known := w.memos[key]; !known {
		w.memos[key] = compute()
	}
	value, _ := w.memos[key].(T)
	return value
}

// Open returns the file of a module that has a tree.
func (w *Workspace) Open(m *index.Module) *File {
	if w.files[m.Tree()] == nil {
		w.files[m.Tree()] = &File{Module: m, Src: m.Tree().Source(), workspace: w}
	}
	return w.files[m.Tree()]
}

// FileOf returns the file of a node.
func (w *Workspace) FileOf(n syntax.Node) *File { return w.files[n.Tree()] }

func (w *Workspace) moduleOf(n syntax.Node) *index.Module {
	if !n.OK() {
		return nil
	}
	return w.FileOf(n).Module
}

// Application yields the repository's modules that can be read, but for tests.
func (w *Workspace) Application() iter.Seq[*File] {
	return func(yield func(*File) bool) {
		for _, m := range w.Index.Modules() {
			if !w.Index.IsTest(m.Path) && m.Tree() != nil && !yield(w.Open(m)) {
				return
			}
		}
	}
}

// Resolve is semantic.Reader.Name.
func (w *Workspace) Resolve(n syntax.Node) string { return w.Reader.Name(w.moduleOf(n), n) }

// Callee is semantic.Reader.Callee.
func (w *Workspace) Callee(call syntax.Node) string { return w.Reader.Callee(w.moduleOf(call), call) }

// Reaching is semantic.Reaching.
func (w *Workspace) Reaching(use syntax.Node) []index.Binding {
	return semantic.Reaching(w.moduleOf(use), use)
}

// Value is semantic.Value.
func (w *Workspace) Value(n syntax.Node) syntax.Node { return semantic.Value(w.moduleOf(n), n) }

// Follow is semantic.Reader.Follow.
func (w *Workspace) Follow(n syntax.Node) syntax.Node {
	if !n.OK() {
		return n
	}
	found := w.Reader.Follow(w.moduleOf(n), n)
	w.Open(found.Module)
	return found.Node
}

// Readers is semantic.Readers.
func (w *Workspace) Readers(name syntax.Node) []syntax.Node {
	return semantic.Readers(w.moduleOf(name), name)
}

// Takers is semantic.Takers.
func (w *Workspace) Takers(value syntax.Node) []syntax.Node {
	return semantic.Takers(w.moduleOf(value), value)
}

// Parameter is semantic.Parameter.
func (w *Workspace) Parameter(use syntax.Node) (*index.Symbol, syntax.Parameter) {
	return semantic.Parameter(w.moduleOf(use), use)
}

// Constant is semantic.Reader.Text.
func (w *Workspace) Constant(n syntax.Node) (string, bool) { return w.Reader.Text(w.moduleOf(n), n) }

// IsConstant is semantic.Reader.IsFixed.
func (w *Workspace) IsConstant(n syntax.Node) bool {
	return n.OK() && w.Reader.IsFixed(w.moduleOf(n), n)
}

// Definition returns the function or class of the repository that an expression names, or nil.
func (w *Workspace) Definition(n syntax.Node) *index.Symbol {
	if !n.OK() {
		return nil
	}
	symbol := w.Reader.Definition(w.moduleOf(n), n)
	if symbol != nil {
		w.Open(symbol.Module)
	}
	return symbol
}

// Helper returns the function of the repository that a call calls, or nil.
func (w *Workspace) Helper(call syntax.Node) *index.Symbol {
	if call.Kind() != syntax.Call {
		return nil
	}
	if symbol := w.Definition(call.First()); symbol != nil && !symbol.IsClass() {
		return symbol
	}
	return nil
}

// Function returns the function that holds a node, or nil.
func (w *Workspace) Function(n syntax.Node) *index.Symbol {
	if body := semantic.Body(n); body.Kind() == syntax.Function {
		return w.FileOf(n).Inside(body).Symbol
	}
	return nil
}

// Calls lists the calls that may reach a function, but for those of tests. The caller must not change the slice.
func (w *Workspace) Calls(function *index.Symbol) []syntax.Node {
	type key struct{ *index.Symbol }
	return Once(w, key{function}, func() (calls []syntax.Node) {
		references := w.Index.OwnCallers(function)
		if function.IsMethod() && function.Node.Name() == "__init__" {
			references = append(references, w.Index.OwnCallers(function.Parent)...)
		}
		for _, r := range references {
			w.Open(r.Module)
			calls = append(calls, r.Node.Parent())
		}
		return calls
	})
}

// Passed returns what a call gives for a parameter, or else its default.
func Passed(call syntax.Node, function *index.Symbol, p syntax.Parameter) syntax.Node {
	if argument := call.Argument(semantic.Position(function, p), p.Name.Text()); argument.OK() || Spreads(call) {
		return argument
	}
	return p.Default
}

// Manifests reads the repository's dependencies and settings of Python.
func (w *Workspace) Manifests() *manifest.Set {
	type key struct{}
	return Once(w, key{}, func() *manifest.Set { return manifest.Read(w.Snapshot, nil) })
}

// Supports reports whether every Python that a file must run on is at least 3.minor.
func (w *Workspace) Supports(f *File, minor int) bool {
	oldest, known := w.Manifests().OldestPython(f.Path)
	return !f.habits().python2 && (!known || oldest.Major == 3 && oldest.Minor >= minor)
}

// PinnedBelow reports whether the repository pins a package to a version before the given one.
func (w *Workspace) PinnedBelow(name, version string) bool {
	return slices.ContainsFunc(w.Manifests().Dependencies(), func(d audit.Dependency) bool {
		return d.Name == name && d.Version != "" && manifest.Compare(d.Version, version) < 0
	})
}

// First returns the first of some nodes, if there is one.
func First(nodes iter.Seq[syntax.Node]) syntax.Node {
	for n := range nodes {
		return n
	}
	return syntax.Node{}
}
