package witness

import (
	"cmp"
	"context"
	"slices"

	"sentinel/audit"
	"sentinel/internal/memo"
)

// maxRemedies bounds the adjustments of an environment in which the application does not load.
const maxRemedies = 8

// search adjusts a site's environment for as long as that may help, each time for the findings that are still open.
// The complaints that led to the first settled one are remembered, so that the audit of a later commit starts there.
func (w *Witnesses) search(ctx context.Context, group []*found) {
	var heard [][]string
	s := group[0].site
	entry := memo.In(w.Project.CacheDir, CacheKind, "complaints", memo.Build(), s.ready.Fingerprint(), s.home)
	entry.Load(&heard, memo.Forever)
	for _, complaints := range heard {
		s = cmp.Or(w.remedied(ctx, s, complaints), s)
	}
	scout := func(o *order) { o.Hasty, o.Scouting = o.Django, o.Django || len(o.Apps) > 0 }
	last, best := w.try(ctx, s, group, scout), s
	postponed := last.Postponed
	for len(heard) < maxRemedies && w.left() > 0 && len(unsettled(group)) > 0 {
		if s = w.remedied(ctx, s, last.Complaints); s == nil {
			break
		}
		open, before := unsettled(group), worth(group)
		heard = append(heard, last.Complaints)
		last = w.try(ctx, s, open, func(o *order) { scout(o); o.again = "in an adjusted environment" })
		if worth(group) > before || before == 0 {
			if best, postponed = s, last.Postponed; len(open) == len(group) {
				entry.Save(heard)
			}
		}
	}
	if postponed && len(unsettled(group)) > 0 {
		w.try(ctx, best, unsettled(group), func(o *order) { o.Hasty, o.again = o.Django, "without the application, which does not load" })
	}
}

// remedied gives a site with its environment adjusted, or nil if nothing would help.
func (w *Witnesses) remedied(ctx context.Context, s *site, complaints []string) *site {
	ready, ok := w.Environments.Remedied(ctx, s.ready, complaints)
	if !ok {
		return nil
	}
	adjusted := *s
	adjusted.ready = ready
	return &adjusted
}

// try runs one process. Each finding keeps its best result, with the site that gave it. It returns the answer's last line.
func (w *Witnesses) try(ctx context.Context, s *site, group []*found, adjust func(*order)) result {
	if w.left() <= 0 {
		return result{}
	}
	o := s.order()
	for _, f := range group {
		o.Targets = append(o.Targets, f.target)
	}
	adjust(&o)
	run := w.run(ctx, s, w.Project.Snapshot, o, w.left())
	w.spent += run.Took
	s.stalls = run.Results[""].Stalled
	for _, f := range group {
		r, ok := run.Results[f.target.ID]
		if s.ready.Bare {
			r = r.unsettled()
		}
		switch {
		case ok && f.prefers(r):
			f.result, f.site = r, s
		case !ok && f.worth() == 0 && !f.replaysTests() && run.Problem != "":
			f.Reason, f.site = run.Problem, s
		}
	}
	return run.Results[""]
}

// prefers reports whether a later result takes the place of the finding's. That of a replayed test must show more.
func (f *found) prefers(r result) bool {
	if f.replaysTests() {
		return r.Status == audit.Shown && r.worth() > f.worth()
	}
	return r.worth() >= f.worth()
}

// What a witness is worth. One whose modules loaded only in part leaves no test, and counts one less.
const shown, settled = 2, 4

func (r result) worth() (points int) {
	if r.confirms() || r.Status == audit.Harmless {
		points = settled
	} else if r.Status == audit.Shown {
		points = shown
	}
	if r.Status == audit.Shown && r.Partial {
		points--
	}
	return points
}

func worth(group []*found) (sum int) {
	for _, f := range group {
		sum += f.worth()
	}
	return sum
}

func unsettled(group []*found) []*found {
	return slices.DeleteFunc(slices.Clone(group), func(f *found) bool { return f.worth() == settled })
}
