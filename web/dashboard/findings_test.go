package dashboard

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"sentinel/audit"
	"sentinel/internal/store"
	"sentinel/web/webtest"
)

// record stores what an audit of the repository found, and what it judged of each finding.
func record(t *testing.T, s *webtest.Service, repository string, judged store.Standing, found ...audit.Finding) {
	t.Helper()
	s.Submit(repository)
	lease := must(s.Store.Claim(t.Context(), "worker", false, time.Minute))
	seen := store.Sighting{Branch: "main", Commit: "c0ffee", Findings: found, Final: true, Judgements: map[string]store.Judgement{},
		Gone: func(audit.Finding) bool { return true }}
	for i := range found {
		found[i].ID = found[i].Key()
		seen.Judgements[found[i].ID] = store.Judgement{Standing: judged}
	}
	if err := lease.Record(t.Context(), seen); err != nil {
		t.Fatal(err)
	}
	if err := lease.End(t.Context(), store.Done, store.Setback{}, audit.Report{Complete: true, Findings: found}); err != nil {
		t.Fatal(err)
	}
}

func flaw(file string, severity audit.Severity, confidence audit.Confidence) audit.Finding {
	return audit.Finding{Analyst: audit.Security, Check: audit.CheckFlow, Rule: "sql-injection", Title: "SQL injection", Severity: severity,
		Confidence: confidence, File: file, Line: 12, Symbol: "find", Evidence: "cursor.execute(query)", Outcome: "No patch: the query is built elsewhere."}
}

func TestSearchFindsWhatThePageShows(t *testing.T) {
	t.Parallel()
	s, bump := start(t), flaw("requirements.txt", audit.High, audit.HighConfidence)
	bump.Rule, bump.Title, bump.Symbol = "vulnerable-dependency", "Sandbox escape through format strings", ""
	bump.Facts.Advisory = &audit.Advisory{ID: "PYSEC-2019-217", Aliases: []string{"CVE-2019-10906", "GHSA-462w-v97r-4m45"}, Package: "jinja2", Version: "2.10"}
	record(t, s, "acme/shop", store.NoFix, bump, flaw("shop/views.py", audit.High, audit.HighConfidence))
	record(t, s, "acme/blog", store.NoFix, flaw("blog/views.py", audit.High, audit.HighConfidence))
	for query, want := range map[string]string{
		"Sandbox escape through": "requirements.txt", "cve-2019-10906": "requirements.txt", "GHSA-462w": "requirements.txt", "Jinja2 2.10": "requirements.txt",
		"shop/views.py:12": "shop/views.py", "shop/views.py:12 in find": "shop/views.py", "injection  blog": "blog/views.py", "sa": "requirements.txt", "views.py:13": "",
	} {
		var files []string
		for _, f := range webtest.List[store.Finding](s.Client, "/api/findings?q="+url.QueryEscape(query)) {
			files = append(files, f.File)
		}
		if got := strings.Join(files, " "); got != want {
			t.Errorf("%q finds %q, want %q", query, got, want)
		}
	}
	for _, query := range []string{"advisory&q=sandbox+format", "advisory&q=CVE-2019-10906", "advisory&q=jinja2", "rule&q=" + url.QueryEscape(ruleTitles()[bump.Rule])} {
		expect(t, s.Client, "/findings?group="+query, http.StatusOK, "1–1 of 1")
	}

	b := signedInTab(t, s)
	b.open("/findings")
	b.fill("[type=search]", "views.py:12 SQL")
	b.sees(".pager", "1–2 of 2")
	b.until(`(e => (e.value = "acme/blog", e.dispatchEvent(new Event("input", {bubbles: true})), true))(document.querySelector("select[name=repo]"))`)
	b.sees(".pager", "1–1 of 1")
	b.sees("td small", "blog/views.py:12")
}

