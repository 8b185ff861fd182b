package report

import (
	"bytes"
	"errors"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif"
	"github.com/tidwall/gjson"

	"sentinel/audit"
	"sentinel/internal/repo"
)

var update = flag.Bool("update", false, "rewrite the golden files")

const hostile = "@ann <img src=x> \x1b[2J [a](https://a.test)"

func sample() (audit.Report, *repo.Snapshot) {
	s := repo.FromFiles(map[string]string{"my db.py": "def find(db, name):\n    return db.execute(f\"SELECT {name}\")\n"})
	edits := []audit.Edit{s.Edit("my db.py", audit.Span{Start: 42, End: 58}, `"SELECT ?", (name,)`)}
	diff, _ := s.Patch(edits)
	change := audit.Change{
		ID: "0123456789ab", Findings: []string{"a"}, Title: "Bind the query's parameters", Edits: edits, Diff: diff,
		BeforeMerge: []string{"Check the callers."},
		Validation: audit.Validation{Result: audit.Passed, Proofs: []audit.Proof{
			{Name: "compiles", Status: audit.OK, Detail: "compiles on Python 3.12"}, {Name: "tests", Status: audit.OK, Detail: "2 tests executed the change"},
		}},
	}
	return audit.Report{
		Schema: 1, Target: "acme/shop", Branch: "main", Commit: "abcdef0123",
		Checks:  []audit.Check{{Name: "flow", Status: audit.OK}, audit.Checked("quality", map[string]string{"a|b.py": "syntax error"})},
		Changes: []audit.Change{change},
		Findings: []audit.Finding{{
			ID: "a", Analyst: audit.Security, Rule: "sql-injection", Title: "SQL injection", CWE: []int{89}, Severity: audit.High, Tier: audit.Risky,
			Confidence: audit.Confirmed, File: "my db.py", Line: 2, Symbol: "find", Evidence: `return db.execute(f"SELECT {name}")`, Explanation: "`name` reaches a query.",
			Frame: &audit.Frame{FirstLine: 1, Lines: []string{"def find(db, name):", `    return db.execute(f"SELECT {name}")`}},
			Path:  []audit.Hop{{File: "app.py", Line: 9, Code: "find(db, request.args['n'])", Note: "untrusted"}, {File: "my db.py", Line: 2, Code: "db.execute(…)", Note: "runs"}},
			Fix:   &audit.Fix{Change: change.ID, Result: audit.Passed, Validated: true}, Outcome: change.Validation.Outcome(),
		}, {
			ID: "b", Analyst: audit.Security, Rule: "xss", Title: "Cross-site scripting", CWE: []int{79}, Severity: audit.Medium, Tier: audit.Risky,
			Confidence: audit.HighConfidence, File: "\x1b]0;x\a.py", Line: 1, Evidence: "```\n" + hostile, Explanation: hostile, Dispute: hostile, Advice: "Escape it.",
		}, {
			ID: "c", Analyst: audit.Tests, Rule: "untested-function", Title: "Untested function", Severity: audit.Info, Tier: audit.Mechanical,
			Confidence: audit.HighConfidence, File: "my db.py", Line: 1, Symbol: "find", Explanation: "No test reaches it.",
		}},
	}, s
}

