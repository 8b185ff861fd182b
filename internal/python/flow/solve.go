package flow

import (
	"slices"
	"sync"

	"sentinel/internal/python/flow/model"
)

// answers holds the summaries that are final, and says who is at work on the others.
type answers struct {
	mu        sync.RWMutex
	changed   *sync.Cond
	final     map[query]*summary
	owners    map[query]*solver
	awaited   []query // by solvers that sleep until changed
	published int     // cycles, and queries outside any
}

func newAnswers() *answers {
	a := &answers{final: map[query]*summary{}, owners: map[query]*solver{}}
	a.changed = sync.NewCond(&a.mu)
	return a
}

func (a *answers) get(q query) *summary {
	a.mu.RLock()
	defer a.mu.RUnlock()
	done := a.final[q]
	if general, isDetailed := q.anywhere(); done == nil && isDetailed {
		return a.final[general]
	}
	return done
}

// solver answers queries for one goroutine, depth first, and finds the cycles among them as Tarjan's algorithm does.
//
// A query outside every cycle is computed once; cycle.go has the rest. An answer is the same whichever module asks first.
type solver struct {
	*Engine
	open       map[query]*task
	stack      []*task
	suspended  int                      // as in maxSuspended
	overflowed bool                     // that limit was passed
	waitsFor   *query                   // guarded by answers.mu
	names      map[string]*model.Member // a copy of what it has used of Engine.matches, which is slower to read
}

func (e *Engine) newSolver() *solver {
	return &solver{Engine: e, open: map[query]*task{}, names: map[string]*model.Member{}}
}

// task is a query whose answer is not final.
type task struct {
	query
	inputs  []input
	at, low int // its place on the stack, and the lowest that it is known to reach
	reads   *footprint

	latest, assumed *summary
	fresh, stale    bool // latest is newer than assumed; something that it read has changed
	hadTurn         bool // in this round of its cycle
	situated        bool // as in situation
	readers, needs  []*task
	runs, work      int     // work is the steps of all its runs
	cyclic          []query // the calls within its cycle that it has followed in detail
	progress        *progress
}

// answer gives a query's summary, or within a cycle what is assumed of it.
func (s *solver) answer(q query, inputs []input, asker *task) *summary {
	if done := s.answers.get(q); done != nil {
		return done
	}
	t := s.open[q]
	if t == nil {
		if done := s.claim(q); done != nil {
			return done
		}
		t = s.visit(q, inputs)
		if done := s.answers.get(q); done != nil {
			s.pop(t.at)
			return done
		}
	}
	asker.low = min(asker.low, t.low)
	if !slices.Contains(t.readers, asker) {
		t.readers, asker.needs = append(t.readers, asker), append(asker.needs, t)
	}
	return t.assumed
}

// claim waits for another solver that is at work on a query, unless that one is waiting for this. Then both work on it.
func (s *solver) claim(q query) *summary {
	a := s.answers
	a.mu.Lock()
	defer a.mu.Unlock()
	for {
		if done := a.final[q]; done != nil {
			return done
		}
		blocker := a.owners[q]
		if blocker == nil {
			a.owners[q] = s
			return nil
		}
		for blocker != nil && blocker != s && blocker.waitsFor != nil {
			blocker = a.owners[*blocker.waitsFor]
		}
		if blocker == s {
			return nil
		}
		s.waitsFor, a.awaited = new(q), append(a.awaited, q)
		a.changed.Wait()
		s.waitsFor = nil
	}
}

// visit computes a query, and if that closes a cycle, computes the cycle's members until none changes.
func (s *solver) visit(q query, inputs []input) *task {
	t := &task{query: q, inputs: inputs, at: len(s.stack), low: len(s.stack), reads: &footprint{}, assumed: nothingYet}
	s.stack, s.open[q] = append(s.stack, t), t
	s.compute(t)
	if t.low == t.at && (t.readers == nil || s.settle(t)) {
		s.publish(s.stack[t.at:])
	}
	return t
}

// nothingYet is what is first assumed of a query in a cycle.
var nothingYet = &summary{}

func (s *solver) compute(t *task) {
	r := s.newRun(t)
	t.latest, t.fresh, t.stale, t.hadTurn = r.compute(), true, false, true
	t.work, t.runs = t.work+r.steps, t.runs+1
}

// publish makes the summaries of a cycle final together. They share all that any of them has read.
func (s *solver) publish(cycle []*task) {
	reads := cycle[0].reads
	for _, t := range cycle[1:] {
		reads.own.Add(t.reads.own...)
		reads.below = append(reads.below, t.reads.below...)
	}
	reads.compact()
	a := s.answers
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.final[cycle[0].query] != nil {
		return
	}
	a.published++
	reads.number = a.published
	for _, t := range cycle {
		t.latest.reads, a.final[t.query] = reads, t.latest
		delete(a.owners, t.query)
	}
	if general, isDetailed := cycle[0].anywhere(); isDetailed && cycle[0].readers == nil && !cycle[0].situated {
		a.final[general] = cycle[0].latest
	}
}

// pop ends the tasks from a place on the stack up. If another solver has published their cycle, some may not be final.
func (s *solver) pop(index int) {
	a := s.answers
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, t := range s.stack[index:] {
		if delete(s.open, t.query); a.owners[t.query] == s {
			delete(a.owners, t.query)
		}
		if slices.Contains(a.awaited, t.query) {
			a.awaited = nil
			a.changed.Broadcast()
		}
	}
	s.stack = s.stack[:index]
}
