package models_test

import (
	"fmt"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"sentinel/analysts/security/models"
	"sentinel/analysts/security/rules"
	"sentinel/internal/project/projecttest"
	"sentinel/internal/python/flow"
	"sentinel/internal/python/flow/model"
	"sentinel/internal/python/index"
)

// libraries returns the built-in ones, and last the module probe, from which fixtures take a request's data.
func libraries(t *testing.T) []model.Library {
	t.Helper()
	all, err := models.BuiltIn()
	if err != nil {
		t.Fatal(err)
	}
	return append(slices.Clone(all), model.Library{Sources: []model.Source{
		{Name: "probe.x"}, {Name: "probe.body", Parsed: true}, {Name: "probe.upload", Upload: true},
	}})
}

// flows lists what the engine finds, before any merging. A doubt is marked "?". Values of unknown origin count only in a library.
func flows(t *testing.T, x *index.Index, m *flow.Model) []string {
	t.Helper()
	var found []string
	isLibrary := x.Module("setup.py") != nil
	engine := flow.New(x, m, flow.Project{IsLibrary: isLibrary})
	for _, module := range x.Modules() {
		for _, f := range engine.Analyse(t.Context(), module).Flows {
			if f.Kind != flow.Unseen && f.Kind != flow.Untraced || isLibrary {
				found = append(found, fmt.Sprintf("%s:%03d %s%s", f.File, f.Path[len(f.Path)-1].Line, f.Rule, "?"[:min(len(f.Doubt)+len(f.Doubts), 1)]))
			}
		}
	}
	slices.Sort(found)
	return slices.CompactFunc(found, func(a, b string) bool { return a == b || a == b+"?" })
}

func wanted(files map[string]string) []string {
	var want []string
	marker := regexp.MustCompile(`# want (.+)`)
	for name, content := range files {
		for i, line := range strings.Split(content, "\n") {
			if match := marker.FindStringSubmatch(line); match != nil {
				for id := range strings.FieldsSeq(match[1]) {
					want = append(want, fmt.Sprintf("%s:%03d %s", name, i+1, id))
				}
			}
		}
	}
	return slices.Sorted(slices.Values(want))
}

// Each library's fixture has just the findings that it marks, and has others without any one of the library's entries.
func TestEveryEntryMattersToItsFixture(t *testing.T) {
	paths, _ := filepath.Glob("*.yml")
	for i, path := range paths {
		name := strings.TrimSuffix(path, ".yml")
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			files, all := projecttest.Files(t, "testdata/"+name+".txtar"), libraries(t)
			x, want := projecttest.Open(t, files).Index, wanted(files)
			m, err := flow.Compile(rules.Following(), all...)
			if err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(want, flows(t, x, m)); diff != "" {
				t.Fatalf("-want +got:\n%s", diff)
			}
			if name != "defaults" { // which would stand in for a missing entry
				all[slices.Index(paths, "defaults.yml")] = model.Library{}
				m, _ = flow.Compile(rules.Following(), all...)
				want = flows(t, x, m)
			}
			for section, entries := range reflect.ValueOf(&all[i]).Elem().Fields() {
				whole := reflect.ValueOf(entries.Interface())
				for n := range whole.Len() {
					entries.Set(reflect.AppendSlice(whole.Slice3(0, n, n), whole.Slice(n+1, whole.Len())))
					if m, err := flow.Compile(rules.Following(), all...); err == nil && slices.Equal(want, flows(t, x, m)) {
						t.Errorf("nothing changes without this one of the %s: %.100v", section.Tag.Get("yaml"), whole.Index(n).Field(0))
					}
				}
				entries.Set(whole)
			}
		})
	}
}

// A name can be hidden by an alias, a wildcard or a method that the engine knows. This calls each one.
func TestEverySinkCanBeReachedByEachOfItsNames(t *testing.T) {
	all, unjudged := libraries(t), slices.Clone(rules.Following())
	for i := range unjudged {
		unjudged[i].Narrow = nil
	}
	m, err := flow.Compile(unjudged, all...)
	if err != nil {
		t.Fatal(err)
	}
	var code strings.Builder
	for _, l := range all {
		for _, s := range l.Sinks {
			for _, name := range model.Expand(s.Name) {
				if call := callOf(name, s); call != "" {
					top, _, _ := strings.Cut(call, ".")
					fmt.Fprintf(&code, "def f%d(thing):\n    import %s\n    from probe import x\n    %s  # want %s\n", code.Len(), strings.Replace(top, "thing", "os", 1), call, s.Rule)
				}
			}
		}
	}
	files := map[string]string{"calls.py": code.String()}
	lines, found := strings.Split(code.String(), "\n"), flows(t, projecttest.Open(t, files).Index, m)
	for _, want := range wanted(files) {
		if !slices.Contains(found, want) && !slices.Contains(found, want+"?") {
			line, _ := strconv.Atoi(strings.Fields(strings.TrimPrefix(want, "calls.py:"))[0])
			t.Error(lines[line-1])
		}
	}
}

// callOf writes a call that passes x to a sink. Names that stand for no call are left to the fixtures.
func callOf(name string, s model.Sink) string {
	if s.Template != "" || strings.ContainsAny(name, "<=") || strings.HasSuffix(name, "__getitem__") {
		return ""
	}
	name = strings.ReplaceAll(name, "*", "thing")
	argument, _, _ := strings.Cut(s.Args, " ")
	position, err := strconv.Atoi(argument)
	switch {
	case argument == "self":
		dot := strings.LastIndex(name, ".")
		return strings.Replace(name[:dot]+"(x)", "thing(x)", "probe.x", 1) + name[dot:] + "()"
	case argument == "**":
		argument = "**x"
	case err == nil || argument == "" || argument == "*":
		argument = strings.Repeat("0, ", position) + "x"
	default:
		argument += "=x"
	}
	if conditions := strings.Fields(s.If); len(conditions) > 0 {
		argument += ", " + conditions[len(conditions)-1] + "=True"
	}
	return name + "(" + argument + ")"
}
