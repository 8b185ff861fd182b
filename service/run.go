package service

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"time"

	"sentinel/audit"
	"sentinel/graph"
	"sentinel/internal/mask"
	"sentinel/internal/repo"
	"sentinel/internal/store"
)

// run is one worker's turn at one audit.
type run struct {
	*Worker
	lease      *hold
	repository store.Repository // as it was when the run began
	app        *App             // nil unless it may act on the repository
	masker     *mask.Masker     // of our own secrets
	began      time.Time
	pin        repo.Pin // set by the ingest node's checkpoint
	index      *indexer
	released   map[string]bool // the findings whose fixes a maintainer had released when it began
	merged     []int           // the PRs that its commit is known to contain
}

// audit runs a leased audit to its end, or to where it must be put back.
func (w *Worker) audit(work context.Context, lease *store.Lease, asked time.Time) {
	a := lease.Audit
	// The lease is kept after the audit is stopped, for as long as its findings take to save.
	kept, release := context.WithCancel(context.WithoutCancel(work))
	defer release()
	ctx, stop := context.WithCancelCause(work)
	defer stop(nil)
	ctx, cancel := context.WithTimeoutCause(ctx, longestAudit, BadRequest{fmt.Sprintf("the audit did not end within %v", longestAudit)})
	defer cancel()
	r := &run{Worker: w, began: asked, masker: mask.New(w.Settings.Secrets()...), lease: &hold{Lease: lease, term: w.Settings.Lease, stop: stop}}
	r.lease.until.Store(new(asked.Add(w.Settings.Lease)))
	go r.lease.keep(kept, w.Listen(kept, cancelTopic(a.ID)), w.Listen(kept, deletionTopic))

	if a.Run == 1 {
		w.Telemetry.Waited(a.StartedAt.Sub(a.CreatedAt))
	}
	observer, events := w.Telemetry.Begin(a.ID, a.Repository), w.newStream(lease)
	state, err := r.attempt(ctx, func(e audit.Event) {
		if e.Status == audit.Failed && ctx.Err() != nil {
			e.Status = audit.Stopped
		}
		observer.Observe(e)
		events.emit(e)
	})
	events.close()
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	report := state.Report()
	observer.End(string(r.conclude(kept, report, err)), report)
	w.announce(kept, AuditTopic(a.ID))
	if a.Ruled {
		w.announce(kept, verdictTopic) // a newer review may have waited for this one to stop
	}
}

func (r *run) attempt(ctx context.Context, emit func(audit.Event)) (state graph.State, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			slog.Error("recovered from a panic", "stack", string(debug.Stack()))
			err = errors.New("a fault in Sentinel: please report it, with the worker's log")
		}
	}()
	if r.lease.Audit.ReviewID != 0 {
		return r.attemptReview(ctx, emit)
	}
	g, err := r.graph(ctx)
	if err != nil {
		return nil, err
	}
	g.Emit = emit
	if state, err = g.Run(ctx); err != nil {
		return state, err
	}
	if err := r.recordOutcomes(ctx, state); err != nil {
		return state, err
	}
	return state, r.postCheck(ctx, state.Report())
}
