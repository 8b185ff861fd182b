package config

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"sentinel/audit"
)

func load(t *testing.T, file string) (Settings, error) {
	t.Helper()
	name := filepath.Join(t.TempDir(), "config.yml")
	if err := os.WriteFile(name, []byte(file), 0o600); err != nil {
		t.Fatal(err)
	}
	return Load(name)
}

func TestTheEnvironmentOutranksTheFile(t *testing.T) {
	t.Setenv("SENTINEL_MAX_COST", "2")
	t.Setenv("SENTINEL_SEMGREP_RULES", "a.yml,b.yml")
	t.Setenv("DATABASE_URL", "postgres://me:pear-tree@localhost/db")
	t.Setenv("GITHUB_TOKEN", "plum-tree")
	s, err := load(t, "max_cost: 1\nmax_steps: 7\ntest_timeout: 90s\ndefaults:\n  ignore: docs/\n")
	if err != nil {
		t.Fatal(err)
	}
	if s.MaxCost != 2 || s.MaxSteps != 7 || s.MaxOpenPRs != 5 || s.TestTimeout != 90*time.Second ||
		len(s.SemgrepRules) != 2 || s.Defaults.Ignore[0] != "docs/" {
		t.Errorf("settings are %+v", s)
	}
	if secrets := s.Secrets(); !slices.Contains(secrets, "pear-tree") || !slices.Contains(secrets, "plum-tree") {
		t.Errorf("secrets are %q", secrets)
	}
}

func TestBadSettingsAreNamed(t *testing.T) {
	for file, want := range map[string]string{
		"max_costs: 1":     `"max_costs" is not a setting`,
		"max_cost: much":   "max_cost must be a number",
		"max_cost: -1":     "max_cost must be zero or more",
		"max_cost: .nan":   "max_cost must be zero or more",
		"test_timeout: 60": "test_timeout must be a duration",
		"a: [":             "line 1",
	} {
		if _, err := load(t, file); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %q", file, err, want)
		}
	}
}

func TestAPatternThatNeedsQuotesIsNamed(t *testing.T) {
	for _, pattern := range []string{"*.py", "*_old", "**/gen", "!docs/keep.py"} {
		if _, err := ParseRepo([]byte("ignore:\n  - "+pattern+"\n"), Repo{}); err == nil || !strings.Contains(err.Error(), "put quotes around") {
			t.Errorf("%s gives %v", pattern, err)
		}
	}
}

func TestARepositoryAddsToTheDefaults(t *testing.T) {
	defaults := Repo{Ignore: []string{"a"}, Rules: map[string]bool{"xss": false}, Labels: []string{"bot"}, Draft: DraftAlways}
	const file = "Ignore: b\n\nmin-severity: HIGH\nrules:\n  ssrf: off\nlabels: [fix]\ndraft: auto\n"
	want := Repo{
		Ignore: []string{"a", "b"}, Rules: map[string]bool{"xss": false, "ssrf": false},
		MinSeverity: audit.High, Labels: []string{"fix"}, Draft: DraftAlways,
	}
	for _, saved := range []string{file, "\ufeff" + strings.ReplaceAll(file, "\n", "\r\n")} {
		got, err := ParseRepo([]byte(saved), defaults)
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%v\n%s", err, diff)
		}
	}
	if len(defaults.Rules) != 1 || defaults.Labels[0] != "bot" {
		t.Errorf("the defaults changed: %+v", defaults)
	}
}

func TestARepositoryCannotSetTheOperatorsSettings(t *testing.T) {
	for _, file := range []string{"max_cost: 100", "unsandboxed_tests: true", "tier: mechanical", "libraries:\n  sinks:\n  - tier: x"} {
		if _, err := ParseRepo([]byte(file), Repo{}); err == nil || !strings.Contains(err.Error(), "is not a setting here") {
			t.Errorf("%q gives %v", file, err)
		}
	}
}

func TestARepositorysFileHasLimits(t *testing.T) {
	for file, want := range map[string]string{
		"ignore:\n" + strings.Repeat("- a\n", maxIgnored+1): "more than 2000 patterns",
		strings.Repeat("#", maxRepoFile+1):                  "larger than 256 KB",
		"ignore: " + strings.Repeat("[", 100_000):           "depth",
	} {
		if _, err := ParseRepo([]byte(file), Repo{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q gives %v", file, err)
		}
	}
}

func TestAValueOfTheWrongShapeIsExplained(t *testing.T) {
	for file, want := range map[string]string{
		"test: [pytest, -q]":          "line 1: write one value here",
		"setup:\n- echo note: ready":  "line 2: write one value here, in quotes if it holds a colon",
		"rules:\n  xss: disabled":     "line 2: write true or false here",
		"regression_tests: sometimes": "line 1: write true or false here",
	} {
		if _, err := ParseRepo([]byte(file), Repo{}); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q gives %v", file, err)
		}
	}
}

func FuzzParseRepo(f *testing.F) {
	f.Add("ignore: &a [x]\nlabels: *a\nlibraries: {sinks: {name: a, rule: b}}\nrules:\n")
	f.Fuzz(func(t *testing.T, file string) {
		if r, err := ParseRepo([]byte(file), Repo{Draft: DraftAlways}); err == nil && r.Draft != DraftAlways {
			t.Fatalf("%q turned off the operator's drafts", file)
		}
	})
}
