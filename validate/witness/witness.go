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
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"sentinel/analysts/security/rule"
	"sentinel/audit"
	"sentinel/internal/project"
	"sentinel/internal/repo"
	"sentinel/validate/suite"
)

const (
	perSite     = 15 * time.Second // enough to load one and try a few findings
	maxReplayed = 8                // of the repository's tests, for one finding

	// A witness is sought once and replayed twice or more, and leaves a file to review. So an audit takes
	// one finding for each share of its budget, and no crowded file uses them all up.
	share     = 500 * time.Millisecond
	maxInFile = 20 // of one rule
)

// Environments runs a repository's code.
type Environments interface {
	Ready(ctx context.Context, file string) (suite.Ready, error)
	Remedied(ctx context.Context, ready suite.Ready, complaints []string) (suite.Ready, bool)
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
	apps  func() []string
	names func() map[string]int // how often each name of a test is taken

	mu       sync.Mutex // held for a whole search
	found    map[string]*found
	named    map[string]string // each finding's test, by ID
	spent    time.Duration
	reserved time.Duration  // for the sites that wait
	taken    map[ruleIn]int // the findings that were admitted to the search
	total    int            // their sum
}

type ruleIn struct{ rule, file string }

// found is the end of one finding's search.
type found struct {
	result
	site   *site
	target target
	watch  rule.Watch
	low    bool // the finding's confidence
}

// New starts nothing.
func New(o Options) *Witnesses {
	return &Witnesses{
		Options: o, found: map[string]*found{}, named: map[string]string{}, taken: map[ruleIn]int{},
		apps:  sync.OnceValue(func() []string { return appFiles(o.Project) }),
		names: sync.OnceValue(func() map[string]int { return testNames(o.Project.Snapshot) }),
	}
}

// Seek searches for the witnesses of the findings to which one applies, in the order given, and returns them by finding ID.
func (w *Witnesses) Seek(ctx context.Context, findings []audit.Finding) map[string]audit.Witness {
	all := map[string]audit.Witness{}
	sought := w.seek(ctx, findings)
	for _, finding := range findings {
		if f := sought[finding.ID]; f != nil {
			one := audit.Witness{Status: f.Status, Request: f.Request, Before: f.Before, Reason: sentence(f.Reason)}
			if one.Confirms() && (mayBeMeant(f.watch) || finding.Facts.Aside) && f.low {
				one.Reason = "It cannot tell whether that is meant."
			}
			all[finding.ID] = one
		}
	}
	return all
}

func (w *Witnesses) seek(ctx context.Context, findings []audit.Finding) map[string]*found {
	w.mu.Lock()
	defer w.mu.Unlock()
	findings = slices.DeleteFunc(slices.Clone(findings), func(f audit.Finding) bool { return !Applies(f) || w.Budget <= 0 })
	fresh := slices.DeleteFunc(slices.Clone(findings), func(f audit.Finding) bool { return w.found[f.ID] != nil })
	groups := w.bySite(ctx, fresh)
	for i, group := range groups {
		w.reserve(len(groups) - 1 - i)
		w.search(ctx, group)
	}
	for _, group := range groups {
		if open := w.withTests(ctx, group); len(open) > 0 {
			w.try(ctx, open[0].site, open, func(*order) {})
		}
	}
	all := map[string]*found{}
	for _, f := range findings {
		if all[f.ID] = w.found[f.ID]; ctx.Err() != nil && !all[f.ID].confirms() {
			delete(w.found, f.ID)
		}
	}
	return all
}

// reserve keeps time for some more sites, which one whose findings are searched in vain would else use up.
func (w *Witnesses) reserve(sites int) {
	w.reserved = max(0, min(time.Duration(sites)*perSite, (w.Budget-w.spent)/2))
}

// left is the time that the present site may still take.
func (w *Witnesses) left() time.Duration { return w.Budget - w.spent - w.reserved }

func (f *found) replaysTests() bool { return f.target.Tests != nil }

func (r result) confirms() bool { return r.Status == audit.Shown && r.Reason == "" }

// unsettled is a result from code that ran without its dependencies, and may have done otherwise with them.
func (r result) unsettled() result {
	if r.confirms() || r.Status == audit.Harmless {
		r.Reason = "the dependencies could not be installed"
	}
	if r.Status == audit.Harmless {
		r.Status, r.Request, r.Before = audit.Unreached, "", ""
	}
	return r
}

// admit counts a finding among those whose witness is sought, or says why it is not one.
func (w *Witnesses) admit(f audit.Finding) (refusal string) {
	switch key := (ruleIn{f.Rule, f.File}); {
	case watchOf(f) == rule.WatchHTML && !repo.IsPython(f.File) && len(f.Facts.Sources) == 0:
		return "no view is known to render this template"
	case watchOf(f) != rule.WatchHTML && !repo.IsPython(f.File):
		return "a test cannot import a notebook, or a script whose name does not end in .py"
	case f.Symbol == "" && repo.IsPython(f.File):
		return "it does not lie in a function"
	case !w.fixable(f) && !w.maySettle(f):
		return "none was sought, since it could not settle the doubt"
	case w.taken[key] >= maxInFile:
		return fmt.Sprintf("none was sought, since an audit takes only the first %d findings of a rule in one file", maxInFile)
	case time.Duration(w.total)*share >= w.Budget:
		return fmt.Sprintf("none was sought, since this audit takes only its %d surest and worst findings; a longer SENTINEL_WITNESS_TIME takes more", w.total)
	default:
		w.taken[key]++
		w.total++
		return ""
	}
}

// maySettle reports whether a witness could confirm a finding of low confidence. A request can, where the doubt is whether the
// value gets through; no marker is a link's scheme. So can a library's public function, of a document or of a value in quotes.
func (w *Witnesses) maySettle(f audit.Finding) bool {
	if sourceOf(f) == "public" {
		return !f.Facts.Aside && mayShowData(watchOf(f)) && !w.isServed(f.File)
	}
	return !f.Facts.Aside && f.Subject != "template-link" && slices.Contains([]string{"", "request", "tool-argument"}, sourceOf(f))
}

// bySite groups findings by the application that they lie in, keeping their order.
func (w *Witnesses) bySite(ctx context.Context, findings []audit.Finding) (groups [][]*found) {
	if len(findings) == 0 {
		return nil
	}
	sites := newSites(w)
	for _, f := range findings {
		one := &found{watch: watchOf(f), low: f.Confidence == audit.LowConfidence, result: result{Status: audit.Unreached, Reason: w.admit(f)}}
		if w.found[f.ID] = one; one.Reason != "" {
			continue
		}
		one.target, one.Reason = w.targetOf(f), "the time for witnesses was used up"
		var err error
		if ctx.Err() != nil {
			continue
		} else if one.site, err = sites.of(ctx, one.target); err != nil {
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
// Learning that runs tests, which a finding of low confidence is not worth.
func (w *Witnesses) withTests(ctx context.Context, group []*found) (open []*found) {
	for _, f := range group {
		if f.confirms() || f.low || f.target.Source != "request" || f.Status == audit.Harmless || len(f.site.tests) == 0 || f.site.stalls || w.left() <= 0 || ctx.Err() != nil {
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
