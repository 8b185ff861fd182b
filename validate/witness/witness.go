// Package witness shows weaknesses and judges their fixes by running them. A
// witness is a small generated test with two halves: the hostile half sends an
// inert marker and watches the sink for a change of structure, and the honest
// half sends ordinary values and requires the same answers and effects before
// and after a fix.
//
// The search is Python, in sentinel_witness, and runs only in the sandbox. All
// that it hands back is untrusted. This package keeps only caches.
package witness

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"sentinel/audit"
	"sentinel/internal/project"
	"sentinel/validate/suite"
)

// maxReplayed bounds the repository's tests that are replayed for one finding.
const maxReplayed = 8

// Environments runs a repository's code.
type Environments interface {
	Ready(ctx context.Context, file string) (suite.Ready, error)
	Executing(ctx context.Context, file string, line int) []suite.Test
}

// Options are what Witnesses work with.
type Options struct {
	Project      *project.Project
	Environments Environments
	Mask         func(string) string
	Budget       time.Duration // for all searches together, once their environments are ready; zero for no witnesses
}

// Witnesses are those of one project. They are safe for concurrent use.
type Witnesses struct {
	Options
	apps func() []string

	mu    sync.Mutex // held for a whole search
	found map[string]*found
	spent time.Duration
}

// found is the end of one finding's search.
type found struct {
	result
	site   *site
	target target
	sink   sink
}

// New starts nothing.
func New(o Options) *Witnesses {
	return &Witnesses{Options: o, found: map[string]*found{}, apps: sync.OnceValue(func() []string { return appFiles(o.Project) })}
}

// Seek searches for the witnesses of the findings to which one applies, in the order given, and returns them by finding ID.
func (w *Witnesses) Seek(ctx context.Context, findings []audit.Finding) map[string]audit.Witness {
	all := map[string]audit.Witness{}
	sought := w.seek(ctx, findings)
	for _, finding := range findings {
		if f := sought[finding.ID]; f != nil {
			one := audit.Witness{Status: f.Status, Request: f.Request, Before: f.Before, Reason: sentence(f.Reason)}
			if one.Confirms() && f.sink.intent && finding.Confidence == audit.LowConfidence {
				one.Reason = "It cannot tell whether that is meant."
			}
			all[finding.ID] = one
		}
	}
	return all
}

// Offer takes a test that was written elsewhere, such as by a model, as the witness of a finding that has none.
// It is held to the same two halves: tests named test_ordinary_* must pass before and after a fix, and the
// others must fail before it and pass after. It confirms nothing.
func (w *Witnesses) Offer(ctx context.Context, f audit.Finding, file, text string) {
	if known := w.seek(ctx, []audit.Finding{f})[f.ID]; known != nil && known.site != nil && known.Status != audit.Shown {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.found[f.ID] = &found{result{File: file, Texts: []string{text}}, known.site, known.target, known.sink}
	}
}

func (w *Witnesses) seek(ctx context.Context, findings []audit.Finding) map[string]*found {
	w.mu.Lock()
	defer w.mu.Unlock()
	findings = slices.DeleteFunc(slices.Clone(findings), func(f audit.Finding) bool { return !Applies(f) || w.Budget <= 0 })
	fresh := slices.DeleteFunc(slices.Clone(findings), func(f audit.Finding) bool { return w.found[f.ID] != nil })
	groups := w.bySite(ctx, fresh)
	for _, group := range groups {
		w.search(ctx, group)
	}
	for _, group := range groups {
		w.search(ctx, w.withTests(ctx, group))
	}
	all := map[string]*found{}
	for _, f := range findings {
		if all[f.ID] = w.found[f.ID]; ctx.Err() != nil && !all[f.ID].confirms() {
			delete(w.found, f.ID)
		}
	}
	return all
}

func (r result) confirms() bool { return r.Status == audit.Shown && r.Reason == "" }

// bySite groups findings by the application that they lie in, keeping their order.
func (w *Witnesses) bySite(ctx context.Context, findings []audit.Finding) (groups [][]*found) {
	sites := newSites(w)
	for _, f := range findings {
		one := &found{target: w.targetOf(f), sink: sinkOf(f), result: result{Status: audit.Unreached, Reason: "the time for witnesses was used up"}}
		w.found[f.ID] = one
		var err error
		if one.site, err = sites.of(ctx, one.target); err != nil {
			one.Reason = "its environment could not be made: " + w.Mask(err.Error())
		} else if i := slices.IndexFunc(groups, func(group []*found) bool { return group[0].site == one.site }); i >= 0 {
			groups[i] = append(groups[i], one)
		} else {
			groups = append(groups, []*found{one})
		}
	}
	return groups
}

// withTests chooses the findings that are still open and whose sink a test of the repository's executes.
func (w *Witnesses) withTests(ctx context.Context, group []*found) (open []*found) {
	for _, f := range group {
		if f.confirms() || f.Status == audit.Harmless || len(f.site.tests) == 0 || w.spent >= w.Budget {
			continue
		}
		for _, test := range w.Environments.Executing(ctx, f.target.File, f.target.Line) {
			if !strings.Contains(test.Name, "[") && len(f.target.Tests) < maxReplayed {
				f.target.Tests = append(f.target.Tests, test.Name)
			}
		}
		if len(f.target.Tests) > 0 {
			open = append(open, f)
		}
	}
	return open
}

func (w *Witnesses) search(ctx context.Context, group []*found) {
	if len(group) == 0 || w.spent >= w.Budget {
		return
	}
	o := group[0].site.order()
	for _, f := range group {
		o.Targets = append(o.Targets, f.target)
	}
	run := w.run(ctx, group[0].site, w.Project.Snapshot, o, w.Budget-w.spent)
	w.spent += run.Took
	for _, f := range group {
		r, ok := run.Results[f.target.ID]
		switch first := f.target.Tests == nil; {
		case ok && (first || r.confirms() || r.Status == audit.Shown && f.Status != audit.Shown):
			f.result = r
		case !ok && first && run.Problem != "":
			f.Reason = run.Problem
		}
	}
}

func sentence(text string) string {
	if text == "" {
		return ""
	}
	first, _, _ := strings.Cut(text, " ")
	if !strings.ContainsAny(first, "(_") { // a function keeps its spelling
		text = strings.ToUpper(text[:1]) + text[1:]
	}
	return strings.TrimSuffix(text, ".") + "."
}
