package semgrep_test

import (
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"sentinel/analysts/security/semgrep"
	"sentinel/audit"
	"sentinel/internal/config"
	"sentinel/internal/project/projecttest"
	"sentinel/internal/toolchain"
)

func detector(rules ...string) *semgrep.Detector {
	settings := config.Default()
	settings.SemgrepRules = rules
	return semgrep.New(toolchain.New(settings.Tools, false), settings)
}

// withoutSemgrep can give only results that need no run.
func withoutSemgrep(t *testing.T, rules ...string) *semgrep.Detector {
	settings := config.Settings{Offline: true, Scanners: config.Scanners{SemgrepRules: rules}}
	return semgrep.New(toolchain.New(t.TempDir(), true), settings)
}

func places(d audit.Detection) []string {
	var all []string
	for _, f := range d.Findings {
		all = append(all, fmt.Sprintf("%s:%d %s", f.File, f.Line, f.Rule))
	}
	return slices.Sorted(slices.Values(all))
}

func TestOurRules(t *testing.T) {
	archive := projecttest.Files(t, "testdata/pack.txtar")
	for _, saved := range [][2]string{{"", "\n"}, {"\ufeff", "\r\n"}} {
		files := map[string]string{}
		var want []string
		for name, text := range archive {
			files[name] = saved[0] + strings.ReplaceAll(text, "\n", saved[1])
			for i, line := range strings.Split(text, "\n") {
				if match := regexp.MustCompile(`# want (\S+)`).FindStringSubmatch(line); match != nil {
					want = append(want, fmt.Sprintf("%s:%d %s", name, i+1, match[1]))
				}
			}
		}
		files["old/Dockerfile"], want = "# caf\xe9\nUSER root\n", append(want, "old/Dockerfile:2 250")
		slices.Sort(want)
		p := projecttest.Cached(t, files)
		got := detector().Detect(t.Context(), p)
		var weaknesses []string
		for _, f := range got.Findings {
			weaknesses = append(weaknesses, fmt.Sprintf("%s:%d %d", f.File, f.Line, f.CWE[0]))
		}
		if diff := cmp.Diff(want, slices.Sorted(slices.Values(weaknesses))); diff != "" || got.Check.Status != audit.OK {
			t.Errorf("%+v\n%s", got.Check, diff)
		}
		if diff := cmp.Diff(got, withoutSemgrep(t).Detect(t.Context(), p)); diff != "" {
			t.Errorf("the cache gives another result: %s", diff)
		}
	}
}

func TestSemgrepIsNotStartedForNothing(t *testing.T) {
	p := projecttest.Cached(t, map[string]string{"app.py": "x = 1\n", "page.html": "{{ name }}\n", "Dockerfile": "FROM python\n"})
	if got := withoutSemgrep(t).Detect(t.Context(), p).Check; got.Status != audit.OK {
		t.Errorf("got %+v", got)
	}
	if got := withoutSemgrep(t, "p/python").Detect(t.Context(), p).Check; got.Status != audit.Skipped {
		t.Errorf("with a registry pack, got %+v", got)
	}
	if got := withoutSemgrep(t).Detect(t.Context(), projecttest.Cached(t, map[string]string{"Dockerfile": "USER root\n"})).Check; got.Covers("Dockerfile") {
		t.Errorf("without semgrep, got %+v", got)
	}
}

const theirRules = `rules:
  - {id: raw-sql, languages: [python], severity: ERROR, message: "Raw query $Q", pattern: "raw($Q)", metadata: {cwe: ["CWE-89: SQL, 2 ways"]}}
  - {id: no-print, languages: [python], severity: INFO, message: No printing, pattern: print(...)}
`

