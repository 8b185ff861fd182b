package codemod

import (
	"context"
	"slices"

	"sentinel/audit"
	"sentinel/fixer/codemod/fix"
	"sentinel/internal/python/rewrite"
	"sentinel/internal/python/syntax"
)

const anotherFix = "another fix changes the same code, so this one waits for it"

// planner gathers the results of one run.
type planner struct {
	*rewrite.Workspace
	results []Result
	made    rewrite.Ledger
}

// plan drafts every finding's fix, joins the drafts that depend on each other,
// and settles their imports. Drafts that only remove an import come last, and yield to the other fixes.
func (p *planner) plan(ctx context.Context, findings []audit.Finding) []Result {
	fixes, removals := p.draftAll(ctx, findings)
	rewritten := map[string][]audit.Span{}
	for _, d := range fixes {
		for _, n := range d.Rewritten {
			if name := p.FileOf(n).Path; !d.yields {
				rewritten[name] = append(rewritten[name], n.Span())
			}
		}
	}
	fixes = p.joinDependent(p.without(fixes, anotherFix, func(d *draft) bool {
		return d.yields && slices.ContainsFunc(d.Edits, func(e audit.Edit) bool {
			return slices.ContainsFunc(rewritten[e.Path], func(s audit.Span) bool { return rewrite.Overlap(s, rewrite.Span(e.Start, e.End)) })
		})
	}))
	p.finish(ctx, fixes)
	held := map[syntax.Node]bool{}
	for _, d := range fixes {
		for _, n := range d.Holds() {
			held[n] = true
		}
	}
	removals = p.without(removals, "another fix uses or changes this import, so it waits for that one", func(r *draft) bool {
		return held[r.Unused[0].Node] || held[r.Unused[0].Statement]
	})
	p.finish(ctx, join(removals, func(d *draft) []any { return []any{d.findings[0].File} }))
	return inOrder(p.results, findings)
}

func (p *planner) refuse(err error, findings ...audit.Finding) {
	for _, f := range findings {
		p.results = append(p.results, Result{Findings: []audit.Finding{f}, Declined: declined(err)})
	}
}

func (p *planner) draftAll(ctx context.Context, findings []audit.Finding) (fixes, removals []*draft) {
	for _, f := range findings {
		if ctx.Err() != nil {
			return nil, nil
		}
		switch d, err := p.draft(f); {
		case err != nil:
			p.refuse(err, f)
		case len(d.Edits) == 0:
			removals = append(removals, d)
		default:
			fixes = append(fixes, d)
		}
	}
	return fixes, removals
}

// without refuses the drafts that must wait, and returns the rest.
func (p *planner) without(drafts []*draft, why string, waits func(*draft) bool) (rest []*draft) {
	for _, d := range drafts {
		if waits(d) {
			p.refuse(fix.Advise("%s", why), d.findings...)
		} else {
			rest = append(rest, d)
		}
	}
	return rest
}

// finish settles each draft, and keeps those that fit the edits that are already made.
func (p *planner) finish(ctx context.Context, drafts []*draft) {
	for _, d := range drafts {
		if ctx.Err() != nil {
			return
		}
		removal := len(d.Edits) == 0
		if err := p.Settle(&d.Draft); err != nil {
			p.refuse(err, d.findings...)
		} else if d.Edits = p.made.Around(d.Edits); !p.made.Add(d.Edits) {
			p.refuse(fix.Advise(anotherFix), d.findings...)
		} else {
			p.results = append(p.results, Result{Findings: d.findings, Patch: d.patch(removal)})
		}
	}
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
	place := func(f *audit.Finding) int { return places[key{f.Rule, f.File, f.Facts.Site}] }
	slices.SortStableFunc(results, func(a, b Result) int { return place(&a.Findings[0]) - place(&b.Findings[0]) })
	return results
}
