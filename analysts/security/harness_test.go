package security

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"sentinel/analysts/security/rule"
	"sentinel/audit"
	"sentinel/internal/config"
	"sentinel/internal/project"
	"sentinel/internal/project/projecttest"
)

func open(t testing.TB, files map[string]string, cache string) *project.Project {
	t.Helper()
	settings, err := config.ParseRepo([]byte(files[config.RepoFile]), config.Repo{})
	if err != nil {
		t.Fatal(err)
	}
	return projecttest.With(t, files, settings, cache)
}

// fixtures lists the rules' fixtures, and those that span rules.
func fixtures() []string {
	own, _ := filepath.Glob("rules/*/testdata/*.txtar")
	spanning, _ := filepath.Glob("testdata/*.txtar")
	return append(own, spanning...)
}

// fixture reads the one of some name.
func fixture(t testing.TB, name string) map[string]string {
	t.Helper()
	i := slices.IndexFunc(fixtures(), func(path string) bool { return filepath.Base(path) == name+".txtar" })
	if i < 0 {
		t.Fatalf("there is no fixture %s", name)
	}
	return projecttest.Files(t, fixtures()[i])
}

// wanted lists the findings that a fixture's `# want rule ...` comments ask for.
func wanted(files map[string]string) []string {
	var want []string
	marker := regexp.MustCompile(`# want ([a-z ?-]+)`)
	for name, content := range files {
		for i, line := range strings.Split(content, "\n") {
			if match := marker.FindStringSubmatch(line); match != nil {
				for id := range strings.FieldsSeq(match[1]) {
					want = append(want, fmt.Sprintf("%s:%03d %s", name, i+1, id))
				}
			}
		}
	}
	return slices.Sorted(slices.Values(want))
}

func places(findings []audit.Finding) []string {
	var got []string
	for _, f := range findings {
		got = append(got, fmt.Sprintf("%s:%03d %s", f.File, f.Line, f.Rule)+rule.When(f.Confidence == audit.LowConfidence, "?"))
	}
	return slices.Sorted(slices.Values(got))
}

// Every unmarked line is a negative case, for every rule. A fixture is also run as a Windows editor saves it.
func TestFixtures(t *testing.T) {
	for _, path := range fixtures() {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".txtar"), func(t *testing.T) {
			files := projecttest.Files(t, path)
			want := wanted(files)
			for _, saved := range []map[string]string{files, asOnWindows(files)} {
				detection := Flow().Detect(t.Context(), open(t, saved, ""))
				if detection.Check.Status != audit.OK {
					t.Fatal(detection.Check.Reason)
				}
				if got := places(detection.Findings); !slices.Equal(want, got) {
					t.Fatalf("\n- %q\n+ %q", surplus(want, got), surplus(got, want))
				}
			}
		})
	}
}

// surplus lists what one list has more of than another.
func surplus(list, other []string) []string {
	list = slices.Clone(list)
	for _, item := range other {
		if i := slices.Index(list, item); i >= 0 {
			list = slices.Delete(list, i, i+1)
		}
	}
	return list
}

func asOnWindows(files map[string]string) map[string]string {
	saved := map[string]string{}
	for name, content := range files {
		saved[name] = "\ufeff" + strings.ReplaceAll(content, "\n", "\r\n")
	}
	return saved
}
