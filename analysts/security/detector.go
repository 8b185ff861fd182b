package security

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"sentinel/audit"
	"sentinel/internal/memo"
	"sentinel/internal/project"
	"sentinel/internal/python/flow"
)

// Flow returns the detector that runs every rule of this package. It remembers
// its last results, so that an overlay costs only the modules that depend on an edit.
func Flow() project.Detector { return &detector{} }

type detector struct {
	mu   sync.Mutex
	last *results
}

// results holds a unit for each module of an index, in its order.
type results struct {
	Key    string
	Hashes []string
	Units  []unit
	// Findings are those of all the units together, with no evidence.
	Findings []audit.Finding
	// Pages is a digest of the templates that the findings hold for, and Unread names those that could not be read.
	Pages  string
	Unread map[string]string
}

func (*detector) Name() audit.CheckName { return audit.CheckFlow }

func (d *detector) Detect(ctx context.Context, p *project.Project) audit.Detection {
	all, err := d.analyse(ctx, p)
	if err != nil {
		return audit.Detection{Check: audit.Check{Name: audit.CheckFlow, Status: audit.Failed, Reason: err.Error()}}
	}
	inFocus := func(file string) bool { _, found := slices.BinarySearch(p.Focus(), file); return found }
	unread := map[string]string{}
	for i, m := range p.Index.Modules() {
		if cause := all.Units[i].Unread; cause != "" && inFocus(m.Path) {
			unread[m.Path] = cause
		}
	}
	for file, cause := range all.Unread {
		if inFocus(file) {
			unread[file] = cause
		}
	}
	findings := slices.DeleteFunc(slices.Clone(all.Findings), func(f audit.Finding) bool { return !inFocus(f.File) })
	for i := range findings {
		findings[i].Path = slices.Clone(findings[i].Path) // callers mask it in place
	}
	quote(p.Snapshot, findings)
	return audit.Detection{Check: audit.Checked(audit.CheckFlow, unread), Findings: findings}
}

// analyse brings the last results, or those on disk, up to date.
func (d *detector) analyse(ctx context.Context, p *project.Project) (*results, error) {
	key := audit.Hash(fmt.Appendf(nil, "%s %s %q %v %t", memo.Build(), p.Index.Layout(), p.Config.Libraries, apiDocuments(p.Snapshot), isLibrary(p.Snapshot)))
	entry := memo.In(p.CacheDir, "flow") // one a repository, so the folder does not grow
	d.mu.Lock()
	known := d.last
	d.mu.Unlock()
	if known == nil || known.Key != key {
		if known = (&results{}); !entry.Load(known, memo.Forever) || known.Key != key {
			known = nil
		}
	}
	next, changed, err := update(ctx, p, known)
	if err != nil {
		return nil, err
	}
	next.Key, next.Pages = key, digestPages(p)
	if changed = changed || known == nil || known.Pages != next.Pages; changed {
		if next.Findings, next.Unread, err = survey(ctx, p, next.Units); err != nil {
			return nil, err
		}
	} else {
		next.Findings, next.Unread = known.Findings, known.Unread
	}
	overlay := len(p.Snapshot.Edited()) > 0
	if changed && !overlay {
		entry.Save(next)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.last == nil || !overlay {
		d.last = next
	}
	return next, nil
}

// update analyses the modules that have changed, and then those that depend on what changed in them.
func update(ctx context.Context, p *project.Project, known *results) (next *results, changed bool, err error) {
	modules := p.Index.Modules()
	next = &results{Hashes: make([]string, len(modules)), Units: make([]unit, len(modules))}
	edited := make([]bool, len(modules))
	for i, m := range modules {
		next.Hashes[i], edited[i] = m.Hash, known == nil || known.Hashes[i] != m.Hash
		if !edited[i] {
			next.Units[i] = known.Units[i]
		}
	}
	if !slices.Contains(edited, true) {
		return next, false, nil
	}
	a, err := newAnalysis(p)
	if err != nil {
		return nil, false, err
	}
	if err := a.fill(ctx, next.Units, edited); err != nil || known == nil {
		return next, true, err
	}
	return next, true, a.fill(ctx, next.Units, affected(known.Units, next.Units, edited))
}

func affected(before, after []unit, edited []bool) []bool {
	var changes flow.Dependencies
	for i := range edited {
		if edited[i] {
			changes.Add(before[i].Digest.Changed(after[i].Digest, i)...)
		}
	}
	stale := make([]bool, len(edited))
	for i, u := range before {
		stale[i] = !edited[i] && (u.Crashed || changes.Meets(u.Dependencies) || slices.ContainsFunc(u.Consulted, func(place int) bool { return edited[place] }))
	}
	return stale
}
