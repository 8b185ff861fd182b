package validate

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"sentinel/audit"
	"sentinel/validate/suite"
)

func TestComputedRequirementsConflictingPinsAndABrokenPlugin(t *testing.T) {
	outside := t.TempDir()
	online := privateIndex(t, map[string][]byte{
		"webby-1.0-py3-none-any.whl": wheel("webby", "1.0", map[string]string{"webby.py": "", "requires": "Requires-Dist: basey>=2\n"}),
		"basey-1.0-py3-none-any.whl": wheel("basey", "1.0", nil),
		"basey-2.0-py3-none-any.whl": wheel("basey", "2.0", map[string]string{"basey.py": ""}),
		"basey-3.0-py3-none-any.whl": wheel("basey", "3.0", nil),
		"plugs-1.0-py3-none-any.whl": wheel("plugs", "1.0", map[string]string{
			"plugs-1.0.dist-info/entry_points.txt": "[pytest11]\nabsent = gone\nodd = odd\nsound = sound\n",
			"odd.py":                               "def pytest_configure(no_such_argument): pass\n", "sound.py": "import pytest\n@pytest.fixture\ndef answer(): return 42\n",
		}),
	})
	f := load(t, small(map[string]string{
		"setup.py": fmt.Sprintf("import contextlib, setuptools\nwith contextlib.suppress(OSError): open(%q, 'w')\n", outside+"/setup") +
			"names = {name + '==1.0' for name in ('webby', 'basey')} | {'--index-url http://127.0.0.1:9'}\n" +
			"setuptools.setup(name='app', install_requires=names, extras_require={n: 'plugs' for n in ['test']})\n",
		"test_deps.py": "import basey, webby\ndef test_answer(answer): assert answer == 42\n",
	}), online)
	got := f.mend()
	for _, says := range []string{"basey is not at its pinned version, which conflicts, but at 2.0", "plug-in absent failed: ModuleNotFoundError", "plug-in odd failed"} {
		expect(t, got, audit.Passed, says)
	}
	if passing := f.baseline(t.Context(), f.suites()["."]).Passing(); len(passing) != 2 {
		t.Errorf("passing: %v", passing)
	}
	if escaped, _ := os.ReadDir(outside); len(escaped) > 0 {
		t.Errorf("written outside: %v", escaped)
	}
}

func TestAnOldProjectGetsTheReleasesOfItsTime(t *testing.T) {
	f := load(t, small(map[string]string{
		"requirements.txt": "itsdangerous>=1.1.0\n", "CHANGES.md": "## 1.0 (2020-06-01)\n",
		"conftest.py": "from itsdangerous import json\n",
	}), func(o *Options) { o.Tools = tools(t, false) })
	expect(t, f.mend(), audit.Passed, "the packages are those of 2020-08-30")
}

func TestAPackageFromAURLIsTakenFromTheIndexOnlyIfItNamesThatSource(t *testing.T) {
	release := func(name, version, home string) []byte {
		return wheel(name, version, map[string]string{name + ".py": "VERSION = '" + version + "'", "requires": "Project-URL: Source, " + home + "\n"})
	}
	online := privateIndex(t, map[string][]byte{
		"feeds-1.2-py3-none-any.whl":  release("feeds", "1.2", "https://github.com/Acme/feeds/"),
		"feeds-2.0-py3-none-any.whl":  release("feeds", "2.0", "https://github.com/Acme/feeds/"),
		"boards-1.0-py3-none-any.whl": release("boards", "1.0", "https://github.com/acme/boards-of-another"),
		"needy-1.0-py3-none-any.whl":  wheel("needy", "1.0", map[string]string{"requires": "Requires-Dist: boards\n"}),
	})
	got := load(t, small(map[string]string{
		"requirements.txt": "-e git+https://github.com/acme/feeds.git@v1.2#egg=feeds\nboards @ git+ssh://git@github.com/acme/boards\nneedy\n",
		"conftest.py":      "import feeds, importlib.util\nassert feeds.VERSION == '1.2' and not importlib.util.find_spec('boards')\n",
	}), online).mend()
	expect(t, got, audit.Passed, "feeds is a release from the operator's indexes that names github.com/acme/feeds as its source")
	expect(t, got, audit.Passed, "boards is left out")
}

func TestTestsThatDoWithoutAMissingPackageStillCount(t *testing.T) {
	f := load(t, small(map[string]string{
		"requirements.txt": "django-boards @ git+https://example.test/boards\n",
		"conftest.py":      "import views\n",
		"views.py":         "from boards.kinds import Board, cached\nclass Mine(Board): pass\n@cached(60)\ndef page(): pass\n",
		"late.py":          "from boards import Pin\n",
		"test_boards.py": `import contextlib, views
def test_loads(): import late
def test_class(): views.Mine()
def test_decorated():
    with contextlib.suppress(Exception): views.page()
`,
	}), privateIndex(t, nil))
	var passed []string
	for _, test := range f.extend(t.Context(), f.suites()["."], nil).Passing() {
		passed = append(passed, test.Name)
	}
	if got := strings.Join(passed, " "); got != "test_app.py::test_parse test_boards.py::test_loads" {
		t.Errorf("passed: %s", got)
	}
	expect(t, f.mend(), audit.Passed, "boards is imported as an empty stand-in")
}

func TestARetryOfAFailedLookUpDoesNotWait(t *testing.T) {
	t.Parallel()
	f := load(t, small(map[string]string{
		"urllib3/__init__.py": "", "urllib3/retry.py": "import time\ndef back_off(): time.sleep(3600)\n",
		"test_fetch.py": `import contextlib, socket, time, urllib3.retry
def miss():
    with contextlib.suppress(OSError): socket.getaddrinfo("nowhere.invalid", 80, flags=socket.AI_NUMERICHOST)
def test_fetch():
    miss()
    urllib3.retry.back_off()
    assert False, "no page"
def test_own_sleep():
    miss()
    start = time.monotonic()
    time.sleep(0.1)
    assert time.monotonic() - start >= 0.1
`,
	}))
	failed := f.extend(t.Context(), f.suites()["."], nil).With(suite.Failed)
	if len(failed) != 1 || failed[0].Message != "AssertionError: no page, after it failed to look up nowhere.invalid" {
		t.Errorf("failed: %+v", failed)
	}
}
