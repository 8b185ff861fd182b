package dashboard

import (
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/jackc/pgx/v5"

	"sentinel/audit"
	"sentinel/internal/config"
	"sentinel/internal/store"
	"sentinel/web/webtest"
)

// TestSchemaTwoOpensWhole reads a dump of what the release with schema 2 stored in five audits of a public
// repository, with a dismissal, two releases, a merge that was reverted and an ignore comment.
func TestSchemaTwoOpensWhole(t *testing.T) {
	t.Parallel()
	file, url := must(os.Open("testdata/schema-2.sql.gz")), pair.Empty(t)
	defer file.Close()
	db := must(pgx.Connect(t.Context(), url))
	defer db.Close(t.Context())
	must(db.Exec(t.Context(), string(must(io.ReadAll(must(gzip.NewReader(file)))))))
	// An advisory, in a document that Postgres's own JSON functions refuse.
	must(db.Exec(t.Context(), `UPDATE public.findings SET advisory = 'PYSEC-1' WHERE file = 'orders.py';
		UPDATE public.finding_details SET finding = replace(finding::text, '"facts":{',
			'"dispute":"a\u0000b","facts":{"advisory":{"id":"PYSEC-1","aliases":["CVE-2020-1"],"package":"jinja2"},')::json WHERE finding_id = 3`))
	s := start(t, func(s *config.Settings) { s.DatabaseURL = url })

	got := map[string]string{}
	for _, row := range webtest.List[store.Finding](s.Client, "/api/findings?counted=true") {
		f := webtest.Call[store.FindingDetail](s.Client, http.MethodGet, "/api"+findingURL(row.ID), "")
		got[f.File] = fmt.Sprint(f.Key, " ", f.Standing, " ", f.Detail.Confidence, " ", f.Returned, " ", len(f.History))
		page := expect(t, s.Client, findingURL(f.ID), http.StatusOK, "cursor", either(f.Fix == "", "test data", "Fix unproven"))
		if f.Fix != "" && (f.Detail.Fix.Validated || f.AuditID == "" || !strings.Contains(page, `class="code diff"`)) {
			t.Errorf("%s has lost its diff or patch, or is called validated: %+v", f.File, f)
		}
	}
	want := map[string]string{
		"books.py": "9d227a9384f6cc70 held high false 1", "carts.py": "9b4d250754388008 pr-open high false 2",
		"orders.py": "fd39d4e1cbbed763 dismissed high false 2", "stock.py": "8fb6e7e0b6412c49 silenced high false 2",
		"users.py": "15c3406452395289 held high true 4",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	var counts []int
	for _, row := range webtest.List[store.Audit](s.Client, "/api/audits") {
		a := s.Await(row.ID)
		counts = append(counts, len(a.Findings))
		for _, f := range a.Findings {
			if expect(t, s.Client, auditURL(a.ID)+"/findings/"+f.ID, http.StatusOK); !a.Complete || f.Confidence != audit.HighConfidence || f.Outcome == "" || f.Fix != nil && f.Fix.Validated {
				t.Errorf("audit %s has %+v", a.ID, f)
			}
		}
		expect(t, s.Client, auditURL(a.ID), http.StatusOK, "SQL injection")
	}
	if diff := cmp.Diff([]int{4, 4, 4, 5, 5}, counts); diff != "" {
		t.Error(diff)
	}
	expect(t, s.Client, "/", http.StatusOK, "Fixes to release</span><b>2</b>", "PRs to review</span><b>1</b>", "High findings</span><b>3</b>")
	expect(t, s.Client, "/activity", http.StatusOK, "1–4 of 4")
	expect(t, s.Client, "/findings?state=&q=jinja2+cve-2020-1", http.StatusOK, "orders.py:9")
	webtest.Call[any](s.Client, http.MethodPost, "/api/findings/reopen", numbers(3))
	expect(t, s.Client, findingURL(3), http.StatusOK, `data-standing="disputed"`)
}
