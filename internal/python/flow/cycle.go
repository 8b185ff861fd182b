package flow

import (
	"cmp"
	"slices"
)

// The members of a cycle are computed in rounds, each after those that it needs, and only if one of those has changed.
// The order follows from the queries alone. Work stops as soon as the cycle gains a member or proves part of a
// larger one, which are the same event seen from two ways in. So the way into a cycle does not affect its answers.

// exactVersions is how often a summary in a cycle may change in any way. After that it must show progress.
const exactVersions = 2

// dearRun is the steps above which a member's average run is dear.
const dearRun = 2000

// The limit on a cycle's steps, for code that is written to be slow.
const (
	maxCycleWork = 5_000_000
	memberWork   = 1000 // more for each member
)

// settle computes the cycle that a task heads until no member changes. It reports false
// if the cycle proves part of a larger one, or if another solver has published it.
func (s *solver) settle(head *task) bool {
	for {
		cycle := s.stack[head.at:]
		for _, t := range cycle {
			t.show()
		}
		if !slices.ContainsFunc(cycle, func(t *task) bool { return t.stale }) || s.givesUp(cycle) {
			return true
		}
		if !slices.ContainsFunc(cycle, (*task).isDue) {
			cheapFirst := slices.ContainsFunc(cycle, func(t *task) bool { return t.stale && !t.isDear() })
			for _, t := range cycle {
				t.hadTurn = cheapFirst && t.isDear()
			}
		}
		for _, t := range ordered(cycle) {
			if !t.isDue() {
				continue
			}
			s.compute(t)
			if head.low = min(head.low, t.low); head.low < head.at || s.answers.get(head.query) != nil {
				return false
			}
			if len(s.stack) > head.at+len(cycle) {
				break
			}
			t.show()
		}
	}
}

// isDear reports whether a member waits until the cheap ones have settled, which spares it some runs.
func (t *task) isDear() bool { return t.work > t.runs*dearRun }

func (t *task) isDue() bool { return t.stale && !t.hadTurn }

// show gives a member's new summary to its readers, if it has changed in a way that counts.
func (t *task) show() {
	if !t.fresh {
		return
	}
	if t.fresh = false; t.progress == nil {
		t.progress = &progress{}
	}
	grown, looked := t.progress.add(t.latest)
	if t.work += looked; grown || t.runs <= exactVersions && t.latest.fingerprint() != t.assumed.fingerprint() {
		t.assumed = t.latest
		for _, reader := range t.readers {
			reader.stale = true
		}
	}
}

// ordered lists a cycle's members depth first from the least, each after those that it needs.
func ordered(cycle []*task) []*task {
	order, seen := make([]*task, 0, len(cycle)), make([]bool, len(cycle))
	var visit func(t *task)
	visit = func(t *task) {
		if at := t.at - cycle[0].at; !seen[at] {
			seen[at] = true
			for _, needed := range t.needs {
				visit(needed)
			}
			order = append(order, t)
		}
	}
	visit(slices.MinFunc(cycle, func(a, b *task) int { return a.compare(b.query) }))
	return order
}

func (q query) compare(other query) int {
	numbers := func(q query) []uint64 {
		all := []uint64{
			0, uint64(q.node.ID()), uint64(q.about), uint64(q.controls), uint64(q.kind), uint64(q.depth),
			uint64(bit(q.html) | bit(q.fixedPath)<<1 | bit(q.outsider)<<2 | bit(q.inputOnly)<<3),
		}
		if q.module != nil {
			all[0] = uint64(q.module.Place) + 1
		}
		return all
	}
	return cmp.Or(slices.Compare(numbers(q), numbers(other)), cmp.Compare(q.name, other.name))
}

// givesUp reports whether a cycle is past its limit or the analysis has ended, and then marks its summaries as not read to their end.
func (s *solver) givesUp(cycle []*task) bool {
	work := 0
	for _, t := range cycle {
		work += t.work
	}
	if work <= maxCycleWork+memberWork*len(cycle) && !s.stopped.Load() {
		return false
	}
	for _, t := range cycle {
		t.latest.exhausted = true
	}
	return true
}
