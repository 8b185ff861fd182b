package security

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/tools/txtar"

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

func fixture(t testing.TB, path string) map[string]string {
	t.Helper()
	archive, err := txtar.ParseFile(path)
	if err != nil {
		t.Fatal(err)
	}
	files := map[string]string{}
	for _, file := range archive.Files {
		files[file.Name] = string(file.Data)
	}
	return files
}

// wanted lists the findings that a fixture's `# want rule ...` comments ask for.
func wanted(files map[string]string) []string {
	var want []string
	marker := regexp.MustCompile(`# want ([a-z -]+)`)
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
		got = append(got, fmt.Sprintf("%s:%03d %s", f.File, f.Line, f.Rule))
	}
	return slices.Sorted(slices.Values(got))
}

// A fixture is judged on the rules that it wants somewhere: for those, every
// unmarked line is a negative case. It is also run as a Windows editor saves it.
func TestFixtures(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*.txtar")
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".txtar"), func(t *testing.T) {
			files := fixture(t, path)
			want := wanted(files)
			for _, saved := range []map[string]string{files, asOnWindows(files)} {
				detection := Flow().Detect(t.Context(), open(t, saved, ""))
				if detection.Check.Status != audit.OK {
					t.Fatal(detection.Check.Reason)
				}
				judged := slices.DeleteFunc(detection.Findings, func(f audit.Finding) bool {
					return !slices.ContainsFunc(want, func(w string) bool { return strings.HasSuffix(w, " "+f.Rule) })
				})
				if diff := cmp.Diff(want, places(judged)); diff != "" {
					t.Fatalf("-want +got:\n%s", diff)
				}
			}
		})
	}
}

func asOnWindows(files map[string]string) map[string]string {
	saved := map[string]string{}
	for name, content := range files {
		saved[name] = "\ufeff" + strings.ReplaceAll(content, "\n", "\r\n")
	}
	return saved
}
