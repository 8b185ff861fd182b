package codemod

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"sentinel/audit"
	"sentinel/fixer/codemod/fix"
	"sentinel/internal/python/rewrite"
	"sentinel/internal/python/syntax"
)

// draft is a patch whose imports are not settled yet.
type draft struct {
	rewrite.Draft
	fix.Words
	findings []audit.Finding
	yields   bool
	wide     bool // it edits more than one function
}

const crashed = "the codemod failed"

// draft runs a finding's codemod on each site that the finding stands for. One that fails costs no other finding its fix.
func (p *planner) draft(f audit.Finding) (_ *draft, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fix.Decline("%s: %v", crashed, cause)
		}
	}()
	codemod, m := For(f.Rule), p.Index.Module(f.File)
	switch {
	case f.Facts.NoFix != "":
		return nil, fix.Advise("%s", f.Facts.NoFix)
	case codemod.RunInPage != nil && m == nil && f.Facts.Site.End > 0:
		x := &fix.Context{Editor: &rewrite.Editor{Workspace: p.Workspace}, Finding: f}
		if err := codemod.RunInPage(x); err != nil {
			return nil, err
		}
		return &draft{Draft: x.Draft, Words: x.Words, findings: []audit.Finding{f}}, nil
	case codemod.Run == nil || m == nil || m.Tree() == nil || f.Facts.Site.End == 0:
		return nil, fix.Decline("no codemod fits this finding")
	}
	d := &draft{findings: []audit.Finding{f}, yields: codemod.Yields}
	x := &fix.Context{Editor: &rewrite.Editor{Workspace: p.Workspace, MayEdit: filesOf(f)}, Finding: f, File: p.Open(m)}
	sites := append([]audit.Facts{f.Facts}, f.Facts.Others...)
	for _, site := range sites {
		x.Tainted = append(x.Tainted, site.Tainted...)
	}
	for _, site := range f.Facts.Repeats {
		sites = append(sites, audit.Facts{Site: site})
	}
	for i, site := range sites {
		if x.Site, x.Operand = m.Tree().At(site.Site), (syntax.Node{}); site.Operand.End > 0 {
			x.Operand = m.Tree().At(site.Operand)
		}
		kept := x.Draft
		if err := codemod.Run(x); (err != nil || x.Err != nil) && i > 0 && i <= len(f.Facts.Others) {
			// Another sink often gets the value that is already fixed. If not, validation still finds it.
			x.Draft, x.Err = kept, nil
			continue
		} else if err != nil || x.Err != nil {
			why := declined(cmp.Or(err, x.Err))
			if i > 0 {
				why.Reason = fmt.Sprintf("at line %d, %s", x.Site.Line(), why.Reason)
			}
			return nil, why
		}
		d.say(x.Words)
		d.wide = d.wide || m.SymbolAt(site.Site.Start) != m.SymbolAt(f.Facts.Site.Start)
	}
	if d.Draft = x.Draft; len(d.Edits)+len(d.Unused) == 0 {
		return nil, fix.Decline("no codemod fits this way of writing it")
	}
	return d, p.Check(&d.Draft)
}

// filesOf reports whether a file is one of a finding's.
func filesOf(f audit.Finding) func(string) bool {
	return func(file string) bool {
		return file == f.File || slices.ContainsFunc(f.Path, func(hop audit.Hop) bool { return hop.File == file })
	}
}

// declined takes an edit that cannot be made for a reason to decline.
func declined(err error) *fix.Declined {
	if why, ok := errors.AsType[*fix.Declined](err); ok {
		return &fix.Declined{Reason: why.Reason, Final: why.Final}
	}
	return &fix.Declined{Reason: err.Error()}
}

// say adds the words that the draft does not have yet.
func (d *draft) say(words fix.Words) {
	if d.Title = cmp.Or(d.Title, words.Title); !strings.Contains(d.Summary, words.Summary) {
		d.Summary = strings.TrimSpace(d.Summary + " " + words.Summary)
	}
	for _, step := range words.BeforeMerge {
		if !slices.Contains(d.BeforeMerge, step) {
			d.BeforeMerge = append(d.BeforeMerge, step)
		}
	}
}

// absorb adds another draft's work.
func (d *draft) absorb(other *draft) {
	if other.findings[0].Rule != d.findings[0].Rule {
		d.Title = "Fix several weaknesses"
	}
	d.wide = d.wide || other.wide || other.findings[0].Symbol != d.findings[0].Symbol
	d.findings = append(d.findings, other.findings...)
	d.say(other.Words)
	d.Absorb(&other.Draft)
}

// patch gives the settled draft, with the place in its title.
func (d *draft) patch(removal bool) Patch {
	words, f := d.Words, d.findings[0]
	if d.wide || removal || f.Symbol == "" {
		words.Title += " in " + path.Base(f.File)
	} else {
		words.Title += " in " + f.Symbol
	}
	return Patch{words, d.Edits}
}
