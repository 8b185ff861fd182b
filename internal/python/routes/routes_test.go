package routes_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"sentinel/internal/project/projecttest"
	"sentinel/internal/python/routes"
)

func describe(r routes.Route) string {
	parts := []string{string(r.Framework), strings.Join(r.Methods, ","), r.Path, r.Handler.Name, r.Access().String()}
	add := func(holds bool, text string) {
		if holds {
			parts = append(parts, text)
		}
	}
	add(!r.Mounted, "unmounted")
	add(r.Public, "public")
	for _, g := range r.Skipped {
		add(true, "skips:"+g.Name)
	}
	for _, p := range r.Parameters {
		add(true, fmt.Sprintf("%s:%s:%s%s", p.In, p.Name, p.Type, map[bool]string{false: "?"}[p.Required]))
	}
	for _, record := range r.Records {
		add(true, record.Model+"["+[]string{"unchecked", "maybe", "checked"}[record.Owner]+
			map[bool]string{true: ",chosen"}[record.Chosen]+map[bool]string{true: ",changed"}[record.Changed]+"]")
	}
	return strings.Join(strings.Fields(strings.Join(parts, " ")), " ") + "\n"
}

// A fixture's header is its table.
func TestTables(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*.txtar")
	for _, path := range paths {
		files, want := projecttest.Archive(t, path)
		table, err := routes.Build(t.Context(), projecttest.Open(t, files).Index)
		got := ""
		for _, r := range table {
			got += describe(r)
		}
		if diff := cmp.Diff(strings.Split(want, "\n"), strings.Split(got, "\n")); diff != "" || err != nil {
			t.Errorf("%s: %v\n%s", path, err, diff)
		}
	}
}

func TestURL(t *testing.T) {
	table, _ := routes.Build(t.Context(), projecttest.Open(t, map[string]string{"urls.py": `
from django.urls import path, re_path
def view(request, **named): pass
urlpatterns = [path("a/<int:n>/<path:rest>", view), re_path(r"^b/(?P<n>\d+)/(?P<name>[\w.]+)\.txt$", view)]
`}).Index)
	var got []string
	for _, r := range table.At("urls.py", 3) {
		got = append(got, r.URL(func(p routes.Parameter) string { return p.Type + " /" }))
	}
	if diff := cmp.Diff([]string{"/a/int%20%2F/path%20/", "/b/int%20%2F/str%20%2F.txt"}, got); diff != "" {
		t.Error(diff)
	}
}

// Code that would fail when run must not fail the table: each call loses or spreads its arguments, or names the wrong thing.
func TestOddCodeDoesNotPanic(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*.txtar")
	random := rand.New(rand.NewPCG(1, 2))
	odd := []string{"", "*a", "**a", "None", "app", "router, router", "[]", "a for a in b", "lambda: 0", "''", "urlpatterns"}
	built := 0
	for _, path := range paths {
		for range 100 {
			files := projecttest.Files(t, path)
			for _, name := range slices.Sorted(maps.Keys(files)) {
				files[name] = innermost.ReplaceAllStringFunc(files[name], func(call string) string {
					if random.IntN(4) > 0 {
						return call
					}
					return "(" + odd[random.IntN(len(odd))] + ")" + call[len(call)-1:]
				})
			}
			table, _ := routes.Build(t.Context(), projecttest.Open(t, files).Index)
			built += len(table)
		}
	}
	if built < 1000 {
		t.Errorf("only %d routes were built, so the changes break too much to test anything", built)
	}
}

var innermost = regexp.MustCompile(`\([^()\n]*\)[^:]`)

func FuzzBuild(f *testing.F) {
	paths, _ := filepath.Glob("testdata/*.txtar")
	for _, path := range paths {
		for _, content := range projecttest.Files(f, path) {
			f.Add(content)
		}
	}
	f.Fuzz(func(t *testing.T, content string) {
		table, _ := routes.Build(t.Context(), projecttest.Open(t, map[string]string{"app.py": content}).Index)
		for _, r := range table {
			r.URL(func(p routes.Parameter) string { return p.Name })
			if len(table.At("app.py", r.Handler.Node.Line())) == 0 {
				t.Errorf("%s is not found at its own line", r.Handler.Name)
			}
		}
	})
}
