package dependencies_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"sentinel/analysts/security/dependencies"
	"sentinel/audit"
	"sentinel/internal/config"
	"sentinel/internal/osv"
	"sentinel/internal/osvtest"
	"sentinel/internal/project/projecttest"
	"sentinel/internal/toolchain"
)

func detector(url string, offline bool) *dependencies.Detector {
	settings := config.Default()
	settings.OSVURL, settings.Offline = url, offline
	return dependencies.New(toolchain.New(settings.Tools, offline), settings)
}

func TestOneFindingForEachPackageAndAdvisory(t *testing.T) {
	rated := osvtest.Advisory("GHSA-aaaa", "jinja2", "2.10.1", "CVE-1")
	rated.Database.Severity = "HIGH"
	scored := osvtest.Advisory("PYSEC-3", "PyYAML", "")
	scored.Scores = []osv.Score{{Type: "CVSS_V3", Score: "CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:H/A:H"}}
	withdrawn := osvtest.Advisory("PYSEC-4", "six", "9")
	withdrawn.Withdrawn = "2020-01-01T00:00:00Z"
	server := osvtest.New(rated, scored, withdrawn, osvtest.Advisory("PYSEC-1", "jinja2", "2.10.1", "CVE-1"),
		osvtest.Advisory("PYSEC-2", "jinja2", "2.11", "CVE-1"), osvtest.Advisory("PYSEC-5", "torch", "2.2"), osvtest.Advisory("PYSEC-6", "flask", "9"))
	defer server.Close()
	ran := filepath.Join(t.TempDir(), "ran")
	p := projecttest.Cached(t, map[string]string{
		"requirements.txt":                "--index-url " + server.URL + "/theirs\n-e .\nJinja2==2.10\nPyYAML==5.3 ; os_name == 'nt'\nsix==1.0\nflask>=1\ntorch==2.1+cpu\n",
		"requirements-dev.txt":            "jinja2==2.10.0\n",
		"tests/fixtures/requirements.txt": "flask==0.1\n",
		"setup.py":                        fmt.Sprintf("open(%q, 'w')\n", ran),
		"app.py":                          "from yaml import safe_load\n",
	})
	got := detector(server.URL, false).Detect(t.Context(), p)
	var lines []string
	for _, f := range got.Findings {
		a := f.Facts.Advisory
		lines = append(lines, fmt.Sprintf("%s:%d %s %s %s%v fixed%v imported=%t", f.File, f.Line, f.Subject, f.Severity, a.ID, a.Aliases, a.FixedIn, a.Imported))
	}
	want := []string{
		"requirements.txt:3 jinja2 GHSA-aaaa high PYSEC-1[CVE-1 GHSA-aaaa PYSEC-2] fixed[2.11] imported=false",
		"requirements.txt:4 pyyaml PYSEC-3 critical PYSEC-3[] fixed[] imported=true",
		"requirements.txt:7 torch PYSEC-5 medium PYSEC-5[] fixed[2.2] imported=false",
	}
	if diff := cmp.Diff(want, lines); diff != "" || got.Check.Status != audit.OK || !strings.HasSuffix(got.Check.Reason, "not audited: flask") {
		t.Errorf("%+v\n%s", got.Check, diff)
	}
	if _, err := os.Stat(ran); err == nil {
		t.Error("setup.py ran")
	}

	asked := len(server.Asked())
	settings := config.Default()
	settings.OSVURL = server.URL
	again := dependencies.New(toolchain.New(t.TempDir(), true), settings).Detect(t.Context(), p)
	if diff := cmp.Diff(got, again); diff != "" || len(server.Asked()) != asked {
		t.Errorf("a repeat needed the server or pip-audit: %s", diff)
	}
}

// TestGitHubsRecords reads records of an invented package, in the shapes that GitHub's database gives those for PyPI.
func TestGitHubsRecords(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { http.ServeFile(w, r, "testdata/ghsa.json") }))
	defer server.Close()
	got := detector(server.URL, false).Detect(t.Context(), projecttest.Cached(t, map[string]string{"requirements.txt": "quill.press==2.2.0\n"}))
	var lines []string
	for _, f := range got.Findings {
		summary, _, _ := strings.Cut(f.Explanation, ".")
		lines = append(lines, fmt.Sprintf("%s, %s, fixed in %v, low: %t: %s", f.Title, f.Severity, f.Facts.Advisory.FixedIn, f.Confidence == audit.LowConfidence, summary))
	}
	slices.Sort(lines)
	want := []string{
		"quill-press 2.2.0 has CVE-2099-0001, high, fixed in [2.3.1], low: false: Quill_Press reads files outside its themes folder",
		"quill-press 2.2.0 has CVE-2099-0003, low, fixed in [], low: true: Quill_Press is slow on nested lists",
		"quill-press 2.2.0 has GHSA-5555-6666-7777, medium, fixed in [], low: false: One release of Quill_Press logs passwords",
	}
	if diff := cmp.Diff(want, lines); diff != "" || got.Check.Status != audit.OK {
		t.Errorf("%+v\n%s", got.Check, diff)
	}
}

