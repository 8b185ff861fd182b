package service

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"sentinel/audit"
	"sentinel/ghpr"
	"sentinel/graph"
	"sentinel/internal/brakes"
	"sentinel/internal/inert"
	"sentinel/internal/repo"
	"sentinel/internal/store"
)

// conclude ends the audit or puts it back, as the run's error says, and gives the state that it leaves it in.
func (r *run) conclude(ctx context.Context, report audit.Report, cause error) store.State {
	ctx, cancel := afterwards(ctx)
	defer cancel()
	state, setback := judge(r.lease.Audit, r.repository.Local, cause)
	if cause != nil && setback.Reason == "" {
		setback.Reason = inert.Clip(r.masker.Mask(cause.Error()), 2000)
	}
	var err error
	if state == store.Queued {
		err = r.lease.PutBack(ctx, setback)
	} else {
		err = r.lease.End(ctx, state, setback, report)
	}
	if errors.Is(err, store.ErrLeaseLost) {
		slog.WarnContext(ctx, "dropped an audit that is no longer this worker's", "audit", r.lease.Audit.ID)
		warn(ctx, "prune the clones", r.pruneCopies(ctx)) // if it was deleted, the run may have written since
		return store.Queued
	}
	warn(ctx, "record the end of an audit", err) // then its lease runs out
	if errors.Is(cause, errShutdown) || errors.Is(cause, errDetailsFollow) {
		r.wake(ctx)
	}
	slog.InfoContext(ctx, "audit "+string(state), "audit", r.lease.Audit.ID, "repo", r.lease.Audit.Repository,
		"findings", len(report.Findings), "took", time.Since(r.began).Round(time.Millisecond), "reason", setback.Reason)
	return state
}

// judge picks the audit's next state, and for Queued when it may go on.
func judge(a store.Audit, local bool, err error) (store.State, store.Setback) {
	limit, limited := errors.AsType[*ghpr.RateLimitError](err)
	switch {
	case err == nil, errors.Is(err, graph.ErrReviewsOff):
		return store.Done, store.Setback{}
	case is[store.Cancelled](err):
		return store.Halted, store.Setback{}
	case errors.Is(err, errShutdown), errors.Is(err, errModesChanged), errors.Is(err, errDetailsFollow):
		return store.Queued, store.Setback{}
	case errors.Is(err, errSwitchUnread), errors.Is(err, errLeaseLapsed), errors.Is(err, store.ErrLeaseLost):
		return store.Queued, store.Setback{Wait: time.Second}
	case a.ReviewID != 0 && !a.Ruled && (errors.Is(err, brakes.ErrHalted) || errors.Is(err, errNotWriting)):
		return store.Queued, store.Setback{} // a branch rule may be waiting for its check
	case errors.Is(err, errNotWriting):
		return store.Halted, store.Setback{}
	case errors.Is(err, brakes.ErrHalted):
		return store.Halted, store.Setback{Reason: halt{}.Error()}
	case is[needsApp](err):
		return store.Failed, store.Setback{Cause: store.NeedsApp}
	case limited:
		return store.Queued, store.Setback{Wait: time.Until(limit.Until)}
	case store.DiskFull(err):
		return store.Queued, store.Setback{Wait: 10 * time.Second}
	case is[BadRequest](err), is[graph.ConfigError](err), errors.Is(err, repo.ErrNotFound), errors.Is(err, repo.ErrOverLimit),
		errors.Is(err, ghpr.ErrNoAccess), errors.Is(err, errWrongKey), local && !store.Unavailable(err):
		return store.Failed, store.Setback{}
	}
	wait := time.Second << a.Setbacks
	if a.Trigger == store.Submitted {
		wait = min(wait, 15*time.Second) // someone is watching
	}
	return store.Queued, store.Setback{Wait: wait, Counts: true}
}

func is[T error](err error) bool {
	_, ok := errors.AsType[T](err)
	return ok
}
