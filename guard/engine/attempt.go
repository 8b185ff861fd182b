package engine

import (
	"context"
	"sync"
	"time"
)

// retryAfter is how long a failed start is remembered.
const retryAfter = 15 * time.Second

// attempt makes a value that is slow to make, once it is wanted. The work
// outlives a caller who stops waiting, and is tried again some time after it fails.
type attempt[T any] struct {
	build func(context.Context) (T, error)
	life  context.Context
	close context.CancelFunc

	mu     sync.Mutex
	latest *try[T]
}

type try[T any] struct {
	done  chan struct{}
	value T
	err   error
	ended time.Time
}

func newAttempt[T any](build func(context.Context) (T, error)) *attempt[T] {
	life, end := context.WithCancel(context.Background())
	return &attempt[T]{build: build, life: life, close: end}
}

func (a *attempt[T]) get(ctx context.Context) (value T, err error) {
	t := a.current()
	select {
	case <-t.done:
		return t.value, t.err
	case <-ctx.Done():
		return value, context.Cause(ctx)
	}
}

func (a *attempt[T]) current() *try[T] {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.latest != nil && (a.latest.err == nil || time.Since(a.latest.ended) < retryAfter) {
		return a.latest
	}
	t := &try[T]{done: make(chan struct{})}
	a.latest = t
	go func() {
		value, err := a.build(a.life)
		a.mu.Lock()
		defer a.mu.Unlock()
		t.value, t.err, t.ended = value, err, time.Now()
		close(t.done)
	}()
	return t
}

// forget drops a value that has stopped working.
func (a *attempt[T]) forget() {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.latest != nil && !a.latest.ended.IsZero() && a.latest.err == nil {
		a.latest = nil
	}
}