func TestTwoVersionsAndManyPages(t *testing.T) {
	server := osvtest.New()
	defer server.Close()
	for i := range 45 {
		server.Add(osvtest.Advisory(fmt.Sprint("GHSA-", i), "django", "3"))
	}
	got := detector(server.URL, false).Detect(t.Context(), projecttest.Cached(t, map[string]string{"a/requirements.txt": "django==1.11", "b/requirements.txt": "django==2.0"}))
	if len(got.Findings) != 90 {
		t.Errorf("%d findings, %+v", len(got.Findings), got.Check)
	}
}

func TestOfflineStillReadsPins(t *testing.T) {
	server := osvtest.New()
	defer server.Close()
	got := detector(server.URL, true).Detect(t.Context(), projecttest.Cached(t, map[string]string{"requirements.txt": "Six==1.0\n"}))
	want := []audit.Dependency{{Name: "six", Version: "1.0", File: "requirements.txt", Line: 1}}
	if got.Check.Status != audit.Skipped || !slices.Equal(got.Dependencies, want) || len(server.Asked()) > 0 {
		t.Errorf("got %+v", got)
	}
	got = detector(server.URL, true).Detect(t.Context(), projecttest.Cached(t, map[string]string{"requirements.txt": "six==1.0\n", "uv.lock": "["}))
	if got.Check.Status != audit.Partial || !strings.Contains(got.Check.Reason, "uv.lock") || got.Check.Covers("requirements.txt") {
		t.Errorf("with a broken lock, got %+v", got.Check)
	}
}

func TestNoAnswerIsNotClean(t *testing.T) {
	for body, status := range map[string]int{"busy": 503, "no": 403, "<html>Sign in</html>": 200, `{"error": "quota"}`: 200, "null": 200} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { http.Error(w, body, status) }))
		url := strings.Replace(server.URL, "://", "://user:hunter2@", 1)
		got := detector(url, false).Detect(t.Context(), projecttest.Cached(t, map[string]string{"requirements.txt": "six==1.0\n"}))
		if got.Check.Status != audit.Failed || strings.Contains(got.Check.Reason, "hunter2") || len(got.Dependencies) != 1 {
			t.Errorf("%s: got %+v", body, got.Check)
		}
		server.Close()
	}
}

func TestRangesScriptsAndConda(t *testing.T) {
	server := osvtest.New(osvtest.Advisory("A-1", "django", "3.2.5"), osvtest.Advisory("A-2", "flask", "2.2.5"),
		osvtest.Advisory("A-3", "jinja2", "3"), osvtest.Advisory("A-4", "torch", "2"), osvtest.Advisory("A-5", "sqlite", "9"))
	defer server.Close()
	got := detector(server.URL, false).Detect(t.Context(), projecttest.Cached(t, map[string]string{
		"requirement.txt":  "django>=2.2,<3\nflask~=2.1\nsix\n",
		"locked/uv.lock":   "version = 1\n[[package]]\nname = 'django'\nversion = '3.2.6'\n",
		"locked/setup.cfg": "[options]\ninstall_requires = django<4\n",
		"a.py":             "#!/usr/bin/env python\r\n# /// script\r\n# dependencies = [\r\n#   'jinja2==2.11.2',\r\n# ]\r\n# ///\r\nimport torch\r\n",
		"b.py":             "# /// script\n# dependencies = ['jinja2']\n# ///\n",
		"b.py.lock":        "version = 1\n[[package]]\nname = 'jinja2'\nversion = '2.10'\n",
		"example.py":       "'''\n# /// script\n# dependencies = ['jinja2==1']\n# ///\n'''\n",
		"environment.yml":  "name: x\ndependencies:\n  - python=3.9\n  - conda-forge::pytorch=1.13.1\n  - sqlite=3.1.0=h5eee_0\n  - flask=2.0\n  - pip:\n    - Jinja2==2.9\n",
	}))
	var lines []string
	for _, f := range got.Findings {
		lines = append(lines, fmt.Sprintf("%s:%d %s, %s", f.File, f.Line, f.Title, f.Confidence))
	}
	slices.Sort(lines)
	want := []string{
		"a.py:4 jinja2 2.11.2 has A-3, high", "b.py.lock:3 jinja2 2.10 has A-3, high", "environment.yml:4 torch 1.13.1 has A-4, high",
		"environment.yml:6 flask ==2.0.* has A-2, low", "environment.yml:8 jinja2 2.9 has A-3, high", "requirement.txt:1 django >=2.2,<3 has A-1, high",
	}
	if diff := cmp.Diff(want, lines); diff != "" || got.Check.Words() != "limited" || !strings.HasPrefix(got.Check.Reason, "3 of 5 packages") {
		t.Errorf("%+v\n%s", got.Check, diff)
	}
}
