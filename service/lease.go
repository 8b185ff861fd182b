package service

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"sentinel/internal/store"
)

// hold keeps a lease alive, and stops the audit when it is lost or cancelled.
type hold struct {
	*store.Lease
	term time.Duration
	stop context.CancelCauseFunc
	// until is when the lease ends by our clock, which is no later than by Postgres's.
	until atomic.Pointer[time.Time]
}

// keep renews the lease until the context ends, and at once on a signal.
func (h *hold) keep(ctx context.Context, signal, deleted <-chan struct{}) {
	tick := time.NewTicker(h.term / 5)
	defer tick.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-tick.C:
		case <-signal:
		case <-deleted:
		}
		_ = h.renew(ctx) // it stops the audit if it must
	}
}

// renew returns an error unless Postgres has just confirmed that the audit is ours to go on with.
func (h *hold) renew(ctx context.Context) error {
	until := time.Now().Add(h.term)
	ctx, cancel := context.WithTimeout(ctx, h.term/2)
	defer cancel()
	err := h.Renew(ctx)
	switch _, cancelled := errors.AsType[store.Cancelled](err); {
	case err == nil:
		h.until.Store(&until)
	case cancelled, errors.Is(err, store.ErrLeaseLost):
		h.stop(err)
	case time.Now().After(*h.until.Load()):
		h.stop(errLeaseLapsed)
	}
	return err
}

var errLeaseLapsed = errors.New("its worker could not reach Postgres")
