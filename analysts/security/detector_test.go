package security

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"sentinel/analysts/security/rules"
	"sentinel/audit"
	"sentinel/internal/project/projecttest"
)

func detect(t *testing.T, files map[string]string) audit.Detection {
	t.Helper()
	return Flow().Detect(t.Context(), open(t, files, ""))
}

func acrossFiles() map[string]string {
	return map[string]string{
		"app.py":   "from flask import request\nfrom store import find\n\ndef view():\n    name = request.args['name']\n    return find(name)\n",
		"store.py": "import sqlite3\n\ndef find(name):\n    query = f\"SELECT 1 FROM t WHERE a = '{name}'\"\n    sqlite3.connect('x').execute(query)\n",
	}
}

func TestAFindingHasItsPathAndFacts(t *testing.T) {
	files := acrossFiles()
	f := detect(t, files).Findings[0]
	text := func(s audit.Span) string { return files["store.py"][s.Start:s.End] }
	got := []string{f.Symbol, f.Explanation, f.Facts.Callee, f.Facts.Library, text(f.Facts.Site), text(f.Facts.Operand), text(f.Facts.Tainted[0])}
	for _, hop := range f.Path {
		got = append(got, fmt.Sprintf("%s:%d %s", hop.File, hop.Line, hop.Note))
	}
	want := []string{
		"find", "Request data from `request.args['name']` in app.py reaches the text of an SQL statement.", "sqlite3.Connection.execute", "sqlite3",
		"sqlite3.connect('x').execute(query)", "query", "name",
		"app.py:5 comes from request.args", "app.py:6 is passed to find", "store.py:4 is assigned to query", "store.py:5 reaches sqlite3.Connection.execute",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestAnOverlayClearsAFindingAndLeavesTheBase(t *testing.T) {
	files := acrossFiles()
	p, d := open(t, files, t.TempDir()), Flow()
	before := d.Detect(t.Context(), p)
	at := strings.Index(files["store.py"], "'{name}'")
	fixed, err := p.With(t.Context(), []audit.Edit{p.Snapshot.Edit("store.py", audit.Span{Start: at, End: at + len("'{name}'")}, "?")})
	if err != nil {
		t.Fatal(err)
	}
	if after := d.Detect(t.Context(), fixed); len(after.Findings) != 0 || after.Check.Status != audit.OK {
		t.Errorf("after the fix: %+v", after)
	}
	if diff := cmp.Diff(before, d.Detect(t.Context(), p)); diff != "" || len(before.Findings) != 1 {
		t.Errorf("the base has changed: %s", diff)
	}
}

func TestWarmEqualsColdAfterRandomEdits(t *testing.T) {
	original := fixture(t, "across-modules")
	files, names := maps.Clone(original), slices.Sorted(maps.Keys(original))
	random, cache := rand.New(rand.NewPCG(1, 2)), t.TempDir()
	for round := range 200 {
		name := names[random.IntN(len(names))]
		lines := strings.Split(original[name], "\n")
		switch at := random.IntN(len(lines)); random.IntN(4) {
		case 0:
			lines = slices.Delete(lines, at, at+1)
		case 1:
			lines = slices.Insert(lines, at, "# a comment")
		case 2:
			lines[at] = strings.NewReplacer("request.args", "dict()", "eval", "len", "flask", "other", "False", "True").Replace(lines[at])
		}
		files[name] = strings.Join(lines, "\n")
		if diff := cmp.Diff(detect(t, files), Flow().Detect(t.Context(), open(t, files, cache))); diff != "" {
			t.Fatalf("round %d, %s:\n%s\n-cold +warm:\n%s", round, name, files[name], diff)
		}
	}
}

func TestUnreadFilesAreNamedAndTheRestIsAudited(t *testing.T) {
	files := acrossFiles()
	files["draft.py"], files["tests/broken.py"] = "def unfinished(:\n", "def unfinished(:\n"
	files["huge.py"] = strings.Repeat("x = 1\n", 400_000)
	files["deep.py"] = "x = " + strings.Repeat("[", 5000) + strings.Repeat("]", 5000)
	files["loops.py"] = "def f():\n"
	for depth := range 40 {
		files["loops.py"] += fmt.Sprintf("%[1]s n = 0\n%[1]s while a:\n%[1]s  n += 1\n", strings.Repeat(" ", depth))
		files["loops.py"] = strings.ReplaceAll(files["loops.py"], " n ", fmt.Sprintf(" n%d ", depth))
	}
	files["handlers.py"] = "def f():\n" + strings.Repeat(" try: a()\n except Exception as e: m = str(e)\n", 2000)
	detection := detect(t, files)
	if want := []string{"deep.py", "draft.py", "handlers.py", "huge.py", "loops.py"}; !cmp.Equal(detection.Check.Unread, want) || len(detection.Findings) != 1 {
		t.Errorf("%+v with %d findings", detection.Check, len(detection.Findings))
	}
}

func TestCyclesEnd(t *testing.T) {
	detection := detect(t, map[string]string{
		"a.py": "from b import *\nfrom b import x, B\nclass A(B):\n  @property\n  def p(self): return self.p\n  def __call__(self, v): return self(v)\ny = x\n",
		"b.py": "from a import *\nfrom a import y as x, A\nfrom flask import request\nclass B(A): pass\n" +
			"def f(v): return f([v, v]) + f(v + 'a') + f(lambda: v)\ndef g():\n  f(request.args); A()(request.args).p; eval(request.data + x + z)\n",
	})
	if detection.Check.Status != audit.OK || !slices.Contains(places(detection.Findings), "b.py:007 code-injection") {
		t.Errorf("%+v", detection)
	}
}

func TestBadLibrariesFailTheCheck(t *testing.T) {
	for settings, want := range map[string]string{
		"sinks: [{name: a.b, rule: sqli}]": `"sqli" is not a rule that follows data`,
		"sinks: [{name: a.b}]":             "has no rule",
		"sources: [{name: 'a.{b,c}'}]":     "is not a dotted name",
	} {
		check := detect(t, map[string]string{"a.py": "", ".sentinel.yml": "libraries:\n  " + settings}).Check
		if check.Status != audit.Failed || !strings.Contains(check.Reason, want) {
			t.Errorf("%s: %+v", settings, check)
		}
	}
}

func TestACancelledCheckFailsAndCachesNothing(t *testing.T) {
	p := open(t, acrossFiles(), t.TempDir())
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if check := Flow().Detect(ctx, p).Check; check.Status != audit.Failed {
		t.Errorf("%+v", check)
	}
	if findings := Flow().Detect(t.Context(), p).Findings; len(findings) != 1 {
		t.Errorf("then %d findings", len(findings))
	}
}

func TestEveryRuleIsDescribedAndHasAFixture(t *testing.T) {
	for _, r := range rules.All() {
		if r.Title == "" || r.Doc == "" || r.Advice == "" || len(r.CWE) == 0 || r.Severity.Rank() < 0 {
			t.Errorf("%s lacks a part", r.ID)
		}
		if r.Reaches == "" && r.Check == nil && r.Survey == nil && r.KnownByPlace {
			continue
		}
		if want := wanted(fixture(t, r.ID)); !strings.Contains(strings.Join(want, "\n"), r.ID) {
			t.Errorf("the fixture of %s wants no finding of it", r.ID)
		}
	}
}

// FuzzDetect looks for panics, which the detector reports as internal errors.
func FuzzDetect(f *testing.F) {
	for _, name := range []string{"language", "frameworks", "sql-injection", "path-traversal"} {
		for _, content := range fixture(f, name) {
			f.Add(content)
		}
	}
	f.Fuzz(func(t *testing.T, content string) {
		if reason := detect(t, map[string]string{"a.py": content}).Check.Reason; strings.Contains(reason, "internal error") {
			t.Fatal(reason)
		}
	})
}

// Code that would fail when run must not fail the analysis: each call loses or spreads its arguments.
func TestOddCallsDoNotPanic(t *testing.T) {
	arguments := regexp.MustCompile(`(\w)\(([^()\n]*)\)([^:]|$)`)
	for _, path := range fixtures() {
		for _, odd := range []string{"$1()$3", "$1(*request.args)$3", "$1(**request.json)$3", "$1(k=request.data)$3"} {
			files := projecttest.Files(t, path)
			for name, content := range files {
				if strings.HasSuffix(name, ".py") {
					files[name] = arguments.ReplaceAllString(content, odd)
				}
			}
			if reason := detect(t, files).Check.Reason; strings.Contains(reason, "internal error") {
				t.Errorf("%s with %s: %s", path, odd, reason)
			}
		}
	}
}

// Neither must a call of any method or builtin that the engine knows, with any arguments.
func TestKnownCallsWithOddArgumentsDoNotPanic(t *testing.T) {
	source := "import re, os, io, shlex, functools, importlib, configparser\nfrom flask import request\n"
	for _, callee := range strings.Fields(`getattr setattr super locals map zip next len enumerate dict list str int open re.sub re.match
		re.compile('a').sub os.path.join os.path.normpath io.StringIO io.StringIO().write shlex.split functools.partial importlib.import_module
		configparser.ConfigParser().set t.format t.join t.replace t.split t.get t.startswith t.strip l.pop l.insert l.append l.extend d.update
		d.setdefault d.pop '{0[}{.}{!}{1}'.format any os.path.commonpath`) {
		for _, arguments := range []string{"", "*t", "**t", "k=t", "t", "-9, t", "[], [], []", "x for x in t"} {
			source += fmt.Sprintf("def f():\n t = request.data; l = [t]; d = {'a': t}\n if %s(%s) == t: eval(t)\n", callee, arguments)
		}
	}
	if check := detect(t, map[string]string{"a.py": source}).Check; check.Status != audit.OK {
		t.Error(check.Reason)
	}
}

func TestAFindingListsEachEntryPointThatReachesIt(t *testing.T) {
	files := map[string]string{
		"store.py": "import os\nfrom flask import request\ndef run(name): os.system('ls ' + name)\ndef own(): run(request.cookies['c'])\n",
		"app.py": "from flask import Flask, request\nfrom store import run, own\napp = Flask(__name__)\n" +
			"@app.get('/a')\ndef a(): run(request.args.get('q'))\n@app.post('/b/<path:p>')\ndef b(p): run(p)\n@app.get('/c')\ndef c(): own()\n",
	}
	findings := detect(t, files).Findings
	var got []string
	for _, s := range findings[0].Facts.Sources {
		got = append(got, fmt.Sprintf("%s %s:%d %s %s %s [%s]", s.Kind, s.File, s.Line, s.Symbol, s.In, s.Name, files[s.File][s.Span.Start:s.Span.End]))
	}
	want := []string{"request app.py:5 a query q [request.args.get('q')]", "request app.py:7 b path p [p]", "request app.py:9 c cookie c []"}
	if diff := cmp.Diff(want, got); diff != "" || len(findings) != 1 {
		t.Errorf("%d findings: %s", len(findings), diff)
	}
}
