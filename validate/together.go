package validate

import (
	"context"
	"maps"
	"slices"
	"sort"

	"sentinel/audit"
)

// Together returns the changes after checking all the validated ones at once,
// against the whole of each suite. Where they fail it bisects, and marks each
// change that cannot join those before it. One not yet tried is first tried alone.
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
		if changes[i].Validation = t.Validation; ctx.Err() != nil {
			changes[i].Validation = interrupted()
		}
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
	for good := 0; good < len(candidates) && ctx.Err() == nil; {
		whole := v.jointly(ctx, candidates)
		if whole.Holds() {
			return
		}
		good += sort.Search(len(candidates)-good-1, func(i int) bool {
			part := v.jointly(ctx, candidates[:good+i+1])
			if !part.Holds() {
				whole = part
			}
			return !part.Holds()
		})
		prefix := "with the whole suite, "
		if good > 0 && v.jointly(ctx, candidates[good:good+1]).Holds() {
			prefix = "together with the changes before it, "
		}
		for _, proof := range whole.Proofs {
			if proof.Status == audit.Failed {
				candidates[good].record(proof.Name, verdict{whole.Result, prefix + proof.Detail})
			}
		}
		candidates = slices.Delete(candidates, good, good+1)
	}
}

// jointly checks some changes as one.
func (v *Validator) jointly(ctx context.Context, r round) *trial {
	t := newTrials([]audit.Change{{Edits: r.edits()}}, nil)[0]
	var err error
	if t.patched, err = v.Project.With(ctx, t.change.Edits); err != nil {
		t.record(proofScope, refused("the change does not apply: %v", err))
		return t
	}
	if len(rounds(r)) > 1 { // some share a file, whose joint text no check has seen
		v.checkCompiles(ctx, []*trial{t})
		v.checkLint(ctx, standing([]*trial{t}))
	}
	for _, root := range slices.Sorted(maps.Keys(v.bySuite(t.files()))) {
		if s, ok := v.suites()[root]; ok && t.Holds() {
			t.record(proofTests, v.wholeSuite(ctx, t, v.baseline(ctx, s)))
		}
	}
	return t
}

func (v *Validator) wholeSuite(ctx context.Context, t *trial, b *baseline) verdict {
	if b.cannot != "" {
		return unproven("the tests could not run: %s", b.cannot)
	}
	c := v.comparisonOf(t, b)
	if slices.ContainsFunc(t.files(), func(file string) bool { return v.manifests().File(file) != nil }) {
		c, _ = c.reinstalled(ctx) // if the new versions do not install, the other changes can still be judged
	}
	result, _ := c.outcome(ctx).verdict()
	return result
}
