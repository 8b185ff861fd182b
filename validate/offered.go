package validate

import (
	"context"
	"slices"

	"sentinel/audit"
)

// checkOffered takes the test that a model wrote with its patch as the witness of a change that has none.
// It runs only in the sandbox, and is never added to the change: a PR's branch runs in the repository's CI,
// where the repository's own code could take it to a process, the network or the environment.
func (v *Validator) checkOffered(ctx context.Context, trials []*trial) {
	trials = slices.DeleteFunc(slices.Clone(trials), func(t *trial) bool { return t.change.OfferedTest == "" || len(t.Witnessed) > 0 })
	each(trials, func(t *trial) {
		text := t.change.OfferedTest
		if why := v.TestObjection(ctx, text); why != "" {
			t.TestFault = "The test was not run, since it " + why + "."
			return
		}
		switch w := v.witnesses.Try(ctx, t.findings[0], text, t.patched.Snapshot); w.Result {
		case audit.Passed:
			t.record(proofWitness, passed("%s", w.Detail))
			t.WrittenTest = text
		case audit.Refused:
			t.record(proofWitness, refused("an ordinary use no longer works: %s", w.Detail))
		default:
			t.TestFault = w.Detail
		}
	})
}

// TestSetting says how a test that is offered for a finding would be run. It is empty if none can be.
func (v *Validator) TestSetting(ctx context.Context, f audit.Finding) string {
	return v.witnesses.Setting(ctx, f)
}

// TestObjection says why an offered test would not be run, as in "imports subprocess". It is empty if it would be.
func (v *Validator) TestObjection(ctx context.Context, text string) string {
	if why := v.unsafeTest(ctx, "test_it.py", text); why != "" || v.Mask(text) == text {
		return why
	}
	return "holds a secret"
}
