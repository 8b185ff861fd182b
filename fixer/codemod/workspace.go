package codemod

import (
	"iter"
	"path"
	"regexp"
	"slices"
	"sync"

	"sentinel/internal/project"
	"sentinel/internal/python/index"
	"sentinel/internal/python/manifest"
	"sentinel/internal/python/syntax"
	"sentinel/internal/repo"
)

// workspace is what the fixes of one run share.
type workspace struct {
	*project.Project
	manifests func() *manifest.Set
	tables    func() map[string][]column
	engines   func() map[string]bool
	files     map[*syntax.Tree]*file
	locals    map[local]syntax.Node // the variables that fixes have introduced, and for which node
	secrets   map[[2]string]string  // the secret behind each environment variable, by file and name
}

type local struct {
	scope *index.Scope
	name  string
}

func newWorkspace(p *project.Project) *workspace {
	w := &workspace{
		Project:   p,
		manifests: sync.OnceValue(func() *manifest.Set { return manifest.Read(p.Snapshot, nil) }),
		files:     map[*syntax.Tree]*file{},
		locals:    map[local]syntax.Node{},
		secrets:   map[[2]string]string{},
	}
	w.tables, w.engines = sync.OnceValue(w.readTables), sync.OnceValue(w.readEngines)
	return w
}

func (w *workspace) open(m *index.Module) *file {
	if w.files[m.Tree()] == nil {
		w.files[m.Tree()] = newFile(m)
	}
	return w.files[m.Tree()]
}

// fileOf returns the file of a node, which must come from an opened module.
func (w *workspace) fileOf(n syntax.Node) *file { return w.files[n.Tree()] }

// resolve gives the dotted name that an expression means.
func (w *workspace) resolve(n syntax.Node) string {
	if !n.OK() {
		return ""
	}
	return w.fileOf(n).Resolve(n)
}

// callee gives the dotted name of what a call calls, and "" for another node.
func (w *workspace) callee(call syntax.Node) string {
	if call.Kind() != syntax.Call {
		return ""
	}
	return w.resolve(call.First())
}

// texts yields the path and text of each file, but for tests, that has one of the extensions.
func (w *workspace) texts(extensions ...string) iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for _, f := range w.Snapshot.Files() {
			if !slices.Contains(extensions, path.Ext(f.Path)) || f.Size > repo.MaxSourceSize || repo.IsTest(f.Path) {
				continue
			}
			if content, err := w.Snapshot.Read(f.Path); err == nil && !yield(f.Path, string(content)) {
				return
			}
		}
	}
}

// pages yields the templates and scripts that browsers get.
func (w *workspace) pages() iter.Seq2[string, string] {
	return w.texts(".html", ".htm", ".jinja", ".jinja2", ".j2", ".js", ".jsx", ".ts", ".tsx", ".vue", ".svelte")
}

// supports reports whether every Python that a file must run on is at least 3.minor.
func (w *workspace) supports(f *file, minor int) bool {
	if first(f.Root().Find(syntax.Print, syntax.Exec)).OK() {
		return false
	}
	oldest, known := w.manifests().OldestPython(f.Path)
	return !known || oldest.Major == 3 && oldest.Minor >= minor
}

// pinnedBelow reports whether the repository pins a package to a version before the given one.
func (w *workspace) pinnedBelow(name, version string) bool {
	for _, d := range w.manifests().Dependencies() {
		if d.Name == name && d.Version != "" && manifest.Compare(d.Version, version) < 0 {
			return true
		}
	}
	return false
}

// pattern compiles an expression on first use, which keeps it out of the program's start.
func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

func first(nodes iter.Seq[syntax.Node]) syntax.Node {
	for n := range nodes {
		return n
	}
	return syntax.Node{}
}
