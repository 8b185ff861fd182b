package flow

import (
	"slices"
	"testing"

	"sentinel/internal/python/index"
	"sentinel/internal/python/syntax"
	"sentinel/internal/repo"
)

// The rules' fixtures in analysts/security test what the engine follows. These tests cover what it offers besides.

func engineFor(t *testing.T, files map[string]string) (*Engine, *index.Module) {
	t.Helper()
	x, err := index.Build(t.Context(), repo.FromFiles(files), []string{"a.py", "b.py"}, "")
	if err != nil {
		t.Fatal(err)
	}
	model, err := Compile(nil)
	if err != nil {
		t.Fatal(err)
	}
	return New(x, model, Project{}), x.Module("a.py")
}

func TestConstantsFoldAsInPython(t *testing.T) {
	for expression, want := range map[string]any{
		"7 * 6 - 2 > 39": true, "7 // 2": int64(3), "-7 // 2": nil, "1 == True": nil, "'1' == 1": false, "'b' not in 'abc'": false,
		"'abcd'[1:-1]": "bc", "'abcd'[:1]": "a", "'abcd'[::2]": nil, "'é'[0]": nil, "('a', 'b')[-1]": "b", "{'k': 1}['k']": int64(1),
		"'%s-%s%%' % ('a', 1)": "a-1%", "'{1}{0}{{'.format('a', 'b')": "ba{", "f'{LIMIT}!'": "5!", "'A b'.lower().split(' ')[0]": "a",
		"'' or 'x'": "x", "0 and unknown": int64(0), "unknown or 1": nil, "1 if LIMIT else 2": int64(1), "changing": nil,
	} {
		e, m := engineFor(t, map[string]string{"a.py": "from b import LIMIT, changing\n" + expression, "b.py": "LIMIT = 5\nchanging = 1\n"})
		statements := slices.Collect(m.Root().Find(syntax.ExpressionStatement))
		r := e.newSolver().newRun(&task{reads: &footprint{}})
		if got := r.newFrame(m, m.Scope()).eval(statements[0].First()).Constant(); got != want {
			t.Errorf("%s is %#v, want %#v", expression, got, want)
		}
	}
}

func TestAnEditChangesOnlyTheNamesThatItTouches(t *testing.T) {
	digest := func(source string) Digest {
		e, m := engineFor(t, map[string]string{"a.py": source, "b.py": ""})
		return e.Digest(m)
	}
	changed := digest("def f(): return 1\ndef g(): return 1\nclass A(B): pass\nclass C(D): pass\n").
		Changed(digest("# new\ndef f(): return 1\ndef g(): return 2\nclass A(B): pass\nclass C(D): x = 1\n"), 0)
	for read, want := range map[Dependency]bool{
		{0, 1 << groupOf("f")}: false, {0, 1 << groupOf("g")}: true, {1, Everything}: false, {0, Everything}: true,
		searchFor("g"): false, searchFor("B"): false, searchFor("D"): true,
	} {
		if changed.Meets(Dependencies{read}) != want {
			t.Errorf("that %b meets %b is not %t", changed, read, want)
		}
	}
}

func TestFixesHost(t *testing.T) {
	for lead, want := range map[string]bool{
		"": false, "/": false, "//": false, "https://": false, "https://example.com": false, "https://example.com:": false, Hole: false,
		"https://example.com/": true, "https://example.com?q=": true, "/users/": true, Hole + "/": true,
	} {
		if FixesHost(lead) != want {
			t.Errorf("FixesHost(%q) is not %t", lead, want)
		}
	}
}
