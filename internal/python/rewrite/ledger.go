package rewrite

import (
	"slices"
	"sort"
	"strings"

	"sentinel/audit"
)

// Ledger holds edits that can all be made together, by file and in order.
type Ledger map[string][]audit.Edit

// Add records edits if they fit those that it holds, and reports whether they did.
func (l Ledger) Add(edits []audit.Edit) bool {
	if audit.Overlap(edits) || slices.ContainsFunc(edits, func(e audit.Edit) bool { return audit.Overlap(append(l.near(e), e)) }) {
		return false
	}
	for _, e := range edits {
		held := l[e.Path]
		at := sort.Search(len(held), func(i int) bool { return held[i].Start > e.Start || held[i].Start == e.Start && held[i].End > e.End })
		if near := l.near(e); len(audit.Ordered(append(near, e))) > len(near) {
			l[e.Path] = slices.Insert(held, at, e)
		}
	}
	return true
}

// near lists the held edits that overlap or touch one.
func (l Ledger) near(e audit.Edit) []audit.Edit {
	held := l[e.Path]
	from := sort.Search(len(held), func(i int) bool { return held[i].End >= e.Start })
	to := sort.Search(len(held), func(i int) bool { return held[i].Start > e.End })
	return slices.Clone(held[from:max(from, to)])
}

// Around cuts each deletion where a held edit inserts a line into it, so that the two can be made together.
func (l Ledger) Around(edits []audit.Edit) (cut []audit.Edit) {
	for _, e := range edits {
		for _, other := range l.near(e) {
			if at := other.Start; len(e.Text) == 0 && at == other.End && e.Start < at && at < e.End && strings.HasSuffix(string(other.Text), "\n") {
				before := e
				before.End, e.Start = at, at
				cut = append(cut, before)
			}
		}
		cut = append(cut, e)
	}
	return cut
}
