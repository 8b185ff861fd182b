package validate

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"sentinel/audit"
	"sentinel/internal/memo"
)

// checkAllTests tests each change as soon as some test is known to execute it. For those that
// are left it runs more of the baseline, nearest tests first, until there is no more.
func (v *Validator) checkAllTests(ctx context.Context, trials []*trial) {
	waiting := slices.DeleteFunc(slices.Clone(trials), v.testedBefore)
	for len(waiting) > 0 && ctx.Err() == nil {
		each(waiting, func(t *trial) { v.planTests(ctx, t) })
		v.runPacks(ctx, slices.DeleteFunc(slices.Clone(waiting), func(t *trial) bool { return len(t.awaited) > 0 }))
		waiting = slices.DeleteFunc(waiting, func(t *trial) bool { return len(t.awaited) == 0 })
		places := map[string][]place{}
		for _, t := range waiting {
			for root, own := range t.awaited {
				places[root] = append(places[root], own...)
			}
		}
		for _, root := range slices.Sorted(maps.Keys(places)) {
			v.extend(ctx, v.suites()[root], places[root])
		}
	}
	for _, t := range trials {
		if !slices.ContainsFunc(t.Proofs, func(p audit.Proof) bool { return p.Name == proofTests }) {
			t.record(proofTests, unproven("the audit was stopped before the tests had run with this change"))
		}
	}
}

// proof is what is kept of a change that was tried on a part of its suite.
type proof struct {
	Result         audit.Result
	Detail, Extent string
	TestsOnChange  int
	Unsettled      bool
}

func (v *Validator) proofEntry(t *trial) memo.Entry {
	return memo.In(v.Project.CacheDir, "test-runs", "proof", memo.Build(), fmt.Sprint(v.Settings, v.Project.Config), v.Project.Snapshot.Digest(), t.patched.Snapshot.Digest())
}

// testedBefore spares a repeat audit, which knows more of the suite, from choosing other tests for the same change.
func (v *Validator) testedBefore(t *trial) bool {
	var p proof
	if entry := v.proofEntry(t); !entry.Load(&p, memo.Forever) || p.Unsettled && !isRecent(entry, &p) {
		return false
	}
	t.TestsOnChange += p.TestsOnChange
	t.recordPart(verdict{p.Result, p.Detail}, p.Extent)
	return true
}

// recordPart sets the proof of the tests and, unless that failed, how few of them it rests on.
func (t *trial) recordPart(result verdict, extent string) {
	if t.record(proofTests, result); extent != "" && !result.failed() {
		t.extent(audit.Skipped, extent)
	}
}

// checkTests records the verdict of a change's planned runs, unless they are stopped.
func (v *Validator) checkTests(ctx context.Context, t *trial) {
	var verdicts []verdict
	before, extent := t.TestsOnChange, ""
	for _, plan := range t.plans {
		if t.change.Bump != nil {
			verdicts = append(verdicts, plan.testBump(ctx, t))
		} else {
			verdicts = append(verdicts, plan.testEdits(ctx, t))
		}
		if plan.base.long() {
			extent = fmt.Sprintf("%d of about %d tests have run with this change, and the rest have not", len(plan.only), plan.base.total())
		}
	}
	if ctx.Err() != nil {
		t.TestsOnChange = before
		return
	}
	result := worst(append(verdicts, t.untested...))
	if t.recordPart(result, extent); extent != "" {
		v.proofEntry(t).Save(proof{result.result, result.detail, extent, t.TestsOnChange - before, t.unsettled || len(t.untested) > 0})
	}
	if t.Result != audit.Passed {
		return
	}
	if _, told := v.announced.LoadOrStore(t.patched.Snapshot.Digest(), true); !told {
		audit.Emit(ctx, audit.Event{Kind: audit.Progress, Name: string(audit.Passed), Text: "proven: " + t.change.Title})
	}
}

// extent says how much of a long suite has run with the change. It leaves the result alone.
func (t *trial) extent(status audit.Status, detail string) {
	t.Proofs = append(slices.DeleteFunc(t.Proofs, func(p audit.Proof) bool { return p.Name == proofSuite }), audit.Proof{Name: proofSuite, Status: status, Detail: detail})
}
