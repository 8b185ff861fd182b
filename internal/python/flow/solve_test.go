package flow

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"sentinel/internal/python/flow/model"
	"sentinel/internal/python/index"
	"sentinel/internal/repo"
)

// newProbe indexes files for engines whose only source is probe.x, and whose only sink is probe.sink.
func newProbe(t *testing.T, files map[string]string) func() *Engine {
	t.Helper()
	x, err := index.Build(t.Context(), repo.FromFiles(files), slices.Sorted(maps.Keys(files)), "")
	if err != nil {
		t.Fatal(err)
	}
	m, err := Compile([]Rule{{ID: "r"}}, model.Library{Sources: []model.Source{{Name: "probe.x"}}, Sinks: []model.Sink{{Name: "probe.sink", Rule: "r"}}})
	if err != nil {
		t.Fatal(err)
	}
	return func() *Engine { return New(x, m, Project{}) }
}

// tangle writes modules whose functions pass each other's results on at random. It also says which of them return the source.
func tangle(r *rand.Rand, n int) (files map[string]string, returnsSource []bool) {
	files, returnsSource = map[string]string{}, make([]bool, n)
	calls := make([][2]int, n)
	for i := range n {
		own := "''"
		if calls[i] = [2]int{r.IntN(n), r.IntN(n)}; r.IntN(n) < 1 {
			own, returnsSource[i] = "probe.x", true
		}
		files[fmt.Sprintf("m%02d.py", i)] = fmt.Sprintf("import probe, m%02[1]d, m%02[2]d\n"+
			"def get(c):\n  if c: return %[3]s\n  return m%02[1]d.keep(m%02[1]d.get(c)) + m%02[2]d.get(c)\n"+
			"def keep(v):\n  return m%02[2]d.keep(v + 'a') if v.isupper() else v\n"+
			"def use(c): probe.sink(get(c))\n", calls[i][0], calls[i][1], own)
	}
	for range n {
		for i, callees := range calls {
			returnsSource[i] = returnsSource[i] || returnsSource[callees[0]] || returnsSource[callees[1]]
		}
	}
	return files, returnsSource
}

func TestCyclesConvergeToOneAnswerWhoeverAsksFirst(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	for range 12 {
		files, returnsSource := tangle(r, 10)
		fresh := newProbe(t, files)
		shared := fresh()
		modules := shared.index.Modules()
		together := make([]Result, len(modules))
		var group sync.WaitGroup
		for _, i := range r.Perm(len(modules)) {
			group.Go(func() { together[i] = shared.Analyse(t.Context(), modules[i]) })
		}
		group.Wait()
		for i, m := range modules {
			alone := fresh().Analyse(t.Context(), m)
			if diff := cmp.Diff(alone, together[i]); diff != "" {
				t.Fatalf("%s of %q, -alone +together:\n%s", m.Path, files, diff)
			}
			if found := slices.ContainsFunc(alone.Flows, func(f Flow) bool { return f.File == m.Path }); found != returnsSource[i] {
				t.Fatalf("%s of %q has a flow: %t", m.Path, files, found)
			}
		}
	}
}

// Each function of a ring returns its own class or what the next returns, so every summary comes to hold every class.
func TestALongCycleIsFollowedToItsEnd(t *testing.T) {
	const size = 300
	var code strings.Builder
	code.WriteString("import probe\ndef view(): f1(1).run(probe.x)\nclass C0:\n  def run(v): probe.sink(v)\n")
	for i := range size {
		fmt.Fprintf(&code, "class C%d: pass\ndef f%d(v): return C%[2]d if v.a else f%d(v.b)\n", i+1, i, (i+1)%size)
	}
	e := newProbe(t, map[string]string{"a.py": code.String()})()
	if result := e.Analyse(t.Context(), e.index.Module("a.py")); len(result.Flows) != 1 || result.Unfinished != 0 {
		t.Errorf("%d flows, unfinished at line %d", len(result.Flows), result.Unfinished)
	}
}

// Each level calls the next with four different texts, so there are 4^levels shapes to be had.
func TestWorkGrowsWithTheCodeAndNotWithItsPaths(t *testing.T) {
	summaries := func(levels int) int {
		var code strings.Builder
		code.WriteString("import probe\ndef view(): f0(probe.x)\n")
		for i := range levels {
			fmt.Fprintf(&code, "def f%d(v):\n  f%[2]d(v + 'a'); f%[2]d(v + 'b'); f%[2]d([v, 1]); f%[2]d({'k': v})\n", i, i+1)
		}
		fmt.Fprintf(&code, "def f%d(v): probe.sink(v)\n", levels)
		e := newProbe(t, map[string]string{"a.py": code.String()})()
		result := e.Analyse(t.Context(), e.index.Module("a.py"))
		if len(result.Flows) != 1 || result.Unfinished != 0 {
			t.Fatalf("%d levels: %d flows, unfinished at line %d", levels, len(result.Flows), result.Unfinished)
		}
		return len(e.answers.final)
	}
	if small, large := summaries(30), summaries(300); large-small > 5*270 || small > 2000 {
		t.Errorf("30 levels take %d summaries, and 300 take %d", small, large)
	}
}
