package flow

import (
	"slices"
	"sync"

	"sentinel/internal/python/flow/model"
	"sentinel/internal/python/index"
	"sentinel/internal/python/syntax"
)

// Engine analyses the modules of one index. It is safe for concurrent use.
type Engine struct {
	index    *index.Index
	model    *Model
	builtins *model.Member
	// operations go by their functions' names.
	operations map[string][]Operation
	// The rules for which the engine's own guards vouch.
	paths, redirects, urls, headers, markup, quotable, fieldNames ruleSet
	// injections are the rules that mind untrusted data.
	injections ruleSet

	answers, functions, written, links, frameworks, matches, methods, neighbourhoods, mentions sync.Map
}

// New makes an engine.
func New(x *index.Index, m *Model, operations ...Operation) *Engine {
	byName := map[string][]Operation{}
	for _, o := range operations {
		byName[o.Function] = append(byName[o.Function], o)
	}
	var injections ruleSet
	for i, kinds := range m.Minds {
		if slices.Contains(kinds, untrusted) {
			injections |= 1 << i
		}
	}
	return &Engine{
		index: x, model: m, operations: byName, builtins: m.Find("builtins"), injections: injections, markup: m.Known("xss"),
		paths: m.Known("path-traversal"), redirects: m.Known("open-redirect"), urls: m.Known("open-redirect", "ssrf"),
		headers: m.Known("header-injection"), quotable: m.Known("sql-injection", "xpath-injection"),
		fieldNames: m.Known("mass-assignment", "lookup-injection"),
	}
}

// Limits on the work for one function.
const (
	maxSteps   = 2_000_000 // expressions evaluated, its callees' included
	maxNesting = 4000      // of expressions and blocks, its callees' included
	maxDepth   = 7         // summaries of code on its own that rest on one another
	// classDepth is the depth that asking about a method or attribute takes. Classes
	// refer to each other in cycles, which are followed anew at each depth.
	classDepth = 3
)

// query asks what some code does on its own.
type query struct {
	about subject
	place
	name string // of the variable or attribute, or the route's path
	html bool
	kind kind // of a route's parameters
}

type subject uint8

const (
	aFunction   subject = iota
	aRoute              // a function, as a route that is registered elsewhere
	aDependency         // a function that a framework calls for a route
	aClass
	aVariable
	anAttribute
	aContext // an object such as flask.g, which all the modules that import it share
)

// record is what a run leaves besides values.
type record struct {
	rests     Rests
	routes    []Route
	passed    map[Position]bool
	height    int  // of the queries below it
	cut       bool // by maxDepth
	exhausted bool
}

// run is the work on one query. Its outcome depends only on the query and its depth.
type run struct {
	*Engine
	record
	depth      int
	steps      int
	nesting    int
	fixedPath  bool
	gathers    bool // it only collects what functions store
	asked      map[query]*summary
	ancestries map[syntax.Node][]ref
	summaries  map[string]*summary
	order      []string // in which the summaries were finished
	stack      []*function
}

func (e *Engine) newRun(depth int) *run {
	return &run{
		Engine: e, depth: depth, record: record{passed: map[Position]bool{}},
		asked: map[query]*summary{}, summaries: map[string]*summary{},
	}
}

// answers holds a query's summaries by the depth that they were allowed.
type answers struct {
	sync.Mutex
	byDepth [maxDepth]*summary
}

// demand answers a query with one level less of depth. Cycles end there, at a
// result that is the same whichever module asks first.
func (r *run) demand(q query) *summary {
	if s := r.asked[q]; s != nil {
		return s
	}
	depth, cost := r.below(q)
	if depth < 0 {
		r.cut = true
		return &summary{record: &record{}}
	}
	s := r.answer(q, depth)
	r.asked[q] = s
	r.height, r.cut = max(r.height, s.height+cost), r.cut || s.cut
	r.rests.Add(s.rests...)
	return s
}

// below gives the depth for a query that the run asks, and the most that this can be below the run's own.
func (r *run) below(q query) (depth, cost int) {
	switch {
	case q.about == aClass:
		return min(r.depth-1, 2), 1
	case r.gathers:
		return r.depth, 0
	case q.about == anAttribute || q.about == aFunction && r.function(q.place).class.module != nil:
		return (r.depth+1)/classDepth*classDepth - 2, classDepth
	}
	return r.depth - 1, 1
}

func (e *Engine) answer(q query, depth int) *summary {
	known := remember(&e.answers, q, func() *answers { return &answers{} })
	known.Lock()
	s := known.byDepth[depth]
	known.Unlock()
	if s != nil {
		return s
	}
	r := e.newRun(depth)
	r.steps = maxSteps - maxSteps/10 // the code gets all of its steps when its own module is analysed
	s = r.compute(q)
	known.Lock()
	defer known.Unlock()
	known.byDepth[depth] = s
	for d := min(s.height, depth); d < maxDepth && !s.cut; d++ {
		known.byDepth[d] = s
	}
	return s
}

func (r *run) compute(q query) *summary {
	var s *summary
	switch q.about {
	case aClass:
		r.ancestries = map[syntax.Node][]ref{}
		s = &summary{returns: refer(r.findAncestry(q.place)...)}
	case aVariable:
		s = r.variableSummary(q)
	case aContext:
		r.gathers = true
		s = r.contextSummary(q)
	case anAttribute:
		r.gathers = true
		s = r.attributeSummary(q)
	default:
		s = r.functionSummary(q)
	}
	return r.sealed(s)
}

func (r *run) sealed(s *summary) *summary {
	record := r.record
	record.exhausted = r.exhausted || r.steps >= maxSteps
	if len(record.passed) == 0 {
		record.passed = nil
	}
	s.record = &record
	return s
}
