package suite

import (
	"strings"
	"testing"

	"sentinel/internal/config"
	"sentinel/internal/python/manifest"
	"sentinel/internal/repo"
)

func TestDiscover(t *testing.T) {
	const test = "def test_it(): pass"
	for want, files := range map[string]map[string]string{
		"none":                                   {"app/tests.py": "# Create your tests here."},
		". pytest":                               {"test_app.py": test, "app/requirements.txt": "", "tests/requirements.txt": ""},
		". pytest AT=/github/workspace MODE=a b": {"test_app.py": test, "tox.ini": "[testenv]\r\ncommands = pytest {posargs}\r\nsetenv =\r\n  MODE = a b\r\n  py27: OLD=1\r\n  AT={toxinidir}\r\n"},
		"app pytest":                             {"test_top.py": test, "app/pyproject.toml": "", "app/tests/test_app.py": test},
		"app manage.py":                          {"app/manage.py": "import django", "app/shop/tests.py": test},
		". pytest, for pytest-django":            {"manage.py": "import django", "app/tests.py": test, "pytest.ini": "[pytest]"},
		". manage.py DJANGO_SETTINGS_MODULE=app.settings.test": {"manage.py": "import django", "app/settings/test.py": "", "app/tests/test_settings.py": test},
		". manage.py DJANGO_SETTINGS_MODULE=app.settings.dev":  {"manage.py": "import django", "app/settings/dev.py": "", "app/tests/test_settings.py": test},
		"app pytest, beside its settings":                      {"app/pytest.ini": "[pytest]", "app/tests/test_a.py": test},
		". tests/runtests.py":                                  {"tests/runtests.py": "", "tests/a/tests.py": test},
		". django":                                             {"tests/settings.py": "INSTALLED_APPS = []", "tests/test_a.py": test},
	} {
		snapshot := repo.FromFiles(files)
		got := "none"
		if s, ok := Discover(snapshot, manifest.Read(snapshot, nil), config.Repo{}).For("app/views.py"); ok {
			got = strings.Join(append([]string{s.Dir, s.Name()}, s.Vars...), " ")
		}
		if want, _, _ = strings.Cut(want, ","); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
