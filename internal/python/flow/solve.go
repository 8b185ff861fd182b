package flow

import (
	"slices"
	"sync"
)

// answers holds the summaries that are final, and says who is at work on the others.
type answers struct {
	mu      sync.RWMutex
	changed *sync.Cond
	final   map[query]*summary
	owners  map[query]*solver
}

func newAnswers() *answers {
	a := &answers{final: map[query]*summary{}, owners: map[query]*solver{}}
	a.changed = sync.NewCond(&a.mu)
	return a
}

func (a *answers) get(q query) *summary {
	a.mu.RLock()
	defer a.mu.RUnlock()
	return a.final[q]
}

// solver answers queries for one goroutine, depth first, and finds the cycles among them as Tarjan's algorithm does.
//
// A query outside every cycle is computed once. Within a cycle, a query sees of the others only what
// they gave in the round before, and is computed again when that changes. Neither the order within a
// round nor the way into the cycle matters then, so an answer is the same whichever module asks first.
type solver struct {
	*Engine
	open     map[query]*task
	stack    []*task
	waitsFor *query // guarded by answers.mu
}

// task is a query whose answer is not final.
type task struct {
	query
	inputs  []input
	at, low int // its place on the stack, and the lowest that it is known to reach
	reads   *footprint

	latest, assumed *summary
	fresh, stale    bool // latest is newer than assumed; something that it read has changed
	readers         []*task
	versions, work  int             // work is the steps of all its versions
	facts           map[string]bool // of all its versions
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
		t.readers = append(t.readers, asker)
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
		s.waitsFor = &q
		a.changed.Wait()
		s.waitsFor = nil
	}
}

// visit computes a query, and if that closes a cycle, computes the cycle's members until none changes.
func (s *solver) visit(q query, inputs []input) *task {
	t := &task{query: q, inputs: inputs, at: len(s.stack), low: len(s.stack), reads: &footprint{}, assumed: &summary{}}
	s.stack, s.open[q] = append(s.stack, t), t
	s.compute(t)
	for t.low == t.at && s.answers.get(q) == nil {
		cycle := slices.Clone(s.stack[t.at:])
		if !nextRound(cycle) {
			s.publish(cycle)
		} else if giveUp(cycle) {
			s.publish(cycle)
			break
		}
		for _, member := range cycle {
			if member.stale {
				s.compute(member)
				t.low = min(t.low, member.low)
			}
		}
	}
	return t
}

func (s *solver) compute(t *task) {
	r := s.newRun(t)
	t.latest, t.fresh, t.stale = r.compute(), true, false
	t.work += r.steps
}

// nextRound shows the members' new summaries to their readers, and reports whether any of those must be computed again.
func nextRound(cycle []*task) bool {
	for _, t := range cycle {
		if t.fresh && t.readers != nil && t.progressed() {
			t.assumed = t.latest
			for _, reader := range t.readers {
				reader.stale = true
			}
		}
		t.fresh = t.fresh && t.readers == nil
	}
	return slices.ContainsFunc(cycle, func(t *task) bool { return t.stale })
}

// exactVersions is how often a summary in a cycle may change in any way. After that it
// must show a fact that no earlier version had. There are finitely many, so every cycle ends.
const exactVersions = 2

// Limits on a cycle, whose rounds get dearer as its summaries grow.
const (
	maxFacts     = 20_000
	maxCycleWork = 300_000 // steps, beyond memberWork for each member
	memberWork   = 500
)

// giveUp reports whether a cycle is past its limit, and then marks its summaries as not read to their end.
func giveUp(cycle []*task) bool {
	facts, work := 0, 0
	for _, t := range cycle {
		facts, work = facts+len(t.facts), work+t.work
	}
	if facts <= maxFacts && work <= maxCycleWork+memberWork*len(cycle) {
		return false
	}
	for _, t := range cycle {
		t.latest.exhausted = true
	}
	return true
}

func (t *task) progressed() bool {
	if t.facts == nil {
		t.facts = map[string]bool{}
	}
	known := len(t.facts)
	t.latest.facts(t.facts)
	t.versions++
	return len(t.facts) > known || t.versions <= exactVersions && t.latest.fingerprint() != t.assumed.fingerprint()
}

// publish makes the summaries of a cycle final together. They share all that any of them has read.
func (s *solver) publish(cycle []*task) {
	reads := cycle[0].reads
	for _, t := range cycle[1:] {
		reads.own.Add(t.reads.own...)
		reads.below = append(reads.below, t.reads.below...)
	}
	a := s.answers
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.final[cycle[0].query] != nil {
		return
	}
	for _, t := range cycle {
		t.latest.reads, a.final[t.query] = reads, t.latest
		delete(a.owners, t.query)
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
	}
	s.stack = s.stack[:index]
	a.changed.Broadcast()
}
