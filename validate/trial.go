package validate

import (
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"sentinel/audit"
	"sentinel/internal/inert"
	"sentinel/internal/project"
	"sentinel/internal/repo"
)

// The names of the proofs.
const (
	proofScope    = "scope"
	proofCompiles = "compiles"
	proofCleared  = "cleared"
	proofLint     = "lint"
	proofWitness  = "witness"
	proofTests    = "tests"
	proofSuite    = "suite" // only for a suite that is too long to run for each change
)

// trial is one change on its way through the checks.
type trial struct {
	audit.Validation
	change   audit.Change
	findings []audit.Finding         // those of the change's that were given
	patched  *project.Project        // set once the scope is checked
	reaches  func() map[string]reach // by file; set with patched
	// appeared describes findings of our detectors that the change brings, which count as lint.
	appeared []string
	behind   []string           // the places of other sinks of its findings' input, which show once those are mended
	plans    []testPlan         // one for each suite that can run
	untested []verdict          // why the others cannot
	awaited  map[string][]place // by root, the suites whose baseline must go further first
	// unsettled: a limit or a fault of ours decided one of its runs.
	unsettled bool
}

func newTrials(changes []audit.Change, findings []audit.Finding) []*trial {
	byID := map[string]audit.Finding{}
	for _, f := range findings {
		byID[f.ID] = f
	}
	trials := make([]*trial, len(changes))
	for i, change := range changes {
		trials[i] = &trial{Validation: audit.Validation{Result: audit.Passed, Proofs: []audit.Proof{}}, change: change}
		for _, id := range change.Findings {
			if f, ok := byID[id]; ok {
				trials[i].findings = append(trials[i].findings, f)
			}
		}
	}
	return trials
}

// verdict is one check's row of the table that leads to a PR, and what it saw.
type verdict struct {
	result audit.Result
	detail string // a clause in lower case
}

func passed(format string, args ...any) verdict {
	return verdict{audit.Passed, fmt.Sprintf(format, args...)}
}

func unproven(format string, args ...any) verdict {
	return verdict{audit.Unproven, fmt.Sprintf(format, args...)}
}

func regressed(format string, args ...any) verdict {
	return verdict{audit.Regressed, fmt.Sprintf(format, args...)}
}

func refused(format string, args ...any) verdict {
	return verdict{audit.Refused, fmt.Sprintf(format, args...)}
}

func (v verdict) failed() bool { return v.result == audit.Refused || v.result == audit.Regressed }

func worse(a, b audit.Result) bool {
	order := []audit.Result{audit.Refused, audit.Regressed, audit.Unproven, audit.Passed}
	return slices.Index(order, a) < slices.Index(order, b)
}

// worst picks the first of the worst verdicts, of which there is at least one.
func worst(verdicts []verdict) verdict {
	chosen := verdicts[0]
	for _, v := range verdicts {
		if worse(v.result, chosen.result) {
			chosen = v
		}
	}
	return chosen
}

// record sets a proof. The worst verdict decides the result, and the first such gives the reason.
func (t *trial) record(name string, v verdict) {
	status := audit.OK
	if v.failed() {
		status = audit.Failed
	} else if v.result == audit.Unproven {
		status = audit.Skipped
	}
	proof := audit.Proof{Name: name, Status: status, Detail: inert.Line(v.detail)}
	if i := slices.IndexFunc(t.Proofs, func(p audit.Proof) bool { return p.Name == name }); i >= 0 {
		t.Proofs[i] = proof
	} else {
		t.Proofs = append(t.Proofs, proof)
	}
	if worse(v.result, t.Result) {
		t.Result, t.Reason = v.result, strings.ToUpper(proof.Detail[:1])+strings.TrimSuffix(proof.Detail[1:], ".")+"."
	}
}

// files lists what the change edits.
func (t *trial) files() []string { return slices.Sorted(maps.Keys(audit.ByPath(t.change.Edits))) }

func (t *trial) pythonFiles() []string {
	return slices.DeleteFunc(t.files(), func(file string) bool { return !t.isPython(file) })
}

// isPython also knows a script by its first line.
func (t *trial) isPython(file string) bool {
	if t.patched == nil {
		return repo.IsPython(file)
	}
	stat, _ := t.patched.Snapshot.Stat(file)
	return stat.Python || repo.IsPython(file)
}

// focus adds the files in which its findings stand.
func (t *trial) focus() []string {
	files := t.files()
	for _, f := range t.findings {
		files = append(files, f.File)
	}
	slices.Sort(files)
	return slices.Compact(files)
}

// standing leaves out the trials that are refused already.
func standing(trials []*trial) []*trial {
	return slices.DeleteFunc(slices.Clone(trials), func(t *trial) bool { return t.Result == audit.Refused })
}

// round is some trials that share no file, so that a tool which looks at one
// file at a time can check them all in one run.
type round []*trial

func rounds(trials []*trial) []round { return roundsBy(trials, (*trial).focus) }

// roundsBy keeps apart the trials that share any of their parts.
func roundsBy(trials []*trial, parts func(*trial) []string) []round {
	var all []round
	next := map[string]int{} // the first round in which a part is free
	for _, t := range trials {
		free := 0
		for _, part := range parts(t) {
			free = max(free, next[part])
		}
		if free == len(all) {
			all = append(all, nil)
		}
		all[free] = append(all[free], t)
		for _, part := range parts(t) {
			next[part] = free + 1
		}
	}
	return all
}

func (r round) edits() (edits []audit.Edit) {
	for _, t := range r {
		edits = append(edits, t.change.Edits...)
	}
	return edits
}

func (r round) focus() (files []string) {
	for _, t := range r {
		files = append(files, t.focus()...)
	}
	slices.Sort(files)
	return slices.Compact(files)
}

// each does the work for every item, on all cores.
func each[T any](items []T, work func(T)) {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, item := range items {
		group.Go(func() error { work(item); return nil })
	}
	_ = group.Wait() // no work returns an error
}

// listed names the first few items.
func listed(items []string) string {
	const most = 5
	if len(items) > most {
		return fmt.Sprintf("%s; and %d more", strings.Join(items[:most], "; "), len(items)-most)
	}
	return strings.Join(items, "; ")
}

func counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
