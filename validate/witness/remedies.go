package witness

import (
	"context"

	"sentinel/audit"
	"sentinel/internal/memo"
)

// maxRemedies bounds the adjustments of an environment in which the application does not load.
const maxRemedies = 8

// runRemedied adjusts the environment for as long as the application fails to load, and keeps the one in which most is shown.
// The complaints that led there are remembered, so that the audit of a later commit starts in that environment.
func (w *Witnesses) runRemedied(ctx context.Context, s *site, o order) run {
	var heard [][]string
	entry := memo.In(w.Project.CacheDir, CacheKind, "complaints", memo.Build(), s.ready.Fingerprint(), s.home)
	entry.Load(&heard, memo.Forever)
	for _, complaints := range heard {
		if ready, ok := w.Environments.Remedied(ctx, s.ready, complaints); ok {
			s.ready = ready
		}
	}
	best := w.runOnBudget(ctx, s, o)
	last, trial := best, *s
	for len(heard) < maxRemedies && w.left() > 0 && best.worth() < settled*len(o.Targets) && o.Targets[0].Tests == nil {
		complaints, ok := last.Results[""].Complaints, false
		if trial.ready, ok = w.Environments.Remedied(ctx, trial.ready, complaints); !ok {
			break
		}
		heard, o.again = append(heard, complaints), "in an adjusted environment"
		last = w.runOnBudget(ctx, &trial, o)
		if last.worth() > best.worth() || best.worth() == 0 {
			entry.Save(heard)
			best, s.ready = last, trial.ready
		}
	}
	if best.Results[""].Postponed && w.left() > 0 {
		o.Scouting, o.again = false, "without the application, which does not load"
		return w.runOnBudget(ctx, s, o)
	}
	return best
}

func (w *Witnesses) runOnBudget(ctx context.Context, s *site, o order) run {
	o.Spare = s.ready.Env.Spare
	r := w.run(ctx, s, w.Project.Snapshot, o, w.left())
	w.spent += r.Took
	return r
}

// What a witness is worth. One whose modules loaded only in part leaves no test, and counts one less.
const shown, settled = 2, 4

func (r run) worth() (sum int) {
	for _, one := range r.Results {
		if one.confirms() || one.Status == audit.Harmless {
			sum += settled
		} else if one.Status == audit.Shown {
			sum += shown
		}
		if one.Status == audit.Shown && one.Partial {
			sum--
		}
	}
	return sum
}
