package manifest

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"sentinel/internal/repo"
)

func TestSetupArgumentsAreFollowedThroughVariables(t *testing.T) {
	project := Read(repo.FromFiles(map[string]string{"setup.py": `
KEYWORDS = ["rest"]
requirements = [
    "Flask>=0.8",  # the framework
    "six",
]
tests_require = ["mock"]
setup(name="api", keywords=KEYWORDS, install_requires=requirements,
      tests_require=tests_require)
`}), nil).Projects[0]
	var got []string
	for _, r := range append(project.Dependencies, project.Groups["test"]...) {
		got = append(got, r.Name)
	}
	if diff := cmp.Diff([]string{"flask", "six", "mock"}, got); diff != "" {
		t.Error(diff)
	}
}
