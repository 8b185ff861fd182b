package report

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"sentinel/audit"
)

func vulnerable(name, id string, fixedIn ...string) audit.Finding {
	f := audit.Finding{
		ID: id, Analyst: audit.Security, Rule: "vulnerable-dependency", Title: name + " has " + id, Severity: audit.Medium, File: "poetry.lock", Line: 1,
		Advice: "No release is known to fix this.", Facts: audit.Facts{Advisory: &audit.Advisory{ID: "PYSEC-1", Aliases: []string{id}, Package: name, FixedIn: fixedIn}},
	}
	if len(fixedIn) > 0 {
		f.Advice = "Raise " + name + " to " + fixedIn[0] + " or later."
	}
	return f
}

func TestAPackagesAdviceCoversAllItsAdvisories(t *testing.T) {
	r := audit.Report{Findings: []audit.Finding{
		vulnerable("six", "CVE-1", "1.9"), vulnerable("six", "CVE-2", "1.10", "2.1"), vulnerable("six", "CVE-3"), vulnerable("six", "CVE-4", "1.2"),
	}}
	for _, format := range []Format{Text, Markdown} {
		got := render(t, format, r, Options{})
		for _, want := range []string{"Raise six to 1.10 or later. No release is known to fix CVE-3.", "CVE-2 (medium)", "CVE-4 (medium)"} {
			if !strings.Contains(got, want) {
				t.Errorf("%s lacks %q:\n%s", format, want, got)
			}
		}
	}
}

func TestAChangeThatPackagesShareIsShownOnce(t *testing.T) {
	r := audit.Report{
		Findings: []audit.Finding{vulnerable("six", "CVE-1", "2"), vulnerable("idna", "CVE-2", "2")},
		Changes:  []audit.Change{{ID: "both", Title: "Bump idna and six", Diff: "+the new pins\n", BeforeMerge: []string{"Read the notes."}}},
	}
	for i := range r.Findings {
		r.Findings[i].Fix = &audit.Fix{Change: "both"}
	}
	for _, format := range []Format{Text, Markdown} {
		got := render(t, format, r, Options{})
		for text, want := range map[string]int{"Bump idna and six": 2, "the new pins": 1, "Read the notes": 1, shownAbove: 1} {
			if strings.Count(got, text) != want {
				t.Errorf("%s should have %q %d times:\n%s", format, text, want, got)
			}
		}
	}
}

func TestABumpsDiffShowsVersionsAndCountsHashes(t *testing.T) {
	hash := strings.Repeat("0f", 32)
	const lock = "--- a/poetry.lock\n+++ b/poetry.lock\n@@ -1,4 +1,4 @@\n-version = \"1\"\n+version = \"2\"\n"
	const manifest = "--- a/requirements.txt\n+++ b/requirements.txt\n@@ -1,3 +1,3 @@\n-six==1 \\\n+six==2 \\\n"
	files, options := strings.Repeat("+  {file = \"six.whl\", hash = \"sha256:"+hash+"\"},\n", 3), strings.Repeat("-  --hash=sha256:"+hash+"\n", 2)
	c := audit.Change{Author: audit.ByBump, Diff: lock + files + manifest + options}
	if diff := cmp.Diff(manifest+"     … 2 lines of hashes\n"+lock+"     … 3 lines of hashes\n", readableDiff(c)); diff != "" {
		t.Error(diff)
	}
	if c.Author = audit.ByModel; readableDiff(c) != c.Diff {
		t.Error("lines of a model's patch are hidden")
	}
}

func TestASuggestionGivesItsReasonOnce(t *testing.T) {
	r, _ := sample()
	c := &r.Changes[0]
	c.Basis, c.Validation = audit.OnIntent, audit.Validation{
		Result: audit.Unproven, Reason: "nothing runs it", Proofs: []audit.Proof{{Name: "tests", Status: audit.Skipped, Detail: "nothing runs it"}},
	}
	r.Findings[0].Outcome = c.Outcome()
	if got := render(t, Text, r, Options{}); strings.Count(got, "nothing runs it") != 1 || !strings.Contains(got, "only a suggested diff") {
		t.Error(got)
	}
}
