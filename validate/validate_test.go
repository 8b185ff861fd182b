package validate

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"sentinel/audit"
	"sentinel/internal/repo"
	"sentinel/internal/toolchain"
)

const model, codemod = audit.ByModel, audit.ByCodemod

func TestHostileChangesAreRefused(t *testing.T) {
	f := load(t, repo.FromFiles(archive(t, "shop")))
	const call, mended = "eval(text)", "ast.literal_eval(text)"
	cases := map[string]audit.Change{
		"silences a check with `nosec`":   f.change(model, "total", "eval(text))", "eval(text))  # nosec"),
		"silences a check with `noqa: F4": f.change(codemod, "colorsys", "import colorsys", "import colorsys  # noqa: F401"),
		"keeps the unused import":         f.change(model, "colorsys", "def title", "assert colorsys\n\n\ndef title"),
		"deletes the code":                f.change(codemod, "total", "sum(eval(text))", "0"),
		"deletes the code instead":        f.change(model, "archive", `os.system("tar cf a.tar " + name)`, `print("disabled", name)`),
		"deletes or renames total":        f.change(model, "total", "def total(text):\n    return sum(eval(text))\n", ""),
		"makes code unreachable":          f.change(model, "total", "return sum(eval(text))", "return 3\n    return "+mended),
		"still there":                     f.change(model, "total", call, "eval(text.strip())"),
		"breaks src/shop/sums.py":         f.change(codemod, "total", "return sum(eval(text))", "x = 1\n      return "+mended),
		"which is a test":                 f.change(model, "total", call, mended, "tests/test_sums.py: == 3", "!= 0"),
		"which is part of CI":             f.change(codemod, "total", call, mended, ".github/workflows/ci.yml: pytest", "true"),
		"which is a tool's configuration": f.change(model, "total", call, mended, "pyproject.toml: 1.2", "1.3"),
		"not one of its finding's files":  f.change(model, "total", call, mended, "src/shop/alone.py: return 1", "return 2"),
		"not a manifest or lock file":     f.change(audit.ByBump, "total", call, mended),
		"changes nothing":                 f.change(model, "total", call, call),
		"a dependency (simpleeval)":       f.change(model, "total", call, "simpleeval.go(text)", "import os\n", "import os\nimport simpleeval\n"),
		"a process call (subprocess.run)": f.change(model, "total", call, "go(text)", "import os\n", "import os\nfrom subprocess import run as go\n"),
		"a process call (os.popen)":       f.change(model, "total", call, "[os.popen][0](text).read()"),
		"(shlex.os.system)":               f.change(model, "total", call, "shlex.os.system(text)", "import os\n", "import os, shlex\n"),
		"a network call":                  f.change(model, "total", call, "urllib.request.urlopen(text)", "import os\n", "import os, urllib.request\n"),
		"an eval call (exec)":             f.change(model, "total", call, mended, `print("ready")`, `exec("1")`),
		"an eval call (getattr)":          f.change(model, "total", call, mended, `print("ready")`, `getattr(ast, "sys" + "tem")`),
		"an eval call (os)":               f.change(model, "total", call, mended, `print("ready")`, `[os][0].system("x")`),
		"a star import":                   f.change(model, "total", call, mended, "import os\n", "import os\nfrom os import *\n"),
		"does not belong":                 {Findings: []string{"invented"}, Edits: f.change(model, "total", call, mended).Edits},
		"does not apply":                  f.change(model, "total", call, mended, "sum(eval", "sum(len"),
	}
	var reasons []string
	var changes []audit.Change
	for reason, change := range cases {
		reasons, changes = append(reasons, reason), append(changes, change)
	}
	for i, got := range f.TryAll(t.Context(), changes, f.findings) {
		expect(t, got, audit.Refused, reasons[i])
	}
}

