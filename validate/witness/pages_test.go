package witness_test

import (
	"testing"

	"sentinel/audit"
	"sentinel/fixer/codemod"
)

func TestAScriptsValuesAreComparedByMeaning(t *testing.T) {
	t.Parallel()
	a := load(t, "pages", audit.LowConfidence)
	var changes []audit.Change
	for _, r := range codemod.FixAll(t.Context(), a.Project, a.findings) {
		changes = append(changes, audit.Change{Title: r.Patch.Title, Findings: []string{r.Findings[0].ID}, Author: audit.ByCodemod, Edits: r.Patch.Edits})
	}
	if len(changes) != 3 {
		t.Fatalf("%d changes", len(changes))
	}
	wrong := changes[0]
	wrong.Edits = []audit.Edit{wrong.Edits[0]}
	wrong.Edits[0].Text = []byte(`""`)
	for i, c := range a.try(append(changes, wrong)...) {
		if want := map[bool]audit.Result{true: audit.Passed, false: audit.Refused}[i < len(changes)]; c.Validation.Result != want {
			t.Errorf("%s: want it %s, got %+v", c.Title, want, c.Validation)
		}
	}
}