func render(t *testing.T, format Format, r audit.Report, options Options) string {
	t.Helper()
	var out bytes.Buffer
	if err := Write(&out, format, r, options); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestFormats(t *testing.T) {
	r, _ := sample()
	for _, format := range []Format{Text, Markdown, SARIF} {
		got := render(t, format, r, Options{Version: "1.0", Took: 1500 * time.Millisecond})
		golden := filepath.Join("testdata", string(format)+".golden")
		if *update {
			if err := os.WriteFile(golden, []byte(got), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		want, err := os.ReadFile(golden)
		if diff := cmp.Diff(string(want), got); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", format, err, diff)
		}
		if strings.ContainsAny(got, "\x1b\a") {
			t.Errorf("%s passes control characters on", format)
		}
	}
}

func TestSARIFFollowsItsSchema(t *testing.T) {
	full, _ := sample()
	for _, r := range []audit.Report{full, {}} {
		if _, err := sarif.FromString(render(t, SARIF, r, Options{}), sarif.WithStrictValidation()); err != nil {
			t.Error(err)
		}
	}
}

func TestSARIFHasARuleForEachAdvisory(t *testing.T) {
	var r audit.Report
	for id, severity := range map[string]audit.Severity{"GHSA-a": audit.Critical, "GHSA-b": audit.Low} {
		r.Findings = append(r.Findings, audit.Finding{
			ID: id, Analyst: audit.Security, Rule: "vulnerable-dependency", Subject: "six " + id, Title: "six 1.0 has CVE-" + id, Severity: severity,
			File: "requirements.txt", Line: 1, Facts: audit.Facts{Advisory: &audit.Advisory{ID: id, Package: "six", Aliases: []string{"CVE-" + id}}},
		})
	}
	log := gjson.Parse(render(t, SARIF, r, Options{Rules: []audit.Rule{{ID: "vulnerable-dependency", Severity: audit.Medium}}}))
	for id, score := range map[string]string{"GHSA-a": "9.5", "GHSA-b": "3.0"} {
		name := `=="vulnerable-dependency/six/` + id + `")`
		rule, result := log.Get("runs.0.tool.driver.rules.#(id"+name), log.Get("runs.0.results.#(ruleId"+name)
		if rule.Get("properties.security-severity").Str != score || !strings.HasPrefix(result.Get("message.text").Str, "six 1.0 has CVE-"+id) {
			t.Errorf("%s: %s\n%s", id, rule, result)
		}
	}
}

func TestOneUnreadFileDoesNotVoidTheSARIF(t *testing.T) {
	r, _ := sample()
	log := gjson.Parse(render(t, SARIF, r, Options{}))
	if !log.Get("runs.0.invocations.0.executionSuccessful").Bool() || !log.Get(`runs.0.results.#(ruleId=="not-checked/quality")`).Exists() {
		t.Error(log)
	}
	if r.Checks[0].Status = audit.Failed; succeeded(r) {
		t.Error("a failed check would close its alerts")
	}
}

func TestAnIncompleteAuditIsNeverCalledClean(t *testing.T) {
	if got := headline(audit.Report{}); got != "Incomplete audit. No findings in what was checked." {
		t.Error(got)
	}
}

func TestTheHeadlineOfAChangeSpeaksOnlyOfWhatIsNew(t *testing.T) {
	r := audit.Report{Complete: true, Since: &audit.Comparison{}}
	if got := headline(r); got != "No new findings." {
		t.Error(got)
	}
	r.Findings = []audit.Finding{{Severity: audit.High}}
	if got := headline(r); got != "1 new finding: 1 high." {
		t.Error(got)
	}
}

func TestTheHeadlineCountsFixesThatAreNotProven(t *testing.T) {
	r := audit.Report{Complete: true}
	for _, result := range []audit.Result{audit.Passed, audit.Unproven, audit.Regressed, audit.Regressed} {
		r.Findings = append(r.Findings, audit.Finding{Severity: audit.Low})
		r.Changes = append(r.Changes, audit.Change{Findings: []string{"a"}, Validation: audit.Validation{Result: result}})
	}
	if got := headline(r); got != "4 findings: 4 low. 1 proven fix. 1 fix is unproven. 2 fixes fail checks." {
		t.Error(got)
	}
}

func TestLowFindingsAreACountUnlessAskedFor(t *testing.T) {
	r, _ := sample()
	r.Findings[1].Lower("Only an administrator reaches it.")
	for _, format := range []Format{Text, Markdown, SARIF, JSON} {
		for minimum, shown := range map[audit.Confidence]bool{audit.HighConfidence: format == JSON, audit.LowConfidence: true} {
			r.MinConfidence = minimum
			if got := render(t, format, r, Options{}); strings.Contains(got, "an administrator") != shown {
				t.Errorf("%s at %s:\n%s", format, minimum, got)
			}
		}
	}
	r.MinConfidence = audit.Confirmed
	if got := headline(r); !strings.Contains(got, "1 finding: 1 high; 1 confirmed") || !strings.Contains(got, "2 findings of lower confidence") {
		t.Error(got)
	}
}

func TestOnlyProvenChangesAreInAllPatch(t *testing.T) {
	r, s := sample()
	r.Changes = append(r.Changes, audit.Change{
		ID: "ba9876543210", Title: "Guess", Edits: []audit.Edit{audit.NewFile("guess.py", "guess\n")}, Validation: audit.Validation{Result: audit.Unproven},
	})
	dir := t.TempDir()
	write := func(changes []audit.Change) {
		patches, err := Patches(s, changes)
		if err = errors.Join(err, WritePatches(dir, patches)); err != nil {
			t.Fatal(err)
		}
	}
	write(r.Changes)
	for name, want := range map[string][2]bool{"all.patch": {true, false}, "unproven/all.patch": {true, true}, "unproven/guess-ba9876543210.patch": {false, true}} {
		content, err := os.ReadFile(filepath.Join(dir, name))
		if got := [2]bool{bytes.Contains(content, []byte("SELECT")), bytes.Contains(content, []byte("+guess"))}; err != nil || got != want {
			t.Errorf("%s: %v\n%s", name, err, content)
		}
	}
	write(r.Changes[:1])
	if _, err := os.Stat(filepath.Join(dir, UnprovenFolder)); err == nil {
		t.Error("an earlier audit's unproven patches stay")
	}
}

func TestABriefReportFoldsTheTail(t *testing.T) {
	r, _ := sample()
	for i := range 100 {
		r.Findings = append(r.Findings, audit.Finding{ID: strings.Repeat("x", i), Title: "Other", Severity: audit.Low, File: "a.py"})
	}
	if got := render(t, Text, r, Options{Brief: true}); !strings.Contains(got, "and 60 more") || !strings.Contains(got, "--all") {
		t.Error(got)
	}
}

func TestPatchesReplaceOnlyEarlierPatches(t *testing.T) {
	r, s := sample()
	r.Changes = append(r.Changes, audit.Change{ID: "refused", Validation: audit.Validation{Result: audit.Regressed}})
	dir := t.TempDir()
	for _, name := range []string{"old-ffffffffffff.patch", "mine.patch"} {
		if err := os.WriteFile(filepath.Join(dir, name), nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	patches, err := Patches(s, r.Changes)
	if err == nil {
		err = WritePatches(dir, patches)
	}
	got, _ := filepath.Glob(filepath.Join(dir, "*"))
	want := []string{dir + "/all.patch", dir + "/bind-the-query-s-parameters-0123456789ab.patch", dir + "/mine.patch"}
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
	if WritePatches(dir, []Patch{{AllPatch, "new"}, {Name: "no/such/folder.patch"}}) == nil {
		t.Error("a patch that cannot be written gives no error")
	}
	got, _ = filepath.Glob(filepath.Join(dir, "*"))
	if kept, _ := os.ReadFile(want[0]); !cmp.Equal(want, got) || string(kept) != patches[1].Content {
		t.Errorf("a failed write leaves %v", got)
	}
}

func TestEveryFindingHasAPathInJSON(t *testing.T) {
	r, _ := sample()
	var out bytes.Buffer
	if err := Write(&out, JSON, r, Options{}); err != nil {
		t.Fatal(err)
	}
	for _, finding := range gjson.Get(out.String(), "findings").Array() {
		if !finding.Get("path").IsArray() {
			t.Errorf("finding %s has the path %q", finding.Get("id"), finding.Get("path"))
		}
	}
}
