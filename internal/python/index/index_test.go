package index

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"sentinel/audit"
	"sentinel/internal/memo"
	"sentinel/internal/repo"
)

func build(t *testing.T, cache string, files map[string]string) *Index {
	t.Helper()
	x, err := Build(t.Context(), repo.FromFiles(files), slices.Collect(maps.Keys(files)), cache)
	if err != nil {
		t.Fatal(err)
	}
	return x
}

func TestImportsFindTheNearestFile(t *testing.T) {
	files := map[string]string{}
	for _, path := range strings.Fields("one/app.py one/db.py two/app.py two/db.py src/p/__init__.py src/p/html.py src/p/q.py src/p/flask/__init__.py tests/t.py ns/m.py") {
		files[path] = ""
	}
	x := build(t, "", files)
	for _, c := range [][3]string{
		{"one/app.py", "db", "one/db.py"}, {"two/app.py", "db", "two/db.py"}, {"tests/t.py", "p.q", "src/p/q.py"},
		{"src/p/q.py", "html", ""}, {"src/p/q.py", ".html", "src/p/html.py"}, {"src/p/q.py", "flask", ""},
		{"src/p/flask/__init__.py", "..", "src/p/__init__.py"}, {"tests/t.py", "ns.m", "ns/m.py"}, {"tests/t.py", "q", ""},
	} {
		got := ""
		if p, ok := x.Find(x.Module(c[0]), c[1]); ok {
			got = p.Module.Path
		}
		if got != c[2] {
			t.Errorf("%s imports %s from %q, want %q", c[0], c[1], got, c[2])
		}
	}
}

func TestUsesAcrossModules(t *testing.T) {
	x := build(t, "", map[string]string{
		"p/__init__.py": "from .a import f\nfrom . import a\n",
		"p/a.py":        "import json\ndef f(): pass\nclass A:\n    def m(self): pass\nclass B(A):\n    def n(self): self.m()\n",
		"b.py":          "import p.a\nfrom p import f\ndef g(o):\n    f(p.a.json); o.m()\n    b = p.a.B()\n    b.m()\n",
		"c.py":          "from p.a import *\nf()\n",
	})
	a := x.Module("p/a.py")
	var got []string
	for _, r := range slices.Concat(x.Callers(a.Symbol("f")), x.Callers(a.Symbol("A.m"))) {
		got = append(got, r.Module.Path+" "+r.Node.Text())
	}
	for _, i := range x.Importers(a, "json") {
		got = append(got, i.Module.Path+" "+i.Node.Text())
	}
	if diff := cmp.Diff([]string{"b.py f", "c.py f", "b.py b.m", "p/a.py self.m", "b.py o.m", "b.py p.a.json", "c.py *"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestBindingsAndUses(t *testing.T) {
	m := build(t, "", map[string]string{"a.py": "x = 1\ndef f():\n    global x\n    x += 2\n    g(x=o.x)\ndef h(x):\n    return x\nprint(x)\n"}).Module("a.py")
	uses := m.Scope().Uses("x")
	if len(m.Scope().Bindings("x")) != 2 || len(uses) != 2 || uses[0].Line() != 4 || uses[1].Line() != 8 {
		t.Errorf("bindings %v, uses %v", m.Scope().Bindings("x"), uses)
	}
}

func TestNonlocalBindsInTheNearestFunctionThatHasTheName(t *testing.T) {
	m := build(t, "", map[string]string{"a.py": "x = 0\ndef f():\n x = 1\n def g():\n  def h():\n   nonlocal x\n   x = 2\n"}).Module("a.py")
	if inF := m.Inside(m.Symbol("f").Node).Own("x"); len(inF) != 2 || len(m.Scope().Own("x")) != 1 {
		t.Errorf("f binds x %d times", len(inF))
	}
}

func TestChunks(t *testing.T) {
	m := build(t, "", map[string]string{"a.py": "import a\nb = 1\n@d\nclass C(B):\n    x = 1\n    @p\n    def f(self):\n        pass\nmain()\n"}).Module("a.py")
	var got []string
	for _, c := range m.Chunks() {
		got = append(got, fmt.Sprint(c.Symbol, ":", c.Line, c.EndLine))
	}
	if diff := cmp.Diff([]string{":1 2", "C:3 5", "C.f:6 8", ":9 9"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestCachedTreesEqualParsedOnesEvenWhenDamaged(t *testing.T) {
	cache, files := t.TempDir(), map[string]string{"a.py": "def f(): pass # c\n" + strings.Repeat("\n", minCached), "bad.py": "def (:", "notes.txt": "("}
	for round := range 3 {
		x := build(t, cache, files)
		if a := x.Module("a.py"); a.Symbol("f") == nil || len(a.Tree().Comments()) != 1 || len(x.Unread()) != 1 {
			t.Fatalf("round %d: unread %v", round, x.Unread())
		}
		if round == 1 {
			entries, _ := filepath.Glob(filepath.Join(cache, "trees", "*"))
			if err := os.Truncate(entries[0], 100); err != nil {
				t.Fatal(err)
			}
		}
	}
}

func TestOverlaysShareUnchangedModules(t *testing.T) {
	files := map[string]string{"a.py": "def f(): pass\n", "b.py": ""}
	x, snapshot := build(t, "", files), repo.FromFiles(files)
	patched, _ := snapshot.With([]audit.Edit{snapshot.Edit("a.py", audit.Span{Start: 4, End: 5}, "g")})
	next, _ := x.With(t.Context(), patched)
	if next.Module("b.py") != x.Module("b.py") || next.Module("a.py").Symbol("g") == nil || x.Module("a.py").Symbol("f") == nil {
		t.Error("the overlay is wrong")
	}
}

func TestTheTreeCacheKeepsOnlyCurrentContents(t *testing.T) {
	cache := t.TempDir()
	memo.In(cache, "trees", "an earlier build").Save([]byte("tree"))
	padding := strings.Repeat("\n", minCached)
	for _, edited := range []string{"a = 1\n", "a = 2\n", "a = 3\n"} {
		x, err := Build(t.Context(), repo.FromFiles(map[string]string{"a.py": edited + padding, "b.py": padding, "small.py": edited}),
			[]string{"a.py", "b.py", "small.py"}, cache)
		if err != nil || len(x.Unread()) > 0 {
			t.Fatal(err)
		}
		if trees, _ := os.ReadDir(filepath.Join(cache, "trees")); len(trees) != 2 {
			t.Fatalf("%d trees are cached for 2 large files", len(trees))
		}
	}
}
