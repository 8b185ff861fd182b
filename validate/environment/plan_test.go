package environment

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"sentinel/internal/python/manifest"
	"sentinel/internal/repo"
	"sentinel/internal/toolchain"
)

func TestPlans(t *testing.T) {
	const project = "[project]\nname = 'app'\ndependencies = ['web>=1', 'gone @ https://example.test/gone.whl', 'old; python_version < \"3\"']\n"
	for name, c := range map[string]struct {
		files map[string]string
		want  string // needed | for tests | pins
	}{
		"a test group hides dev, and may name the project's extras": {map[string]string{
			"pyproject.toml": project + "[project.optional-dependencies]\nsocks = ['pysocks']\n[dependency-groups]\ndev = ['ruff']\ntest = ['App[socks]', 'mock']\n",
		}, "web>=1 | mock pysocks | "},
		"a lock pins": {map[string]string{
			"pyproject.toml": "[tool.poetry]\nname = 'app'\n[tool.poetry.dependencies]\nweb = '*'\n[tool.poetry.group.dev.dependencies]\nmock = '*'\n",
			"poetry.lock":    "[[package]]\nname = 'web'\nversion = '1.5'\nmarkers = 'extra == \"x\"'\n",
		}, "web | mock | web==1.5"},
		"requirements files, as editors save them": {map[string]string{
			"requirements/base.txt": "\ufeffWeb==1\r\n\r\n-c ../limits.txt\r\n", "limits.txt": "deep<2\n",
			"requirements/test.in": "mock\n", "requirements/test.txt": "mock==5\n", "requirements/docs.txt": "sphinx\n",
		}, "web==1 | mock==5 | deep<2"},
		"pytest's plug-ins, wherever they are declared": {map[string]string{
			"pyproject.toml": project + "[dependency-groups]\nqa = ['pytest-mock>3', 'ruff']\n",
		}, "web>=1 | pytest-mock>3 | "},
		"a bound with a wildcard":           {map[string]string{"requirements.txt": "web>=1.2.*,!=1.5.*\n"}, "web>=1.2,!=1.5.* |  | "},
		"settings that only pytest 9 reads": {map[string]string{"pyproject.toml": project + "[tool.pytest]\naddopts = ['-q']\n"}, "web>=1 | pytest>=9 | "},
		"settings that any pytest reads":    {map[string]string{"pyproject.toml": project + "[tool.pytest.ini_options]\nminversion = '6'\n"}, "web>=1 |  | "},
		"tox": {map[string]string{
			"pyproject.toml": project + "[project.optional-dependencies]\ncli = ['click']\n", "tests/requirements.txt": "freezegun\n",
			"tox.ini": "[testenv]\nextras = full,fast: cli\ndeps =\n    mock  # why\n    py27: six\n    https://example.test/a.whl\n",
		}, "web>=1 | click freezegun mock | "},
	} {
		snapshot := repo.FromFiles(c.files)
		plan := PlanFor(snapshot, manifest.Read(snapshot, nil), ".", Wants{}).on(toolchain.Interpreter{Minor: 11})
		var parts []string
		for _, part := range [][]manifest.Requirement{plan.Needed, plan.ForTests, plan.Pins} {
			parts = append(parts, strings.Join(strings.Fields(lines(part)), " "))
		}
		if diff := cmp.Diff(c.want, strings.Join(parts, " | ")); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestWhichSetupScriptsMustRun(t *testing.T) {
	for script, want := range map[string]bool{
		"setup(name='a')": false, "setup(install_requires=['a>=1', # why\n \"b\"],\n extras_require={'x': ['c'], 'y': ['d']})": false,
		"setup(install_requires=read('r.txt'))": true, "setup(install_requires=['a'] + more)": true, "setup(**kw)": true,
		"setup(extras_require={'x': ['c'], 'all': everything})": true, "setup(install_requires=[l for l in f])": true,
	} {
		if got := computes(repo.FromFiles(map[string]string{"setup.py": script}), "."); got != want {
			t.Errorf("%s: got %v", script, got)
		}
	}
}