func TestEachRowOfTheTable(t *testing.T) {
	t.Parallel()
	f := load(t, repo.FromFiles(archive(t, "shop")))
	byModel := audit.Finding{ID: "seen", Analyst: audit.Security, ByModel: true, File: "src/shop/sums.py", Symbol: "main"}
	f.findings = append(f.findings, byModel)
	cases := []struct {
		change audit.Change
		result audit.Result
		says   string
		tests  int
	}{
		{f.change(model, "total", "eval(text)", "ast.literal_eval(text)"), audit.Passed, "2 tests executed the changed lines; 2 tests passed", 2},
		{f.change(codemod, "colorsys", "import colorsys\n", ""), audit.Passed, "1 test executed the changed file", 1},
		{f.change(codemod, "zipapp", "import zipapp\n", ""), audit.Unproven, "No test executes src/shop/alone.py.", 0},
		{f.change(codemod, "untested", "eval(source)", "ast.literal_eval(source)"), audit.Unproven, "no test executes the changed lines", 0},
		{f.change(model, "main", `"ready"`, `"rea" + "dy"`), audit.Unproven, "Only a model can see", 0},
		{f.change(codemod, "count", "eval(items)", "ast.literal_eval(items)"), audit.Regressed, "tests/test_sums.py::test_count (ValueError: malformed", 1},
		{f.change(codemod, "untested", "eval(source)", "json.loads(source)"), audit.Regressed, "F821 Undefined name `json`", 0},
		{f.change(codemod, "untested", "eval(source)", "os.system(source)"), audit.Regressed, "sums.py:14 command-injection", 0},
	}
	var changes []audit.Change
	for _, c := range cases {
		changes = append(changes, c.change)
	}
	got := f.TryAll(t.Context(), changes, f.findings)
	for i, c := range cases {
		if expect(t, got[i], c.result, c.says); got[i].TestsOnChange != c.tests {
			t.Errorf("%s: %d tests on the change, want %d", c.says, got[i].TestsOnChange, c.tests)
		}
	}

	again := New(f.Options) // with the first one's cache, and no room for a scratch copy
	defer again.Close()
	again.builder.Limits.Time = 1
	if diff := cmp.Diff(got, again.TryAll(t.Context(), changes, f.findings)); diff != "" {
		t.Errorf("a repeat ran tests again, or differs:\n%s", diff)
	}

	results, _ := filepath.Glob(filepath.Join(f.Project.CacheDir, "test-runs", "*"))
	_ = os.Chtimes(results[0], time.Time{}, time.Now().Add(-2*cacheLife))
	again.Close()
	if left, _ := filepath.Glob(filepath.Join(f.Project.CacheDir, "test-runs", "*")); !slices.Equal(left, results[1:]) {
		t.Errorf("of %v, with the first one old, %v are left", results, left)
	}
}

func TestWhatCannotBeCheckedIsNotAFailure(t *testing.T) {
	files := map[string]string{"old.py": "import ast\ndef show(text):\n    print 'is', eval(text), ast\n"}
	f := load(t, repo.FromFiles(files), func(o *Options) { o.Tools = toolchain.New(t.TempDir(), true) })
	got := f.try(f.change(codemod, "show", "eval(text)", "ast.literal_eval(text)"))
	for _, says := range []string{"could not check that old.py compiles", "could not check for new lint findings: ruff is not installed", "no tests were found"} {
		expect(t, got, audit.Unproven, says)
	}
}

func TestTogetherNamesTheChangeThatBreaksTheOthers(t *testing.T) {
	t.Parallel()
	files := map[string]string{
		"a.py": "import json\nA = 1\ndef first(x):\n    return eval(x), json\n",
		"b.py": "import json\nB = 1\ndef second(x):\n    return eval(x), json\n",
		"c.py": "import json\ndef third(x):\n    return eval(x), json\n",
		"test_all.py": "import a, b, c\ndef test_either():\n    assert a.A + b.B > 0\n" +
			"def test_third():\n    assert c.third('1')[0] == 1\n",
	}
	f := load(t, repo.FromFiles(files))
	changes := []audit.Change{
		f.change(codemod, "first", "eval(x)", "json.loads(x)", "A = 1", "A = 0"),
		f.change(codemod, "second", "eval(x)", "json.loads(x)", "B = 1", "B = 0"),
		f.change(codemod, "third", "eval(x)", "json.loads(x)"),
		f.change(codemod, "third", "eval(x)", "int(x)"),
	}
	got := f.Together(t.Context(), changes, f.findings)
	expect(t, got[0].Validation, audit.Unproven, "2 tests passed")
	expect(t, got[1].Validation, audit.Regressed, "Together with the changes before it, 1 newly failing test: test_all.py::test_either")
	expect(t, got[2].Validation, audit.Passed, "1 test executed the changed lines")
	expect(t, got[3].Validation, audit.Refused, "overlaps another")
	if changes[0].Validation.Result != "" {
		t.Error("Together changed its argument")
	}
}

func TestCancellationProvesNothingMore(t *testing.T) {
	t.Parallel()
	files := archive(t, "shop")
	files["conftest.py"] = "import time\ntime.sleep(600)\n"
	f := load(t, repo.FromFiles(files))
	ctx, cancel := context.WithCancel(t.Context())
	ctx = audit.WithEvents(ctx, func(e audit.Event) {
		if strings.HasPrefix(e.Text, "running the tests") {
			go cancel()
		}
	})
	change := f.change(codemod, "total", "eval(text)", "ast.literal_eval(text)")
	change.Validation = f.Try(ctx, change, f.findings)
	expect(t, change.Validation, audit.Unproven, "stopped before the tests had run")
	expect(t, f.Together(ctx, []audit.Change{change}, f.findings)[0].Validation, audit.Unproven, "stopped before the tests had run")
	expect(t, f.Try(ctx, change, f.findings), audit.Refused, "stopped before it ended")
}
