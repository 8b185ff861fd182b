package main

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"sentinel/audit"
)

func TestDifferences(t *testing.T) {
	kept := audit.Finding{ID: "1", File: "a.py", Line: 1, Rule: "kept"}
	patch := func(line string) []audit.Change {
		return []audit.Change{{ID: "1", Title: "Mend", Diff: "--- a/a.py\n@@ -1 +1 @@\n context\n" + line + "\n", Validation: audit.Validation{Result: audit.Passed}}}
	}
	old := audit.Report{Findings: []audit.Finding{kept}, Changes: patch("+one"), Checks: []audit.Check{{Name: "flow", Status: audit.Partial, Reason: "b.py"}}}
	now := audit.Report{Findings: []audit.Finding{kept, {ID: "2", File: "b.py", Line: 3, Rule: "new", Severity: audit.Low, Evidence: "x"}}, Changes: patch("+two")}
	want := []string{"- check flow is partial: b.py", "+ finding b.py:3 new (low): x", `- patch "Mend" (passed)`, "- | +one", `+ patch "Mend" (passed)`, "+ | +two"}
	if diff := cmp.Diff(want, differences(describe(old), describe(now))); diff != "" {
		t.Error(diff)
	}
}

func TestFates(t *testing.T) {
	at := func(id string, line int) audit.Finding {
		return audit.Finding{ID: id, File: "a.py", Line: line, Rule: "r", Confidence: audit.LowConfidence, Outcome: "Why."}
	}
	old := audit.Report{Findings: []audit.Finding{at("1", 1), at("2", 2), at("3", 3)}, Changes: []audit.Change{{Findings: []string{"1"}}}}
	all := fates{}
	lines := all.add(old, audit.Report{Findings: []audit.Finding{at("1", 1), at("4", 2)}})
	want := fates{
		"old finding keeps its ID": 1, "old finding has lost its fix": 1, "old finding has another ID": 1, "old finding is gone": 1,
		"new finding of low confidence": 1,
	}
	if diff := cmp.Diff(want, all) + cmp.Diff([]string{"! no fix for a.py:1 r: Why.", "! another ID for a.py:2 r"}, lines); diff != "" {
		t.Error(diff)
	}
}
