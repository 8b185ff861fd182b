package flow

import "slices"

// query asks what some code does. Its answer is a summary, which depends on nothing but the query and the code.
type query struct {
	about subject
	place
	name     string   // of the variable or attribute; a route's path; the shape of a call's inputs
	controls controls // that feed a route's parameters
	html     bool     // as in entry
	kind     kind     // of a route's parameters
	mode
}

type subject uint8

const (
	aFunction   subject = iota // with no caller in sight
	aCall                      // a function, given inputs of one shape
	aRoute                     // a function, as a route that is registered elsewhere
	aDependency                // a function that a framework calls for a route
	aClass                     // its ancestry
	aFamily                    // a class's subclasses, or those that define a method
	anExposure                 // whether a function, or one that it calls, has a sink for a library's parameters
	aVariable
	anAttribute
	aContext // an object such as flask.g, which all the modules that import it share
)

// mode is what a call's summary takes over from its caller.
type mode struct {
	depth     uint8 // of the calls above it that were followed in detail
	fixedPath bool  // the request's path has no variable
	outsider  bool  // only the parameters of a library are followed
	// inputOnly follows only the taint of a coarse shape. The function's own sources are in its summary with no caller.
	inputOnly bool
}

// Limits on the work for one query. Code that passes them is reported as not read to its end.
const (
	maxSteps   = 2_000_000 // expressions evaluated
	maxNesting = 4000      // of expressions and blocks
	// maxSuspended bounds the nesting of all the runs that wait for one another, and so the goroutine's stack.
	maxSuspended = 100_000
)

// run is one interpretation of a query.
type run struct {
	*solver
	*task
	mode
	steps, nesting int
	demands        int
	signature      *frame  // see around
	spent          int     // on the calls that it has followed in detail, with theirs
	charged        []query // those calls
	exhausted      bool
	passed         map[Position]bool // as in Result
	stores         []StoredField     // as in Result
	exposure       exposure
	merged         map[*summary]bool // those whose stores it has
	ancestries     map[uint64][]ref  // see ancestry
}

func (s *solver) newRun(t *task) *run { return &run{solver: s, task: t, mode: t.mode} }

// situation gives the run's depth and fixedPath. A detailed summary that never asks for them serves all.
func (r *run) situation() mode {
	r.situated = true
	return r.mode
}

// anywhere is the query under which a detailed summary is also kept, if it holds in every situation.
func (q query) anywhere() (_ query, isDetailed bool) {
	isDetailed = q.about == aCall && q.depth <= maxDepth
	q.depth, q.fixedPath = 0, false
	return q, isDetailed
}

// demand answers a query on which the run depends.
func (r *run) demand(q query, inputs ...input) *summary {
	r.suspended += r.nesting + 1
	s := r.answer(q, inputs, r.task)
	r.suspended -= r.nesting + 1
	r.demands++
	if recent := r.reads.below[max(len(r.reads.below)-maxItems, 0):]; s.reads != nil && !slices.Contains(recent, s.reads) {
		r.reads.below = append(r.reads.below, s.reads)
	}
	if q.about == aCall && q.depth <= maxDepth && !slices.Contains(r.charged, q) {
		cost := s.cost
		if s.reads == nil { // it is in a cycle with this run, so its cost is not known yet
			cost, r.cyclic = maxSpent/4, union(r.cyclic, []query{q})
		}
		r.spent, r.charged = r.spent+cost, append(r.charged, q)
	}
	return s
}

// takeOver adds to the run what a summary says besides its values and hits.
func (r *run) takeOver(s *summary) {
	r.exhausted = r.exhausted || s.exhausted
	if len(s.stores) > 0 && !r.merged[s] {
		if r.merged == nil {
			r.merged = map[*summary]bool{}
		}
		r.merged[s], r.stores = true, union(r.stores, s.stores)
	}
}

func (r *run) compute() *summary {
	if r.suspended > maxSuspended {
		r.overflowed = true
		return &summary{exhausted: true}
	}
	switch q := r.query; q.about {
	case aClass:
		return r.sealed(&summary{returns: refer(r.findAncestry(q.place)...)})
	case aFamily:
		return r.sealed(r.familySummary(q))
	case anExposure:
		return r.sealed(r.exposureSummary(q))
	case aVariable:
		return r.sealed(r.variableSummary(q))
	case aContext:
		return r.sealed(r.contextSummary(q))
	case anAttribute:
		return r.sealed(r.attributeSummary(q))
	case aCall:
		return r.sealed(r.callSummary(q))
	default:
		return r.sealed(r.functionSummary(q))
	}
}

func (r *run) sealed(s *summary) *summary {
	s.cost, s.exhausted, s.passed, s.stores = r.steps+r.spent, r.exhausted || r.steps >= maxSteps, r.passed, r.stores
	s.exposure = r.exposure
	return s
}
