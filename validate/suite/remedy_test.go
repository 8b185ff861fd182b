package suite

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"sentinel/internal/python/manifest"
	"sentinel/internal/repo"
)

func TestRemedies(t *testing.T) {
	snapshot := repo.FromFiles(map[string]string{"pyproject.toml": "[project]\nname = 'app'\n[dependency-groups]\nother = ['PyYAML', 'sphinx']\n"})
	setup := Setup{Suite: Suite{Root: ".", Args: []string{"manage.py", "test"}}}
	for complaint, want := range map[string]string{
		"ModuleNotFoundError: No module named 'yaml'":            "[pyyaml] [] false",
		"ModuleNotFoundError: No module named 'pkg_resources'":   "[setuptools] [] false",
		"ModuleNotFoundError: No module named 'undeclared'":      "",
		"fixture 'mocker' not found":                             "[pytest-mock] [] false",
		"KeyError: 'APP_SECRET_KEY'":                             "[] [APP_SECRET_KEY=for-tests] false",
		"ValueError: Missing staticfiles manifest entry for 'a'": "[] [] true",
		"ConnectionRefusedError: 5432":                           "",
	} {
		report, got := Report{Tests: []Test{{Outcome: Failed, Message: complaint}}}, ""
		adjusted, ok := setup.Remedy(report, snapshot, manifest.Read(snapshot, nil))
		if ok {
			got = fmt.Sprint(adjusted.Packages, adjusted.Vars, adjusted.CollectStatic)
		}
		if _, again := (Setup{Suite: adjusted}).Remedy(report, snapshot, manifest.Read(snapshot, nil)); got != want || again {
			t.Errorf("%s: got %q, want %q; proposed again: %v", complaint, got, want, again)
		}
	}
}

func TestAStallSaysWhereItIs(t *testing.T) {
	for content, want := range map[string]string{"": "30ms outside any test", "key name": "10ms for one test"} {
		scratch := t.TempDir()
		written := os.WriteFile(filepath.Join(scratch, runningFile), []byte(content), 0o644)
		if err := errors.Join(written, awaitStall(t.Context(), scratch, 10*time.Millisecond)); !strings.HasSuffix(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
