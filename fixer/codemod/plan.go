package codemod

import (
	"errors"
	"maps"
	"path"
	"slices"
	"strings"

	"sentinel/audit"
	"sentinel/internal/python/index"
	"sentinel/internal/python/syntax"
)

// maxFixes bounds the fixes of one file in one run, since each is checked by parsing all of the file.
const maxFixes = 200

// plan drafts every finding's fix, joins the drafts that depend on each other,
// and settles their imports. Unused imports come last and yield to the other fixes.
func (w *workspace) plan(findings []audit.Finding) []Result {
	var results []Result
	refuse := func(err error, findings ...audit.Finding) {
		declined, _ := errors.AsType[*Declined](err)
		for _, f := range findings {
			results = append(results, Result{Findings: []audit.Finding{f}, Declined: declined})
		}
	}
	var fixes, removals []*draft
	drafted := map[string]int{}
	for _, f := range findings {
		if f.Rule != unusedImport && drafted[f.File] == maxFixes {
			refuse(advise("this file has more than %d fixes, so this one waits for a later audit", maxFixes), f)
			continue
		}
		switch d, err := w.draft(f); {
		case err != nil:
			refuse(err, f)
		case f.Rule == unusedImport:
			removals = append(removals, d)
		default:
			fixes = append(fixes, d)
			drafted[f.File]++
		}
	}
	fixes = w.joinDependent(fixes)
	var made []audit.Edit
	finish := func(d *draft) {
		if err := w.settle(d, made); err != nil {
			refuse(err, d.findings...)
			return
		}
		made = append(made, d.Edits...)
		results = append(results, Result{Findings: d.findings, Patch: d.Patch})
	}
	for _, d := range fixes {
		finish(d)
	}
	removals = slices.DeleteFunc(removals, func(r *draft) bool {
		waits := slices.ContainsFunc(fixes, func(d *draft) bool { return d.holds(r.unused[0]) })
		if waits {
			refuse(advise("another fix uses or changes this import, so it waits for that one"), r.findings...)
		}
		return waits
	})
	for _, d := range join(removals, func(a, b *draft) bool { return a.findings[0].File == b.findings[0].File }) {
		finish(d)
	}
	return inOrder(results, findings)
}

func inOrder(results []Result, findings []audit.Finding) []Result {
	type key struct {
		rule, file string
		site       audit.Span
	}
	places := map[key]int{}
	for i, f := range slices.Backward(findings) {
		places[key{f.Rule, f.File, f.Facts.Site}] = i
	}
	place := func(f audit.Finding) int { return places[key{f.Rule, f.File, f.Facts.Site}] }
	slices.SortStableFunc(results, func(a, b Result) int { return place(a.Findings[0]) - place(b.Findings[0]) })
	return results
}

// holds reports whether a draft puts an import to use, or edits its statement.
func (d *draft) holds(i *index.Import) bool {
	return d.released[i] < 0 ||
		slices.ContainsFunc(d.unused, func(u *index.Import) bool { return u.Statement == i.Statement }) ||
		slices.ContainsFunc(d.wanted, func(w wanted) bool { return w.into == i.Statement })
}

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
		return slices.ContainsFunc(endangered, func(i *index.Import) bool { return touches(a, i.Statement) && touches(b, i.Statement) }) ||
			slices.ContainsFunc(a.Edits, func(e audit.Edit) bool { return slices.ContainsFunc(b.Edits, w.meets(e)) })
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

// orphans lists the imports that lose every use.
func (w *workspace) orphans(released map[*index.Import]int) []*index.Import {
	var orphans []*index.Import
	for i, n := range released {
		if n > 0 && n >= mentions(i.Node.Tree())[i.Bound] && w.removable(i) {
			orphans = append(orphans, i)
		}
	}
	return orphans
}

// settle turns a draft's needs into edits of imports, and breaks the lines that
// it makes too long. The result must fit the edits that are already made.
func (w *workspace) settle(d *draft, made []audit.Edit) (err error) {
	if len(d.findings) > 1 {
		if d.released, err = w.compare(d.Edits, true); err != nil {
			return err
		}
	}
	for _, guard := range typeCheckingGuards(d.unused) {
		for _, b := range w.fileOf(guard).Bindings(first(guard.Find(syntax.Identifier))) {
			if b.Import != nil {
				d.released[b.Import]++
			}
		}
	}
	d.unused = append(d.unused, w.orphans(d.released)...)
	var edits []audit.Edit
	for _, f := range w.filesOf(d) {
		unused := slices.DeleteFunc(slices.Clone(d.unused), func(i *index.Import) bool { return w.fileOf(i.Node) != f })
		added := slices.DeleteFunc(slices.Clone(d.wanted), func(i wanted) bool { return i.file != f })
		own := append(w.fit(f, audit.ByPath(d.Edits)[f.Path]), f.edits(w.importChanges(f, unused, added)...)...)
		others := slices.DeleteFunc(slices.Clone(made), func(e audit.Edit) bool { return e.Path != f.Path })
		if _, err := f.patched(own); err != nil {
			return decline("the codemod's result is not valid: %v", err)
		}
		if own = f.around(own, others); audit.Overlap(append(others, own...)) {
			return advise("another fix changes the same code, so this one waits for it")
		}
		edits = append(edits, own...)
	}
	d.Edits = edits
	return nil
}

// around cuts each deletion where another fix inserts a line into it, so that the two can be made together.
func (f *file) around(edits, others []audit.Edit) (cut []audit.Edit) {
	others = audit.Ordered(others)
	for _, e := range edits {
		for _, other := range others {
			if at := other.Start; len(e.Text) == 0 && at == other.End && e.Start < at && at < e.End && f.src[at-1] == '\n' {
				before := e
				before.End, e.Start = at, at
				cut = append(cut, before)
			}
		}
		cut = append(cut, e)
	}
	return cut
}

func (w *workspace) filesOf(d *draft) []*file {
	paths := audit.ByPath(d.Edits)
	for _, i := range d.unused {
		paths[w.fileOf(i.Node).Path] = nil
	}
	var files []*file
	for _, name := range slices.Sorted(maps.Keys(paths)) {
		files = append(files, w.open(w.Index.Module(name)))
	}
	return files
}
