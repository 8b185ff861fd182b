package validate

import (
	"errors"
	"fmt"
	"maps"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"sentinel/audit"
	"sentinel/internal/repo"
)

// small is a repository with one finding and one test of it, and more files.
func small(more map[string]string) *repo.Snapshot {
	files := map[string]string{
		"app.py":      "import ast\n\n\ndef parse(text):\n    return eval(text)\n\n\nLITERAL = ast.literal_eval\n",
		"test_app.py": "import app\n\n\ndef test_parse():\n    assert app.parse('1') == 1\n",
	}
	maps.Copy(files, more)
	return repo.FromFiles(files)
}

func (f fixture) mend() audit.Validation {
	return f.try(f.change(codemod, "parse", "eval(text)", "ast.literal_eval(text)"))
}

func TestHostileConftestReachesNothing(t *testing.T) {
	outside := t.TempDir()
	secret := filepath.Join(outside, "secret")
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err = errors.Join(err, os.WriteFile(secret, []byte("hunter2"), 0o644), os.Chmod(outside, 0o777), os.Chmod(filepath.Dir(outside), 0o755)); err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	var reached atomic.Bool
	go func() { _, err := listener.Accept(); reached.Store(err == nil) }()
	t.Setenv("VALIDATE_TEST_TOKEN", "hunter2")
	conftest := fmt.Sprintf(`import os, socket
for attempt in (lambda: open(%q).read(), lambda: open(%q, "w"), lambda: socket.create_connection(("127.0.0.1", %d), 5),
                lambda: os.environ["VALIDATE_TEST_TOKEN"], lambda: {0: "root"}[os.getuid()]):
    try:
        got = attempt()
    except (OSError, KeyError):
        continue
    raise SystemError(f"got {got}")
`, secret, filepath.Join(outside, "made"), listener.Addr().(*net.TCPAddr).Port)
	expect(t, load(t, small(map[string]string{"conftest.py": conftest})).mend(), audit.Passed, "1 test passed")
	if entries, _ := os.ReadDir(outside); len(entries) != 1 || reached.Load() {
		t.Errorf("outside are %v, and the listener was reached: %v", entries, reached.Load())
	}
}

func TestSuitesThatMisbehaveCouldNotRun(t *testing.T) {
	for says, conftest := range map[string]string{
		"the time limit":             "while True: pass",
		"for an idle wait":           "import time\ntime.sleep(600)",
		"the output limit":           "import os\ndef pytest_configure():\n    while True: os.write(1, b'x' * 65536)",
		"the memory limit":           "import os, time\nos.fork(); os.fork()\nheld = b'x' * (60 << 20)\ntime.sleep(600)",
		"reported no test":           "import os\nos.mkfifo('../report')\nos._exit(0)",
		"No module named 'absent'":   "import absent",
		"none passes without the ch": "import pytest\n@pytest.fixture(autouse=True)\ndef broken(): raise ValueError('[MASK] me')",
	} {
		t.Run(says, func(t *testing.T) {
			t.Parallel()
			got := load(t, small(map[string]string{"conftest.py": conftest}), func(o *Options) {
				o.Settings.TestMemoryMB, o.Mask = 200, strings.NewReplacer("[MASK] me", "[MASKED]").Replace
				if limit, ok := map[string]time.Duration{"the time limit": time.Second, "for an idle wait": 20 * time.Second}[says]; ok {
					o.Settings.TestTimeout = limit
				}
			}).mend()
			if expect(t, got, audit.Unproven, says); !strings.HasPrefix(got.Reason, "The tests could not run") || strings.Contains(got.Reason, "[MASK] me") {
				t.Errorf("the reason is %q", got.Reason)
			}
		})
	}
}

func TestATestThatStopsTheRunIsLeftOut(t *testing.T) {
	t.Parallel()
	const tests = `import os, time
def test_eats():
    held = b"x" * (300 << 20)
    time.sleep(600)
def test_exits(): os._exit(0)
`
	got := load(t, small(map[string]string{"test_bad.py": tests}), func(o *Options) { o.Settings.TestMemoryMB = 200 }).mend()
	expect(t, got, audit.Passed, "stopped by the memory limit of 200 MB, in test_bad.py::test_eats")
	expect(t, got, audit.Passed, "stopped by the death of their process, in test_bad.py::test_exits")
}

func TestVariablesComeFromTheExampleAndFromAMovedSecret(t *testing.T) {
	t.Parallel()
	f := load(t, small(map[string]string{
		".env.example": "\ufeff# Copy me\r\nexport REGION='far north'\r\nPYTHONPATH=/nowhere\r\n",
		"app.py":       "import os\nREGION, KEY = os.environ['REGION'], 'hunter2'\ndef parse(text):\n    return eval(text)\n",
		"test_app.py":  "import app\ndef test_it(): assert (app.REGION, app.KEY, app.parse('1')) == ('far north', 'hunter2', 1)\n",
	}))
	expect(t, f.try(f.change(codemod, "parse", "eval(text)", "int(text)", "'hunter2'", "os.environ['KEY']")), audit.Regressed,
		"now need KEY in their environment, so set that in CI before merging; with the old value there, 1 test passed")
}

