package models_test

import (
	"maps"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"sentinel/analysts/security"
	"sentinel/internal/config"
	"sentinel/internal/project/projecttest"
)

// A fixture marks its flows with "# want". What only the whole check reports there, such as a value of unknown origin, it marks with "# also".
func TestTheWholeCheckFindsNothingUnmarked(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*.txtar")
	for _, path := range paths {
		files := projecttest.Files(t, path)
		maps.Copy(files, projecttest.Files(t, "testdata/probe/probe.txtar"))
		settings, err := config.ParseRepo([]byte(files[config.RepoFile]), config.Repo{})
		if err != nil {
			t.Fatal(err)
		}
		for _, f := range security.Flow().Detect(t.Context(), projecttest.With(t, files, settings, "")).Findings {
			code := strings.Join(strings.Split(files[f.File], "\n")[f.Line-1:max(f.Line, f.EndLine)], "\n")
			if !regexp.MustCompile(`# (want|also) .*` + f.Rule).MatchString(code) {
				t.Errorf("%s, %s:%d: %s lacks \"# also %s\"", path, f.File, f.Line, code, f.Rule)
			}
		}
	}
}
