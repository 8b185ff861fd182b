package bump

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"sentinel/audit"
	"sentinel/internal/python/manifest"
	"sentinel/internal/python/simple"
)

// lock is a TOML lock file: a list of package tables, in order of name.
type lock struct {
	*document
	root   *manifest.Value
	tables []table
	scope  *scope
}

// table is one package's part of a lock.
type table struct {
	*manifest.Value
	name string
	span audit.Span           // from its header to the end of its last line
	pin  manifest.Requirement // zero for the project itself
}

// entry is what a new table is written from.
type entry struct {
	lock     *lock
	old      table // what it replaces, or for a new package its parent's
	added    bool
	pin      manifest.Requirement
	version  string
	files    []simple.File
	metadata simple.Metadata
	needs    []need          // the dependencies that apply to the project
	before   simple.Metadata // of the version that it replaces
	groups   []string
}

func (w *writer) writeLock(ctx context.Context, d *document) error {
	l, err := w.openLock(d)
	if err != nil {
		return err
	}
	before, after := w.edges(ctx, l)
	orphans, groups := l.orphans(before, after), w.groups(l, after)
	for i, t := range l.tables {
		switch _, moved := w.moves[pinOf(t.pin)]; {
		case slices.Contains(orphans, t.name):
			d.replace(audit.Span{Start: len(strings.TrimRight(d.source.Text[:t.span.Start], "\r\n")), End: t.span.End}, "")
		case moved && w.collides(l, i):
			return fmt.Errorf("two versions of %s would become one: lock it again with the project's own tool", t.name)
		case moved:
			text, err := w.render(ctx, entry{lock: l, old: t, pin: t.pin, groups: groups[t.name]})
			if err != nil {
				return err
			}
			d.rewrite(t.span, text)
		default:
			w.touchUp(l, t, groups[t.name])
		}
	}
	w.restateIn(l, l.root.Get("manifest"))
	w.removed = append(w.removed, orphans...)
	return w.addTables(ctx, l, groups)
}

func (w *writer) openLock(d *document) (*lock, error) {
	root, err := manifest.ParseTOML(d.source.Text)
	if err != nil {
		return nil, err
	}
	l := &lock{document: d, root: root}
	l.scope = w.scopes[slices.IndexFunc(w.scopes, func(s *scope) bool { return s.files[0] == d.File })]
	pins := map[audit.Span]manifest.Requirement{}
	for _, r := range d.Requirements {
		pins[r.Span] = r
	}
	for _, v := range slices.Concat(root.List("package"), root.List("packages")) {
		if v.Get("name") == nil || lastOffset(v) == 0 {
			return nil, errors.New("it is not laid out as its tool writes it")
		}
		span := audit.Span{Start: d.lineStart(v.Span.Start), End: lastOffset(v)}
		l.tables = append(l.tables, table{v, manifest.Normalise(v.Text("name")), span, pins[v.Get("name").Span]})
	}
	return l, nil
}

func lastOffset(v *manifest.Value) int {
	end := v.Entry.End
	for _, field := range v.Fields() {
		end = max(end, lastOffset(field))
	}
	for _, item := range v.Items {
		end = max(end, lastOffset(item))
	}
	return end
}

// collides reports whether a table of a forked lock moves to the version of another fork.
func (w *writer) collides(l *lock, i int) bool {
	t := l.tables[i]
	return slices.ContainsFunc(l.tables, func(other table) bool {
		return other.name == t.name && pinOf(other.pin) != pinOf(t.pin) && w.version(other.pin) == w.version(t.pin)
	})
}

func (w *writer) addTables(ctx context.Context, l *lock, groups map[string][]string) error {
	for _, a := range w.additionsTo(l.document) {
		parent := a.parent
		for parent.Line == 0 {
			parent = w.additions[slices.IndexFunc(w.additions, func(b addition) bool { return b.Name == parent.Name && b.File == a.File })].parent
		}
		like := l.tables[slices.IndexFunc(l.tables, func(t table) bool { return t.name == parent.Name })]
		text, err := w.render(ctx, entry{lock: l, old: like, added: true, pin: a.Requirement, groups: groups[a.Name]})
		if err != nil {
			return err
		}
		if after := filter(l.tables, func(t table) bool { return t.name < a.Name }); len(after) > 0 {
			l.insert(after[len(after)-1].span.End, "\n\n"+text)
		} else {
			l.insert(len(strings.TrimRight(l.source.Text[:l.tables[0].span.Start], "\r\n")), "\n\n"+text)
		}
	}
	return nil
}

func (w *writer) render(ctx context.Context, e entry) (string, error) {
	var err error
	if e.files, err = w.release(ctx, e.pin); err != nil {
		return "", err
	}
	e.version, e.metadata = w.version(e.pin), w.current(ctx, e.pin)
	e.needs = w.needsOf(ctx, e.lock.scope, e.pin, e.version, nil)
	slices.SortStableFunc(e.needs, func(a, b need) int { return strings.Compare(a.Name, b.Name) })
	if !e.added {
		e.before, _ = w.metadata(ctx, e.pin.Name, e.pin.Version) // read at the start
	}
	var lines []string
	switch e.lock.Kind {
	case manifest.UVLock:
		lines, err = w.uvTable(e)
	case manifest.PoetryLock:
		lines, err = e.poetryTable()
	case manifest.PDMLock:
		lines, err = e.pdmTable()
	default:
		lines, err = e.pylockTable()
	}
	return strings.Join(filter(lines, func(line string) bool { return line != "" }), "\n"), err
}

// kept gives a key of the old table as it was written, or "".
func (e entry) kept(key string) string {
	if v := e.old.Get(key); v != nil {
		return e.lock.at(v.Entry)
	}
	return ""
}

// name keeps the old table's spelling.
func (e entry) name() string {
	if e.added {
		return pair("name", e.pin.Name)
	}
	return e.kept("name")
}

// marker keeps the old table's marker, under the format's key for it.
func (e entry) marker(key string) string {
	if e.added {
		return pair(key, e.pin.Marker)
	}
	return e.kept(key)
}
