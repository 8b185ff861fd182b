package validate

import (
	"context"
	"slices"

	"sentinel/audit"
)

// checkOffered takes the test that a model wrote with its patch as the witness of a change that has none.
func (v *Validator) checkOffered(ctx context.Context, trials []*trial) {
	trials = slices.DeleteFunc(slices.Clone(trials), func(t *trial) bool { return t.change.OfferedTest == "" || len(t.Witnessed) > 0 })
	each(trials, func(t *trial) {
		text := t.change.OfferedTest
		if why := v.unsafeTest(ctx, "test_it.py", text); why != "" {
			t.TestFault = "The test was not run, since it " + why + "."
			return
		} else if v.Mask(text) != text {
			t.TestFault = "The test was not run, since it holds a secret."
			return
		}
		switch w := v.witnesses.Try(ctx, t.findings[0], text, t.patched.Snapshot); w.Result {
		case audit.Passed:
			t.record(proofWitness, passed("%s", w.Detail))
			t.Witnessed = []audit.Witnessed{{Finding: t.findings[0].ID, Test: w.File, Text: w.Text}}
		case audit.Refused:
			t.record(proofWitness, refused("an ordinary use no longer works: %s", w.Detail))
		default:
			t.TestFault = w.Detail
		}
	})
	v.finishTests(ctx, trials)
}