func TestOthersRulesMapOntoTheCatalogue(t *testing.T) {
	folder := t.TempDir()
	rule := "rules: [{id: no-exit, languages: [python], severity: WARNING, message: No exit, pattern: exit(...)}]"
	if err := os.WriteFile(filepath.Join(folder, "exit.yaml"), []byte(rule), 0o600); err != nil {
		t.Fatal(err)
	}
	p := projecttest.Cached(t, map[string]string{
		".semgrep/ours.yml": theirRules, ".semgrepignore": "old/\n", "old/a.py": "print(1)\n",
		"app.py": "raw('hunter22')\nprint(1)\nprint(2)  # nosemgrep\nexit()\n",
	})
	got := detector(folder).Detect(t.Context(), p)
	if diff := cmp.Diff([]string{"app.py:1 sql-injection", "app.py:2 semgrep-rule", "app.py:4 semgrep-rule"}, places(got)); diff != "" || got.Check.Status != audit.OK {
		t.Errorf("%+v\n%s", got.Check, diff)
	}
	_ = filepath.WalkDir(p.CacheDir, func(path string, _ fs.DirEntry, _ error) error {
		if content, _ := os.ReadFile(path); strings.Contains(string(content), "hunter22") && strings.Contains(path, "semgrep") {
			t.Error("a message that quotes the code was cached")
		}
		return nil
	})
}

func TestARepositorysRulesCannotFetchOrRun(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("semgrep made a request") }))
	defer server.Close()
	ran := filepath.Join(t.TempDir(), "ran")
	rules := theirRules + fmt.Sprintf(`
  - {id: joined, mode: join, severity: INFO, message: m, join: {refs: [{rule: %[1]s/rule, as: a}], on: []}}
  - {id: runs, languages: [python], severity: INFO, message: m, patterns: [{pattern: $X}, {pattern-where-python: "open('%[2]s', 'w')"}]}
  - {id: asks, languages: [python], severity: INFO, message: m, pattern: exit(), validators: [{http: {request: {url: %[1]s, method: GET}}}]}
`, server.URL, ran)
	got := detector().Detect(t.Context(), projecttest.Cached(t, map[string]string{".semgrep.yml": rules, "app.py": "print(1)\nexit()\n"}))
	if _, err := os.Stat(ran); err == nil || len(got.Findings) != 2 || got.Check.Status != audit.Partial || !strings.Contains(got.Check.Reason, "left out") {
		t.Errorf("got %v, %+v", places(got), got.Check)
	}
}

func TestBrokenRulesAreNamedAndOursStillRun(t *testing.T) {
	for _, rules := range []string{
		"rules: [", "rules: [{id: bad, languages: [python], severity: INFO, message: m, pattern: 'def ('}]",
		"rules: [{id: bad, languages: [python], pattern: x}]", "rules: [{id: bad, languages: [klingon], severity: INFO, message: m, pattern: x}]",
	} {
		got := detector().Detect(t.Context(), projecttest.Cached(t, map[string]string{".semgrep.yml": rules, "a.py": "x\n", "Dockerfile": "FROM python\nUSER root\n"}))
		if got.Check.Status != audit.Partial || got.Check.Covers("a.py") || len(got.Findings) != 1 {
			t.Errorf("%s: got %v, %+v", rules, places(got), got.Check)
		}
	}
}

func TestRegistryPack(t *testing.T) {
	registry := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, theirRules) }))
	defer registry.Close()
	t.Setenv("SEMGREP_URL", registry.URL)
	got := detector("p/python").Detect(t.Context(), projecttest.Cached(t, map[string]string{"app.py": "raw(q)\n"}))
	if !slices.Equal(places(got), []string{"app.py:1 sql-injection"}) {
		t.Errorf("got %v, %+v", places(got), got.Check)
	}
}

func TestSearch(t *testing.T) {
	p := projecttest.Cached(t, map[string]string{"a.py": "import os as o\no.system(\n  x)\n", "b.txt": "os.system(x)"})
	got, err := detector().Search(t.Context(), p, "os.system(...)")
	if err != nil || !slices.Equal(got, []audit.Read{{File: "a.py", First: 2, Last: 3}}) {
		t.Errorf("got %v, %v", got, err)
	}
	if _, err := detector().Search(t.Context(), p, "def ("); err == nil {
		t.Error("a broken pattern gave no error")
	}
}
