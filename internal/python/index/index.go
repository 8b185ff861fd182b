// Package index knows a repository's Python modules: their trees, scopes,
// symbols and imports, and who uses what across them. Everything is computed on
// first use and is safe for concurrent use. It reads a snapshot, and writes only
// to its cache folder.
package index

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"sentinel/internal/memo"
	"sentinel/internal/python/notebook"
	"sentinel/internal/python/syntax"
	"sentinel/internal/repo"
)

// Index is the Python modules of one snapshot.
type Index struct {
	modules  []*Module // by path
	byPath   map[string]*Module
	layout   *layout
	ownUses  func() *uses
	testUses func() *uses
	misnamed func() map[string]bool
}

// Build indexes the Python files among paths. Trees are kept in cacheDir, unless it is
// empty, and those that other contents or other builds left there are removed.
func Build(ctx context.Context, snapshot *repo.Snapshot, paths []string, cacheDir string) (*Index, error) {
	paths = slices.DeleteFunc(slices.Sorted(slices.Values(paths)), func(path string) bool {
		file, _ := snapshot.Stat(path)
		return !file.Python
	})
	x := newIndex(newLayout(snapshot, slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return !repo.IsPython(path) })))
	x.misnamed = sync.OnceValue(x.findMisnamed)
	trees := make([]memo.Entry, len(paths))
	for i, path := range paths {
		x.modules = append(x.modules, x.newModule(snapshot, i, path, cacheDir))
		x.byPath[path] = x.modules[i]
		trees[i] = treeEntry(cacheDir, x.modules[i].Hash)
	}
	memo.KeepOnly(cacheDir, "trees", trees)
	return x, ctx.Err()
}

func newIndex(l *layout) *Index {
	x := &Index{byPath: map[string]*Module{}, layout: l}
	x.ownUses = sync.OnceValue(func() *uses { return x.findUses(false) })
	x.testUses = sync.OnceValue(func() *uses { return x.findUses(true) })
	return x
}

// With returns the index of a patched snapshot. It shares the modules that did not change.
func (x *Index) With(ctx context.Context, patched *repo.Snapshot) (*Index, error) {
	next := newIndex(x.layout)
	next.modules, next.misnamed = slices.Clone(x.modules), x.misnamed
	for i, m := range next.modules {
		if file, _ := patched.Stat(m.Path); file.Hash != m.Hash {
			next.modules[i] = next.newModule(patched, i, m.Path, "")
		}
		next.byPath[m.Path] = next.modules[i]
	}
	return next, ctx.Err()
}

func (x *Index) newModule(snapshot *repo.Snapshot, place int, path, cacheDir string) *Module {
	file, _ := snapshot.Stat(path)
	m := &Module{Path: path, Name: x.layout.name(path), Hash: file.Hash, Place: place}
	m.parse = sync.OnceValues(func() (*syntax.Tree, error) { return load(snapshot, file, cacheDir) })
	m.source = func() string {
		content, _ := snapshot.Read(path)
		return unsafe.String(unsafe.SliceData(content), len(content))
	}
	m.names, m.reads = sync.OnceValue(m.bind), sync.OnceValue(m.findReads)
	return m
}

func treeEntry(cacheDir, hash string) memo.Entry {
	return memo.In(cacheDir, "trees", memo.Build(), hash)
}

// minCached is the size of source below which parsing it again costs less than keeping its tree in a file.
const minCached = 2 << 10

func load(snapshot *repo.Snapshot, file repo.File, cacheDir string) (*syntax.Tree, error) {
	src, err := code(snapshot, file)
	if err != nil {
		return nil, err
	}
	if len(src) < minCached {
		return syntax.Parse(src)
	}
	entry := treeEntry(cacheDir, file.Hash)
	if encoded, ok := entry.LoadBytes(); ok {
		return syntax.Decode(src, encoded), nil
	}
	tree, err := syntax.Parse(src)
	if err == nil {
		entry.SaveBytes(tree.Encode())
	}
	return tree, err
}

// code returns a file's Python. For a notebook, that has the file's lines and not its offsets.
func code(snapshot *repo.Snapshot, file repo.File) ([]byte, error) {
	limit, isNotebook := int64(repo.MaxSourceSize), repo.IsNotebook(file.Path)
	if isNotebook {
		limit = notebook.MaxSize
	}
	if file.Size > limit {
		return nil, fmt.Errorf("larger than %d MB", limit>>20)
	}
	content, err := snapshot.Read(file.Path)
	if err != nil || !isNotebook {
		return content, err
	}
	return notebook.Code(content)
}

// Modules lists every module by path, readable or not. The caller must not change the slice.
func (x *Index) Modules() []*Module { return x.modules }

// Module returns the module at a path, or nil.
func (x *Index) Module(path string) *Module { return x.byPath[path] }

// Each calls visit for every module, on all cores, until ctx ends. It passes the
// module's place in Modules.
func (x *Index) Each(ctx context.Context, visit func(i int, m *Module)) error {
	var workers sync.WaitGroup
	var taken atomic.Int64
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			for i := int(taken.Add(1)) - 1; i < len(x.modules) && ctx.Err() == nil; i = int(taken.Add(1)) - 1 {
				visit(i, x.modules[i])
			}
		})
	}
	workers.Wait()
	return ctx.Err()
}

// Unread gives the cause for each module that has no tree. It loads every tree.
func (x *Index) Unread() map[string]string {
	_ = x.Each(context.Background(), func(_ int, m *Module) { m.Tree() })
	unread := map[string]string{}
	for _, m := range x.modules {
		if err := m.Err(); err != nil {
			unread[m.Path] = err.Error()
		}
	}
	return unread
}
