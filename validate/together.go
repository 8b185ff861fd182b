package validate

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sort"

	"sentinel/audit"
	"sentinel/validate/suite"
)

// Together returns the changes after checking all the validated ones at once,
// against the whole of each suite. Where they fail it bisects, and marks each
// change that cannot join those before it. One not yet tried is first tried alone.
// When ctx ends, each keeps what was shown of it by then.
func (v *Validator) Together(ctx context.Context, changes []audit.Change, findings []audit.Finding) []audit.Change {
	changes = v.tryUntried(ctx, changes, findings)
	trials := newTrials(changes, findings)
	var candidates round
	for i, t := range trials {
		t.Validation = changes[i].Validation
		t.Proofs = slices.Clone(t.Proofs)
		if !t.Holds() {
			continue
		}
		if audit.Overlap(append(candidates.edits(), t.change.Edits...)) {
			t.record(proofScope, refused("the change overlaps another, and waits until that one is merged"))
		} else {
			candidates = append(candidates, t)
		}
	}
	v.bisect(ctx, candidates)
	for i, t := range trials {
		changes[i].Validation = t.Validation
	}
	return changes
}

func (v *Validator) tryUntried(ctx context.Context, changes []audit.Change, findings []audit.Finding) []audit.Change {
	changes = slices.Clone(changes)
	untried := slices.DeleteFunc(slices.Clone(changes), func(c audit.Change) bool { return c.Validation.Result != "" })
	results := v.TryAll(ctx, untried, findings)
	for i := range changes {
		if changes[i].Validation.Result == "" {
			changes[i].Validation, results = results[0], results[1:]
		}
	}
	return changes
}

// bisect finds the shortest run of candidates that fails, blames its last, and goes on without that one.
func (v *Validator) bisect(ctx context.Context, candidates round) {
	for len(candidates) > 0 {
		whole := v.jointly(ctx, candidates, nil)
		if ctx.Err() != nil {
			return
		} else if whole.Holds() {
			v.noteExtents(candidates, whole)
			return
		}
		failed := whole.guilty
		good := sort.Search(len(candidates)-1, func(i int) bool {
			part := v.jointly(ctx, candidates[:i+1], failed)
			if !part.Holds() {
				whole = part
			}
			return !part.Holds()
		})
		prefix := "with the whole suite, "
		if good > 0 && v.jointly(ctx, candidates[good:good+1], failed).Holds() {
			prefix = "together with the changes before it, "
		}
		if ctx.Err() != nil {
			for _, t := range candidates {
				t.record(proofSuite, unproven("the changes fail together, and the audit was stopped before it found which is the cause"))
			}
			return
		}
		candidates[good].Proofs = slices.DeleteFunc(candidates[good].Proofs, func(p audit.Proof) bool { return p.Name == proofSuite })
		for _, proof := range whole.Proofs {
			if proof.Status == audit.Failed {
				candidates[good].record(proof.Name, verdict{whole.Result, prefix + proof.Detail})
			}
		}
		candidates = slices.Delete(candidates, good, good+1)
	}
}

// joint is some changes as one.
type joint struct {
	*trial
	guilty  map[string][]suite.Test // by root, the tests of a long suite that they break
	extents map[string]audit.Proof  // by root, how much of the suite ran
}

// jointly checks some changes as one. Of a suite that has tests in failed, it runs only their files.
func (v *Validator) jointly(ctx context.Context, r round, failed map[string][]suite.Test) joint {
	j := joint{newTrials([]audit.Change{{Edits: r.edits()}}, nil)[0], map[string][]suite.Test{}, map[string]audit.Proof{}}
	var err error
	if j.patched, err = v.Project.With(ctx, j.change.Edits); err != nil {
		j.record(proofScope, refused("the change does not apply: %v", err))
		return j
	}
	if len(rounds(r)) > 1 { // some share a file, whose joint text no check has seen
		v.checkCompiles(ctx, []*trial{j.trial})
		v.checkLint(ctx, standing([]*trial{j.trial}))
	}
	for _, root := range slices.Sorted(maps.Keys(v.bySuite(j.files()))) {
		if s, ok := v.suites()[root]; ok && j.Holds() && (len(failed) == 0 || failed[root] != nil) {
			j.record(proofTests, v.wholeSuite(ctx, j, v.extend(ctx, s, nil), failed[root]))
		}
	}
	return j
}

func (v *Validator) wholeSuite(ctx context.Context, j joint, b *baseline, failed []suite.Test) verdict {
	if b.cannot != "" {
		return couldNotRun(b.cannot)
	}
	c := v.comparisonOf(j.trial, b)
	if c.purpose = "the tests with all the changes"; b.long() {
		c.only = slices.DeleteFunc(b.Passing(), func(test suite.Test) bool {
			return failed != nil && !slices.ContainsFunc(failed, func(other suite.Test) bool { return other.File == test.File })
		})
	}
	if slices.ContainsFunc(j.files(), func(file string) bool { return v.manifests().File(file) != nil }) {
		c, _ = c.reinstalled(ctx) // if the new versions do not install, the other changes can still be judged
	}
	o := c.outcome(ctx)
	if b.long() && len(o.Guilty) > 0 {
		j.guilty[b.Root] = o.Guilty
	}
	result, bad := o.verdict()
	switch left := b.unreached + len(o.Unreached); {
	case bad:
	case left > 0:
		j.extents[b.Root] = audit.Proof{Status: audit.Skipped, Detail: fmt.Sprintf("the suite did not fit its limits: %d of about %d tests ran, and with all the changes %s",
			b.total()-left, b.total(), counted(o.Passed, "test")+" passed")}
	default:
		j.extents[b.Root] = audit.Proof{Status: audit.OK, Detail: "the whole suite ran with all the changes, and " + counted(o.Passed, "test") + " passed"}
	}
	return result
}

// noteExtents tells the changes that were tried on a part of their suite how much of it has now run.
func (v *Validator) noteExtents(candidates round, whole joint) {
	for _, t := range candidates {
		partly := slices.ContainsFunc(t.Proofs, func(p audit.Proof) bool { return p.Name == proofSuite })
		for _, root := range slices.Sorted(maps.Keys(v.bySuite(t.files()))) {
			if extent, ok := whole.extents[root]; ok && (partly || extent.Status != audit.OK) {
				if t.extent(extent.Status, extent.Detail); extent.Status != audit.OK {
					break
				}
			}
		}
	}
}
