package validate

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"sentinel/audit"
	"sentinel/internal/repo"
	"sentinel/validate/suite"
)

// large is a repository whose 600 tests are too many to wait for. Only one file of them is near to parse.
func large(more map[string]string) *repo.Snapshot {
	files := map[string]string{
		"app.py":              "def parse(text):\n    return eval(text)\n\n\ndef idle(text):\n    return eval(text or '0')\n",
		"other.py":            "def double(n):\n    return 2 * n\n",
		"tests/test_zzz.py":   "import app\ndef test_it(): assert app.parse('1') == 1\n",
		"tests/test_other.py": "import other\ndef test_it(): assert other.double(1) == 2\n",
	}
	for i := range 598 {
		files[fmt.Sprintf("tests/test_%02d.py", i/20)] += fmt.Sprintf("def test_%d(): pass\n", i)
	}
	maps.Copy(files, more)
	return repo.FromFiles(files)
}

func (f fixture) parseFix() audit.Change {
	return f.change(codemod, "parse", "eval(text)", "int(text)")
}

func (f fixture) together(change audit.Change) audit.Validation {
	return f.Together(f.Context(), []audit.Change{change}, f.findings)[0].Validation
}

func (f fixture) known() *baseline { return f.baseline(f.Context(), f.suites()["."]) }

func TestTheNearestTestsComeFirstAndTheWholeSuiteLast(t *testing.T) {
	t.Parallel()
	f := load(t, large(map[string]string{"tests/test_zz_far.py": "def test_it(): assert __import__('ap' + 'p').__dict__['par' + 'se']('1 + 1') == 2\n"}))
	change := f.parseFix()
	change.Validation = f.try(change)
	if expect(t, change.Validation, audit.Passed, "1 of about 601 tests have run with this change"); len(f.known().Tests) > 200 {
		t.Errorf("the first proof waited for %d tests", len(f.known().Tests))
	}
	expect(t, f.together(change), audit.Regressed, "with the whole suite, 1 newly failing test: tests/test_zz_far.py::test_it")
}

func TestARepeatAuditRunsNoTestWhateverTheResults(t *testing.T) {
	t.Parallel()
	snapshot := large(map[string]string{"tests/test_zz_far.py": "def test_it(): assert __import__('ap' + 'p').__dict__['par' + 'se']('2') == 2\n"})
	cache := t.TempDir()
	once := func() (results []audit.Validation, ran bool) {
		f := load(t, snapshot, func(o *Options) { o.Project.CacheDir = cache })
		changes := []audit.Change{f.change(codemod, "parse", "eval(text)", "str(text)"), f.parseFix(), f.change(codemod, "idle", "eval(text or '0')", "int(text or '0')")}
		before := runsIn(t, cache)
		results = append(results, audit.Validation{TestsOnChange: len(f.Executing(t.Context(), "app.py", 2))})
		for _, c := range f.Together(t.Context(), changes, f.findings) {
			results = append(results, c.Validation)
		}
		return results, !maps.Equal(before, runsIn(t, cache))
	}
	first, _ := once()
	expect(t, first[1], audit.Regressed, "1 newly failing test")
	if second, ran := once(); ran || !reflect.DeepEqual(first, second) {
		t.Errorf("tests ran: %t\nfirst: %+v\nsecond: %+v", ran, first, second)
	}
}

// runsIn gives the time at which each result of a run was saved.
func runsIn(t *testing.T, cache string) map[string]int64 {
	saved := map[string]int64{}
	files, _ := filepath.Glob(filepath.Join(cache, "test-runs", "*"))
	for _, file := range files {
		info, err := os.Stat(file)
		if err != nil {
			t.Fatal(err)
		}
		saved[file] = info.ModTime().UnixNano()
	}
	return saved
}

func TestAStoppedAuditKeepsWhatItHasProven(t *testing.T) {
	t.Parallel()
	f := load(t, large(nil))
	ctx, cancel := context.WithCancel(t.Context())
	ctx = audit.WithEvents(ctx, func(e audit.Event) {
		if e.Name == string(audit.Passed) {
			cancel()
		}
	})
	got := f.TryAll(ctx, []audit.Change{f.change(codemod, "idle", "eval(text or '0')", "int(text or '0')"), f.parseFix()}, f.findings)
	expect(t, got[0], audit.Unproven, "stopped before the tests had run")
	expect(t, got[1], audit.Passed, "and the rest have not")
}

