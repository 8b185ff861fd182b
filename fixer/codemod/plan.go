package codemod

import (
	"errors"
	"maps"
	"slices"

	"sentinel/audit"
	"sentinel/internal/python/index"
	"sentinel/internal/python/syntax"
)

// maxFixes bounds the fixes of one file in one run, since each is checked by parsing all of the file.
const maxFixes = 200

// plan drafts every finding's fix, joins the drafts that depend on each other,
// and settles their imports. Unused imports come last and yield to the other fixes.
func (w *workspace) plan(findings []audit.Finding) []Result {
	p := planner{workspace: w}
	fixes, removals := p.draftAll(findings)
	fixes = p.without(fixes, anotherFix, func(d *draft) bool {
		return d.findings[0].Rule == hardcodedSecret && slices.ContainsFunc(fixes, d.liesWithin)
	})
	fixes = w.joinDependent(fixes)
	p.finish(fixes)
	removals = p.without(removals, "another fix uses or changes this import, so it waits for that one", func(r *draft) bool {
		return slices.ContainsFunc(fixes, func(d *draft) bool { return d.holds(r.unused[0]) })
	})
	p.finish(join(removals, func(a, b *draft) bool { return a.findings[0].File == b.findings[0].File }))
	return inOrder(p.results, findings)
}

const anotherFix = "another fix changes the same code, so this one waits for it"

// planner gathers the results of one run.
type planner struct {
	*workspace
	results []Result
	made    []audit.Edit
}

func (p *planner) refuse(err error, findings ...audit.Finding) {
	declined, _ := errors.AsType[*Declined](err)
	for _, f := range findings {
		p.results = append(p.results, Result{Findings: []audit.Finding{f}, Declined: declined})
	}
}

func (p *planner) draftAll(findings []audit.Finding) (fixes, removals []*draft) {
	drafted := map[string]int{}
	for _, f := range findings {
		if f.Rule != unusedImport && drafted[f.File] == maxFixes {
			p.refuse(advise("this file has more than %d fixes, so this one waits for a later audit", maxFixes), f)
			continue
		}
		switch d, err := p.draft(f); {
		case err != nil:
			p.refuse(err, f)
		case f.Rule == unusedImport:
			removals = append(removals, d)
		default:
			fixes = append(fixes, d)
			drafted[f.File]++
		}
	}
	return fixes, removals
}

// without refuses the drafts that must wait, and returns the rest.
func (p *planner) without(drafts []*draft, why string, waits func(*draft) bool) (rest []*draft) {
	for _, d := range drafts {
		if waits(d) {
			p.refuse(advise("%s", why), d.findings...)
		} else {
			rest = append(rest, d)
		}
	}
	return rest
}

func (p *planner) finish(drafts []*draft) {
	for _, d := range drafts {
		if err := p.settle(d, p.made); err != nil {
			p.refuse(err, d.findings...)
			continue
		}
		p.made = append(p.made, d.Edits...)
		p.results = append(p.results, Result{Findings: d.findings, Patch: d.Patch})
	}
}

// liesWithin reports whether a draft edits code that another writes anew, and so may move or copy.
func (d *draft) liesWithin(other *draft) bool {
	return d != other && slices.ContainsFunc(other.rewritten, func(r rewritten) bool {
		return slices.ContainsFunc(d.Edits, func(e audit.Edit) bool { return e.Path == r.path && overlap(span(e.Start, e.End), r.Span) })
	})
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
			return advise(anotherFix)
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
