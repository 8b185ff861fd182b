package validate

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"sentinel/audit"
	"sentinel/internal/project"
	"sentinel/validate/witness"
)

// Witness returns the findings, each to which one applies with its witness. One that is shown through the application's
// own entry point is confirmed. One whose marker arrives harmless is lowered, unless this is a review, in which the
// code that would say so is the author's. The first findings are searched first.
func (v *Validator) Witness(ctx context.Context, findings []audit.Finding, review bool) []audit.Finding {
	findings = slices.Clone(findings)
	witnesses := v.witnesses.Seek(ctx, findings)
	for i := range findings {
		f := &findings[i]
		w, ok := witnesses[f.ID]
		if !ok {
			continue
		}
		if f.Witness = &w; w.Confirms() {
			f.Confidence, f.Doubt = audit.Confirmed, ""
		} else if w.Status == audit.Harmless && !review {
			f.Lower("A witness sent markers to it, and they arrived harmless.")
		}
	}
	return findings
}

// checkWitnesses has each change judged by its findings' witnesses. Changes on paths that share no function are run together.
func (v *Validator) checkWitnesses(ctx context.Context, trials []*trial) {
	trials = slices.DeleteFunc(slices.Clone(trials), func(t *trial) bool { return !slices.ContainsFunc(t.findings, witness.Applies) })
	if len(trials) == 0 {
		return // and does not wait for a search that is under way
	}
	var all []audit.Finding
	for _, t := range trials {
		all = append(all, t.findings...)
	}
	shown := v.witnesses.Known(ctx, all)
	trials = slices.DeleteFunc(trials, func(t *trial) bool {
		return !slices.ContainsFunc(t.findings, func(f audit.Finding) bool { return shown[f.ID] })
	})
	each(roundsBy(trials, v.functionsOf), func(r round) {
		verdicts := v.judge(ctx, r)
		for _, t := range r {
			own := verdicts
			if slices.ContainsFunc(t.findings, func(f audit.Finding) bool { return shown[f.ID] && v.swayed(own[f.ID], t, r) }) {
				own = v.judge(ctx, round{t})
			}
			if recordWitnesses(t, own); t.Result == audit.Passed && len(t.Witnessed) == len(t.findings) {
				audit.Emit(ctx, audit.Event{Kind: audit.Progress, Name: string(audit.Passed), Text: "proven by its witness: " + t.change.Title})
			}
		}
	})
	v.finishTests(ctx, trials)
}

// swayed reports whether another change of the round may have caused a verdict.
func (v *Validator) swayed(w witness.Verdict, t *trial, r round) bool {
	atTop := func(e audit.Edit) bool {
		m := v.Project.Index.Module(e.Path)
		return m == nil || symbolName(m, e.Start) == ""
	}
	return slices.ContainsFunc(r, func(other *trial) bool {
		return other != t && !w.Escapes && (executesChange(other, w) || w.Result != audit.Passed && slices.ContainsFunc(other.change.Edits, atTop))
	})
}

// functionsOf names the functions that a change edits or that its findings' paths go through.
func (v *Validator) functionsOf(t *trial) []string {
	names := functionsIn(v.Project, t.change.Edits)
	for _, f := range t.findings {
		names = append(names, functionsAlong(v.Project, f)...)
	}
	return names
}

// functionAt names the function at a place, if there is one. A file that is not Python counts as one.
func functionAt(p *project.Project, file string, offset int) []string {
	if m := p.Index.Module(file); m == nil || m.Err() != nil {
		return []string{file}
	} else if name := symbolName(m, offset); name != "" {
		return []string{file + ":" + name}
	}
	return nil
}

// functionsIn names the functions that hold some edits.
func functionsIn(p *project.Project, edits []audit.Edit) (names []string) {
	for _, e := range edits {
		names = append(names, functionAt(p, e.Path, e.Start)...)
	}
	return names
}

// functionsAlong names the functions that a finding's path goes through.
func functionsAlong(p *project.Project, f audit.Finding) (names []string) {
	for _, hop := range append([]audit.Hop{{File: f.File, Line: f.Line}}, f.Path...) {
		if m := p.Index.Module(hop.File); m != nil && m.Err() == nil {
			names = append(names, functionAt(p, hop.File, max(0, m.Tree().LineSpan(hop.Line).End-2))...)
		}
	}
	return names
}

func (v *Validator) judge(ctx context.Context, r round) map[string]witness.Verdict {
	var findings []audit.Finding
	for _, t := range r {
		findings = append(findings, t.findings...)
	}
	patched, err := v.Project.Snapshot.With(r.edits())
	if err != nil {
		return nil
	}
	return v.witnesses.Judge(ctx, findings, patched)
}

// recordWitnesses adds the proof. A witness that cannot tell leaves the result to the tests.
func recordWitnesses(t *trial, verdicts map[string]witness.Verdict) {
	var all []verdict
	for _, f := range t.findings {
		w, ok := verdicts[f.ID]
		switch {
		case !ok:
			all = append(all, unproven("the finding at line %d has no witness", f.Line))
		case w.Escapes && w.Partial && !executesChange(t, w):
			all = append(all, unproven("the witness starts after the changed lines"))
		default:
			all = append(all, verdict{w.Result, w.Detail})
			if w.Result == audit.Passed {
				t.Witnessed = append(t.Witnessed, audit.Witnessed{Finding: f.ID, After: w.After, Test: w.File, Text: w.Text, Unkept: w.Unkept})
			}
		}
	}
	result, reason := t.Result, t.Reason
	if t.record(proofWitness, worst(all)); t.Result == audit.Unproven {
		t.Result, t.Reason = result, reason
	}
}

func executesChange(t *trial, w witness.Verdict) bool {
	return w.Executed(func(file string, line int) bool { return t.reaches()[file].lines[line] })
}

// creditWitness lets a witness stand for the tests that do not execute the change, and for a detector where only a model saw the finding.
func (t *trial) creditWitness() {
	held := false
	for _, p := range t.Proofs {
		if held = held || p.Name == proofWitness && p.Status == audit.OK; p.Status != audit.OK && p.Name != proofCleared && p.Name != proofTests && p.Name != proofSuite {
			return
		}
	}
	if held && t.Result == audit.Unproven {
		t.Result, t.Reason = audit.Passed, ""
	}
}

func noteOnProof(t *trial, format string, args ...any) {
	for i := range t.Proofs {
		if note := "; " + fmt.Sprintf(format, args...); t.Proofs[i].Name == proofWitness && !strings.Contains(t.Proofs[i].Detail, note) {
			t.Proofs[i].Detail += note
		}
	}
}
