package codemod

import (
	"maps"
	"path"
	"slices"
	"strings"

	"sentinel/audit"
	"sentinel/internal/python/index"
	"sentinel/internal/python/syntax"
)

// joinDependent joins drafts that meet on a line, and those that touch an
// import statement of which the drafts between them might leave a name unused.
func (w *workspace) joinDependent(drafts []*draft) []*draft {
	released := map[*index.Import]int{}
	for _, d := range drafts {
		for i, n := range d.released {
			released[i] += max(n, 0)
		}
	}
	endangered := w.orphans(released)
	touches := func(d *draft, statement syntax.Node) bool {
		return slices.ContainsFunc(slices.Collect(maps.Keys(d.released)), func(i *index.Import) bool {
			return i.Statement == statement && slices.Contains(endangered, i)
		}) || slices.ContainsFunc(d.wanted, func(w wanted) bool { return w.into == statement })
	}
	return join(drafts, func(a, b *draft) bool {
		related := slices.ContainsFunc(endangered, func(i *index.Import) bool { return touches(a, i.Statement) && touches(b, i.Statement) }) ||
			slices.ContainsFunc(a.Edits, func(e audit.Edit) bool { return slices.ContainsFunc(b.Edits, w.meets(e)) })
		return related && !audit.Overlap(slices.Concat(a.Edits, b.Edits))
	})
}

// meets reports whether an edit is the same as a, or changes other bytes of the same line.
func (w *workspace) meets(a audit.Edit) func(audit.Edit) bool {
	return func(b audit.Edit) bool {
		if a.Path != b.Path {
			return false
		}
		tree := w.Index.Module(a.Path).Tree()
		return sameAs(a)(b) || tree.Line(a.Start) == tree.Line(b.Start) && !audit.Overlap([]audit.Edit{a, b})
	}
}

func sameAs(a audit.Edit) func(audit.Edit) bool {
	return func(b audit.Edit) bool {
		return a.Path == b.Path && a.Start == b.Start && a.End == b.End && slices.Equal(a.Text, b.Text)
	}
}

// join merges related drafts, each into the earliest.
func join(drafts []*draft, related func(a, b *draft) bool) []*draft {
	var out []*draft
	for _, d := range drafts {
		var into *draft
		out = slices.DeleteFunc(out, func(earlier *draft) bool {
			if !related(earlier, d) {
				return false
			}
			if into == nil {
				into = earlier
				return false
			}
			into.absorb(earlier, into.findings[0].Symbol != earlier.findings[0].Symbol)
			return true
		})
		if into == nil {
			out = append(out, d)
		} else {
			into.absorb(d, into.findings[0].Symbol != d.findings[0].Symbol)
		}
	}
	return out
}

// absorb adds another draft's work, which may lie in another function.
func (d *draft) absorb(other *draft, elsewhere bool) {
	if elsewhere {
		d.Title = d.Title[:strings.LastIndex(d.Title, " in ")] + " in " + path.Base(d.findings[0].File)
	}
	d.dropsComments = d.dropsComments || other.dropsComments
	if len(other.findings) > 0 && other.findings[0].Rule != d.findings[0].Rule {
		d.Title = "Fix several weaknesses" + d.Title[strings.LastIndex(d.Title, " in "):]
	}
	if !strings.Contains(d.Summary, other.Summary) {
		d.Summary += " " + other.Summary
	}
	for _, step := range other.BeforeMerge {
		if !slices.Contains(d.BeforeMerge, step) {
			d.BeforeMerge = append(d.BeforeMerge, step)
		}
	}
	for _, e := range other.Edits {
		if !slices.ContainsFunc(d.Edits, sameAs(e)) {
			d.Edits = append(d.Edits, e)
		}
	}
	maps.Copy(d.released, other.released)
	d.findings = append(d.findings, other.findings...)
	d.wanted = append(d.wanted, other.wanted...)
	d.unused = append(d.unused, other.unused...)
}