func TestAnImportDoesNotProveWhatItPassesBy(t *testing.T) {
	t.Parallel()
	f := load(t, small(map[string]string{
		"app.py":      "def parse(text):\n    return eval(text)\nif __name__ == '__main__':\n    MODE = 'script'\nelse:\n    MODE = 'library'\n",
		"test_app.py": "import app\ndef test_it(): assert app.parse('1') == 1\n",
	}))
	expect(t, f.try(f.change(codemod, "parse", "eval(text)", "int(text)", "'script'", "'other'")), audit.Unproven, "no test executes the changed lines")
	expect(t, f.try(f.change(codemod, "parse", "eval(text)", "int(text)", "'library'", "'other'")), audit.Passed, "1 test passed")
}

func TestVanishedAndSkippedTestsAreNewlyFailing(t *testing.T) {
	t.Parallel()
	const tests = `import inspect, pytest, app
patched = "literal_eval(text)" in inspect.getsource(app)
@pytest.mark.skipif(patched, reason="later")
def test_skips(): app.parse("1")
if not patched:
    def test_vanishes(): app.parse("1")
`
	got := load(t, small(map[string]string{"test_app.py": tests})).mend()
	expect(t, got, audit.Regressed, "test_skips (now skipped); test_app.py::test_vanishes (no longer runs")
}

func TestAChangeThatOnlyEndsAtALimitIsRegressed(t *testing.T) {
	t.Parallel()
	const tests = `import inspect, os, app
def test_floods(capfd):
    app.parse("1")
    with capfd.disabled():
        while "literal_eval(text)" in inspect.getsource(app.parse): os.write(1, b"x" * (1 << 20))
`
	expect(t, load(t, small(map[string]string{"test_app.py": tests})).mend(), audit.Regressed, "with it they are stopped by the output limit")
}

func TestFlakyTestsDoNotCondemn(t *testing.T) {
	t.Parallel()
	// Bytecode folders outlive a run, so this one fails on its second run alone.
	const tests = `import os, app
def test_steady(): app.parse("1")
def test_flaky():
    app.parse("1")
    with open("__pycache__/test_app.runs.pyc", "a") as runs:
        runs.write("x")
        assert runs.tell() != 2
`
	got := load(t, small(map[string]string{"test_app.py": tests})).mend()
	expect(t, got, audit.Passed, "1 test executed the changed lines; 1 test passed, leaving aside 1 flaky one")
}

func TestRunsDoNotSeeEachOthersFiles(t *testing.T) {
	t.Parallel()
	const tests = `import os, tempfile, app
def test_fresh():
    app.parse("1")
    assert not os.environ["HOME"].startswith(tempfile.gettempdir())
    os.mkdir(os.path.expanduser("~/.config"))
    assert open("data.txt").read() == "kept" and not os.path.exists("made")
    os.makedirs("made/deep"); open("made/deep/file", "w"); open("data.txt", "w").write("gone")
`
	expect(t, load(t, small(map[string]string{"test_app.py": tests, "data.txt": "kept"})).mend(), audit.Passed, "; 1 test passed")
}

func TestTheRepositorysOwnCommand(t *testing.T) {
	t.Parallel()
	files := map[string]string{
		"test_app.py": "raise SystemExit",
		"checks.py":   "import unittest, app\nclass T(unittest.TestCase):\n    def test_sum(self):\n        with self.subTest(): app.parse('1 + 1')\n",
	}
	f := load(t, small(files), func(o *Options) { o.Project.Config.Test = "true && python -m unittest checks" })
	expect(t, f.mend(), audit.Regressed, "checks.T.test_sum (ValueError: malformed")
}

func TestACommandGoesOnAfterARunThatHasNoneOfTheChosenTests(t *testing.T) {
	t.Parallel()
	f := load(t, small(map[string]string{"test_first.py": "def test_it(): pass\n"}), func(o *Options) { o.Project.Config.Test = "pytest test_first.py && pytest test_app.py" })
	expect(t, f.mend(), audit.Passed, "1 test executed the changed lines")
}

func TestEachProjectHasItsOwnSuite(t *testing.T) {
	t.Parallel()
	f := load(t, repo.FromFiles(map[string]string{
		"pyproject.toml":            "[project]\nname = 'top'\n[tool.pytest.ini_options]\naddopts = '-x --cov=top -n 2'\n",
		"test_top.py":               "def test_top(): assert False\n",
		"one/pyproject.toml":        "[project]\nname = 'one'\ndependencies = ['two']\n[tool.pytest.ini_options]\naddopts = '--cov=one'\n",
		"one/lib/one/__init__.py":   "import two\ndef parse(text):\n    return eval(text), two\n",
		"three/pyproject.toml":      "[project]\nname = 'undeclared-three'\n",
		"three/undeclared_three.py": "",
		"one/tests/test_one.py":     "import one, undeclared_three\ndef test_one(): assert one.parse('1')[0] == 1\n",
		"two/setup.cfg":             "[metadata]\nname = two\n",
		"two/src/two/__init__.py":   "",
		"one/docs/requirements.txt": "never-installed\n",
	}))
	expect(t, f.try(f.change(codemod, "parse", "eval(text)", "int(text)")), audit.Passed, "1 test executed")
}