func TestConfidenceOrdersAndCounts(t *testing.T) {
	t.Parallel()
	s := start(t)
	sure, doubted, workflow := flaw("sure.py", audit.Medium, audit.Confirmed), flaw("doubted.py", audit.Critical, ""), flaw("ci.yml", audit.High, "")
	sure.Witness = &audit.Witness{Status: audit.Shown, Request: "GET /books?name=x'" + markup, Before: "SELECT * FROM books WHERE name = 'x''",
		After: "SELECT * FROM books WHERE name = ?", Test: "tests/test_books.py"}
	doubted.Lower("The decorator `guarded` may check the value.")
	workflow.Fix = &audit.Fix{Title: "Pass the title through the environment", Suggested: true, Diff: "--- a/ci.yml\n+++ b/ci.yml\n@@ -1 +1 @@\n-old\n+echo \"$TITLE\"\n"}
	record(t, s, "acme/shop", store.NoFix, doubted, sure)
	record(t, s, "acme/blog", store.Suggested, workflow)

	for query, want := range map[string][]string{
		"": {"sure.py confirmed no-fix", "ci.yml high suggested", "doubted.py low doubted"}, "counted=true": {"sure.py confirmed no-fix", "ci.yml high suggested"},
		"confidence=LOW": {"doubted.py low doubted"},
	} {
		var got []string
		for _, f := range webtest.List[store.Finding](s.Client, "/api/findings?"+query) {
			got = append(got, fmt.Sprint(f.File, " ", f.Confidence, " ", f.Standing))
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%q:\n%s", query, diff)
		}
	}

	b := signedInTab(t, s)
	b.sees(".tile", "Confirmed findings\n1")
	b.sees(".tile", "Critical findings\n0")
	b.click("#confirmed a.row", "SQL injection")
	b.sees(".witness", "x'"+markup)
	b.sees(".witness", "With the fix\nSELECT * FROM books WHERE name = ?")
	b.inspect("witness")
	b.open("/findings")
	b.sees("tbody tr:first-child", "Confirmed")
	b.sees(".pager", "1–2 of 2")
	b.click("tbody tr:last-child a.row", "")
	b.sees(".detail h2", "Suggested diff: Pass the title")
	b.sees(".diff .added", `echo "$TITLE"`)
	b.click(".doubted a", "Show why")
	b.sees("td small", "The decorator guarded may check the value.")
	b.inspect("doubted")
}

func TestEveryStandingHasItsWords(t *testing.T) {
	seen := map[string]store.Standing{}
	for _, standing := range store.Standings() {
		record := store.FindingDetail{Finding: store.Finding{Standing: standing, Fix: audit.Passed, PRState: audit.PROpen}, AuditID: "a"}
		f := findingData{record: &record, pull: &audit.PullRequest{URL: "/pr"}, patchAudit: "a", change: &audit.Change{Validation: audit.Validation{Result: audit.Passed}}}
		f.Outcome = "No patch: " + string(standing)
		words, action := f.nextStep(store.Repository{})
		if other, taken := seen[words]; taken || standingLabel(record.Finding).text == "" {
			t.Errorf("%s has no label, or the words of %s", standing, other)
		}
		if seen[words] = standing; !strings.Contains(strings.ToLower(words), strings.ToLower(action.text)) {
			t.Errorf("%s offers %q, which %q does not name", standing, action.text, words)
		}
	}
}

func TestPagesNameSettingsAndNoFlags(t *testing.T) {
	for text, want := range map[string]string{
		"there are already enough fixes; --patches asks for all":          "There are already enough fixes.",
		"its share is spent (raise --max-cost)":                           "Its share is spent (raise SENTINEL_MAX_COST).",
		"check osv_url, or pass --offline":                                "Check osv_url, or set SENTINEL_OFFLINE.",
		"if you trust this repository, allow it with --unsandboxed-tests": "If you trust this repository, allow it with SENTINEL_UNSANDBOXED_TESTS.",
	} {
		if got := sentence(text); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
