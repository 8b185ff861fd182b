package flow

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"runtime"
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

// relays are ways in which a function hands v on to the next, NEXT, and returns what that returns.
var relays = []string{
	"return NEXT(v)",
	"return NEXT('a' + v).strip()",
	"b = Box(); b.put(v); return NEXT(b.get())",
	"b = Box(); b.put(NEXT(v)); return b.get()",
	"return Holder(NEXT(Holder(v).item)).item",
	"l = []; add(l, v); m = []; add(m, NEXT(l[0])); return m[0]",
	"d = {}; enter(d, NEXT(v)); return d['k']",
	"return wrap(NEXT(wrap(v)['a'][0][1]))['a'][0][1]",
	"return (lambda: NEXT(v))()",
	"return SELF(v[1:]) if v.isupper() else NEXT(v)",
	"return f0(v) if v.isupper() else NEXT(v)",
	"return keyword(**{'k': NEXT(*[v])})",
}

const relayHelpers = `import probe
class Box:
  def put(self, v): self.item = v
  def get(self): return self.item
class Holder:
  def __init__(self, v): self.item = v
def add(l, v): l.append(v)
def enter(d, v): d['k'] = v
def wrap(v): return {'a': [(1, v)]}
def keyword(**given): return given['k']
`

// The chains are longer than any budget for detail. Data goes down to a sink and back, and other data comes up from a source at the bottom.
func TestNoLimitHidesAFlow(t *testing.T) {
	const levels = 2 * maxDepth
	r := rand.New(rand.NewPCG(7, 8))
	for range 30 {
		code := relayHelpers
		for i := range levels {
			names := strings.NewReplacer("NEXT", fmt.Sprint("f", i+1), "SELF", fmt.Sprint("f", i))
			code += fmt.Sprintf("def f%d(v): %s\n", i, names.Replace(relays[r.IntN(len(relays))]))
		}
		for bottom, sinks := range map[string]int{"probe.sink(v); return v": 2, "return probe.x": 1, "return 'a'": 0} {
			code := code + fmt.Sprintf("def f%d(v): %s\ndef view(): probe.sink(f0(probe.x))\n", levels, bottom)
			e := newProbe(t, map[string]string{"a.py": code})()
			result, reached := e.Analyse(t.Context(), e.index.Module("a.py")), map[int]bool{}
			for _, found := range result.Flows {
				reached[found.Facts.Site.Start] = true
			}
			if len(reached) != sinks || result.Unfinished != 0 {
				t.Fatalf("%d sinks are reached, not %d, and line %d is unfinished:\n%s", len(reached), sinks, result.Unfinished, code)
			}
		}
	}
}

func TestAChainTooDeepForTheStackIsReported(t *testing.T) {
	const nesting = 200
	var code strings.Builder
	for i := range maxSuspended/nesting + 5 {
		fmt.Fprintf(&code, "v%d = %sv%d%s\n", i, strings.Repeat("g(", nesting), i+1, strings.Repeat(")", nesting))
	}
	e := newProbe(t, map[string]string{"a.py": "from b import v0\nv0.x\n", "b.py": code.String()})()
	if e.Analyse(t.Context(), e.index.Module("a.py")).Unfinished == 0 {
		t.Error("the result is said to be whole")
	}
}

func TestACyclePastItsLimitIsReported(t *testing.T) {
	s := newProbe(t, map[string]string{"a.py": ""})().newSolver()
	for work, want := range map[int]bool{maxCycleWork / 2: false, maxCycleWork: true} {
		cycle := []*task{{work: work, latest: &summary{}}, {work: work, latest: &summary{}}}
		if s.givesUp(cycle) != want || cycle[1].latest.exhausted != want {
			t.Errorf("giving up after twice %d steps is not %t", work, want)
		}
	}
}

func TestCancellingStopsAFunctionAtItsNextStep(t *testing.T) {
	e := newProbe(t, map[string]string{"a.py": "import probe\ndef f():\n" + strings.Repeat("  probe.sink(probe.x)\n", 100)})()
	ctx, cancel := context.WithCancel(t.Context())
	judged := 0
	e.model.rules[0].Narrow = func(u Use) *Value {
		judged++
		for cancel(); !e.stopped.Load(); {
			runtime.Gosched()
		}
		return u.Operand
	}
	if result := e.Analyse(ctx, e.index.Module("a.py")); judged != 1 || result.Unfinished == 0 {
		t.Errorf("%d sinks were judged, and line %d is unfinished", judged, result.Unfinished)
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

func TestASearchFindsTheSameBeforeAndAfterItReadsEveryModule(t *testing.T) {
	files := map[string]string{}
	for i := range 2 * maxSpelled {
		files[fmt.Sprintf("m%02d.py", i)] = fmt.Sprintf("from bases import B%02d as Base\nclass C(Base): pass\n", i)
	}
	e := newProbe(t, files)()
	r := e.newSolver().newRun(&task{reads: &footprint{}})
	for i := range 4 * maxSpelled {
		m := e.index.Modules()[i%len(files)]
		if users := r.usersOf(fmt.Sprintf("B%02d", m.Place)); len(users) != 1 || users[0] != (place{m, m.Symbol("C").Node}) {
			t.Fatalf("question %d: %d users", i, len(users))
		}
	}
}
