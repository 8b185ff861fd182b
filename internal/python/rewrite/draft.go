package rewrite

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"sentinel/audit"
	"sentinel/internal/python/index"
	"sentinel/internal/python/syntax"
)

// Draft is edits whose imports are not settled yet.
type Draft struct {
	Edits  []audit.Edit
	Unused []*index.Import // imports to remove
	// Rewritten has the nodes that are written anew, though the edits are only what differs.
	Rewritten []syntax.Node
	// DropsComments is set by a fix that removes lines.
	DropsComments bool

	wanted  []wanted     // imports to add
	defined []definition // functions to add
	// released counts the uses of each import that the edits remove, less those that they add.
	released map[*index.Import]int
}

// Absorb adds another draft's work.
func (d *Draft) Absorb(other *Draft) {
	d.Edits, d.Unused = append(d.Edits, other.Edits...), append(d.Unused, other.Unused...)
	d.wanted, d.defined = append(d.wanted, other.wanted...), append(d.defined, other.defined...)
	d.DropsComments = d.DropsComments || other.DropsComments
}

// Check refuses a draft that does not parse or that loses a comment, and counts what it does to the uses of imports.
func (w *Workspace) Check(d *Draft) error {
	d.Edits, d.released = audit.Ordered(d.Edits), map[*index.Import]int{}
	for name, edits := range audit.ByPath(d.Edits) {
		if w.Index.Module(name) == nil {
			continue
		}
		f := w.Open(w.Index.Module(name))
		for _, x := range f.excerpts(edits) {
			was, _, unread := f.parse(x.Span, nil)
			is, _, err := f.parse(x.Span, x.edits)
			if err = errors.Join(unread, err); err != nil {
				return fmt.Errorf("the codemod's result is not valid: %w", err)
			}
			if !d.DropsComments && len(is.Comments()) < len(was.Comments()) {
				return errors.New("the fix would lose a comment")
			}
			before, after := mentions(was), mentions(is)
			for _, i := range f.Imports() {
				if n := before[i.Bound] - after[i.Bound]; n != 0 {
					d.released[i] += n
				}
			}
		}
	}
	return nil
}

// Endangered lists the imports that would lose every use if only the drafts that remove uses were made.
func (w *Workspace) Endangered(drafts []*Draft) []*index.Import {
	released := map[*index.Import]int{}
	for _, d := range drafts {
		for i, n := range d.released {
			released[i] += max(n, 0)
		}
	}
	return w.orphans(released)
}

// NewImport is a statement `from Module import ...` that a file has yet to get.
type NewImport struct{ Path, Module string }

// NewImports gives the names that a draft wants in each new statement.
func (d *Draft) NewImports() map[NewImport][]string {
	names := map[NewImport][]string{}
	for _, w := range d.wanted {
		if at := (NewImport{w.file.Path, w.module}); w.isNewFrom() {
			names[at] = append(names[at], w.name)
		}
	}
	return names
}

// Touches reports whether a checked draft changes the uses of an import, or adds a name to its statement.
func (d *Draft) Touches(i *index.Import) bool {
	return d.released[i] != 0 || slices.ContainsFunc(d.wanted, func(w wanted) bool { return w.into == i.Statement })
}

// Holds lists the imports that a settled draft puts to use, and the import statements that it edits.
func (d *Draft) Holds() (held []syntax.Node) {
	for i, n := range d.released {
		if n < 0 {
			held = append(held, i.Node)
		}
	}
	for _, i := range d.Unused {
		held = append(held, i.Statement)
	}
	for _, w := range d.wanted {
		held = append(held, w.into)
	}
	return held
}

// orphans lists the imports that lose every use.
func (w *Workspace) orphans(released map[*index.Import]int) (orphans []*index.Import) {
	for i, n := range released {
		if n > 0 && n >= w.FileOf(i.Node).habits().mentions[i.Bound] && w.removable(i) {
			orphans = append(orphans, i)
		}
	}
	return orphans
}

// Settle turns a draft's needs into edits of imports, and breaks the lines that it makes too long.
func (w *Workspace) Settle(d *Draft) error {
	if err := w.Check(d); err != nil {
		return err
	}
	for _, guard := range typeCheckingGuards(d.Unused) {
		for _, b := range w.FileOf(guard).Bindings(First(guard.Find(syntax.Identifier))) {
			if b.Import != nil {
				d.released[b.Import]++
			}
		}
	}
	for _, function := range d.defined {
		for _, i := range function.file.Imports() {
			if slices.Contains(function.uses, i.Bound) {
				d.released[i] = min(d.released[i], 0) - 1
			}
		}
	}
	d.Unused = append(d.Unused, w.orphans(d.released)...)
	byPath := audit.ByPath(d.Edits)
	for _, i := range d.Unused {
		name := w.FileOf(i.Node).Path
		byPath[name] = append(byPath[name], []audit.Edit{}...)
	}
	d.Edits = nil
	for _, name := range slices.Sorted(maps.Keys(byPath)) {
		if w.Index.Module(name) == nil {
			d.Edits = append(d.Edits, byPath[name]...)
			continue
		}
		f := w.Open(w.Index.Module(name))
		unused := slices.DeleteFunc(slices.Clone(d.Unused), func(i *index.Import) bool { return w.FileOf(i.Node) != f })
		added := slices.DeleteFunc(slices.Clone(d.wanted), func(i wanted) bool { return i.file != f })
		d.Edits = slices.Concat(d.Edits, f.fit(byPath[name]), f.fit(f.Edits(w.importChanges(f, unused, added)...)))
	}
	for _, function := range d.defined {
		d.Edits = append(d.Edits, function.file.Edits(function.Change)...)
	}
	d.Edits = audit.Ordered(d.Edits)
	return nil
}