func TestASuiteThatDoesNotFitSaysHowMuchRan(t *testing.T) {
	t.Parallel()
	// Its clock gains ten seconds with each look, so that the test need not wait.
	const conftest = "import itertools, sentinel_probe as p\np.clock = itertools.count(p.clock(), 10).__next__\np.SAVE_EVERY = 1e9\n"
	f := load(t, large(map[string]string{"conftest.py": conftest, "tests/test_00.py": "import app\ndef test_parse(): app.parse('1')\n"}))
	expect(t, f.together(f.parseFix()), audit.Passed, "the suite did not fit its limits: ")
	if b := f.known(); b.total() != 581 || b.unreached < 300 {
		t.Errorf("of %d tests, %d were left out", b.total(), b.unreached)
	}
}

func TestAPushRunsAgainOnlyWhatItCanAffect(t *testing.T) {
	t.Parallel()
	first := load(t, large(nil))
	expect(t, first.together(first.parseFix()), audit.Passed, "the whole suite ran with all the changes, and 600 tests passed")
	push := func(files map[string]string) fixture {
		return load(t, large(files), func(o *Options) { o.Project.CacheDir = first.Project.CacheDir })
	}
	for name, c := range map[string]struct {
		files map[string]string
		kept  int
	}{
		"prose":          {map[string]string{"README.md": "Hello"}, 600},
		"a test file":    {map[string]string{"tests/test_03.py": "def test_new(): pass\n"}, 580},
		"a function":     {map[string]string{"other.py": "def double(n):\n    return n + n\ndef unused(): pass\n"}, 599},
		"a constant":     {map[string]string{"other.py": "LIMIT = 1\ndef double(n):\n    return 2 * n\n"}, 0},
		"a new module":   {map[string]string{"conftest.py": ""}, 0},
		"a file of data": {map[string]string{"data.json": "{}"}, 0},
	} {
		if got := len(push(c.files).known().Tests); got != c.kept {
			t.Errorf("after a push of %s, %d tests are kept, want %d", name, got, c.kept)
		}
	}
	second := push(map[string]string{"other.py": "def double(n):\n    return n + n\n"})
	b := second.extend(t.Context(), second.suites()["."], nil)
	j := second.scoped(second.parseFix())
	if left := second.comparisonOf(j, b).notYetPassed(b.Passing()); len(b.Passing()) != 600 || len(left) != 1 || left[0].File != "tests/test_other.py" {
		t.Errorf("of %d tests, %d must run again with the change", len(b.Passing()), len(left))
	}
}

func (f fixture) scoped(change audit.Change) *trial {
	t := newTrials([]audit.Change{change}, f.findings)[0]
	f.checkScope(f.Context(), t)
	return t
}

func TestDjangosOptionsAndFixturesAreAccountedFor(t *testing.T) {
	bin, err := tools(t, false).Env(t.Context(), "django", "django==5.2.7")
	if err != nil {
		t.Fatal(err)
	}
	files := archive(t, "django")
	files["pyproject.toml"], files["calc/__init__.py"] = "", ""
	files["calc/test_broken.py"] = "import absent\ndef test(): pass\n"
	files["calc/test_classes.py"] = `import unittest
from django.test import SimpleTestCase, TestCase
class A(TestCase):
    @classmethod
    def setUpTestData(cls): raise ValueError("no data")
    def test_it(self): pass
class B(SimpleTestCase):
    def _post_teardown(self): raise ValueError("no end")
    def test_it(self): pass
class C(SimpleTestCase):
    @unittest.expectedFailure
    def test_surprise(self): pass
    async def test_waits(self): pass
`
	f := load(t, repo.FromFiles(files), func(o *Options) {
		o.Settings.TestEnvironment, o.Project.Config.Test = strings.TrimSuffix(bin, "/bin"), "python manage.py test --parallel 2 --failfast --shuffle --debug-sql"
	})
	b := f.extend(t.Context(), f.suites()["."], nil)
	var got []string
	for _, test := range b.With(suite.Failed) {
		got = append(got, test.Name+": "+test.Message)
	}
	slices.Sort(got)
	want := []string{"calc.test_classes.A.test_it: ValueError: no data", "calc.test_classes.B.test_it: ValueError: no end", "calc.test_classes.C.test_surprise: it was expected to fail"}
	if !slices.Equal(got, want) || len(b.Passing()) != 3 || !strings.Contains(b.Problem(), "'absent'") {
		t.Errorf("%d passed; failed: %q; problems: %q", len(b.Passing()), got, b.Problems)
	}
}
