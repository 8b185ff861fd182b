package service

import (
	"context"
	"errors"
	"sync"

	"sentinel/audit"
	"sentinel/internal/store"
)

// maxEvents bounds one run's stream. Past it only the nodes' own events are kept.
const maxEvents = 20000

// stream writes an audit's events to Postgres in batches, so that emitting one never waits.
type stream struct {
	service *Service
	lease   *store.Lease
	more    chan struct{}
	close   func() // returns once all is written

	mu      sync.Mutex
	waiting []audit.Event
	count   int
}

func (s *Service) newStream(lease *store.Lease) *stream {
	events := &stream{service: s, lease: lease, more: make(chan struct{}, 1)}
	ctx, cancel := context.WithCancel(context.Background())
	var writing sync.WaitGroup
	writing.Go(func() { events.write(ctx) })
	events.close = func() { cancel(); writing.Wait() }
	return events
}

func (s *stream) emit(e audit.Event) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if e.Kind == audit.Ended { // the store writes that one, with the audit's state
		return
	}
	if s.count++; s.count <= maxEvents || e.Kind == audit.NodeStarted || e.Kind == audit.NodeEnded {
		s.waiting = append(s.waiting, e)
		nudge(s.more)
	}
}

// write runs until the context ends, and then writes what is left.
func (s *stream) write(ctx context.Context) {
	for last := false; !last; {
		select {
		case <-s.more:
		case <-ctx.Done():
			last = true
		}
		s.flush(ctx)
	}
}

func (s *stream) flush(ctx context.Context) {
	s.mu.Lock()
	batch := s.waiting
	s.waiting = nil
	s.mu.Unlock()
	if len(batch) == 0 {
		return
	}
	ctx, cancel := afterwards(ctx)
	defer cancel()
	if err := s.lease.AddEvents(ctx, batch); !errors.Is(err, store.ErrLeaseLost) {
		warn(ctx, "record an audit's events", err)
	}
	s.service.announce(ctx, AuditTopic(s.lease.Audit.ID))
}
