package guard

import (
	"cmp"
	"context"
	"sync"
	"time"
)

// withTimeout is context.WithTimeout, but sets its timer only when the context is first asked about its end.
// Most checks never wait, and setting a timer wakes another thread, which costs more than they do.
func withTimeout(parent context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	t := &lazyTimeout{parent: parent, deadline: time.Now().Add(timeout)}
	return t, t.stop
}

type lazyTimeout struct {
	parent   context.Context
	deadline time.Time

	mu      sync.Mutex
	stopped bool
	ctx     context.Context
	cancel  context.CancelFunc
}

func (t *lazyTimeout) started() context.Context {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.ctx == nil {
		if t.ctx, t.cancel = context.WithDeadline(t.parent, t.deadline); t.stopped {
			t.cancel()
		}
	}
	return t.ctx
}

func (t *lazyTimeout) stop() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.stopped = true; t.cancel != nil {
		t.cancel()
	}
}

func (t *lazyTimeout) Deadline() (time.Time, bool) { return t.started().Deadline() }
func (t *lazyTimeout) Done() <-chan struct{}       { return t.started().Done() }
func (t *lazyTimeout) Err() error                  { return t.started().Err() }

func (t *lazyTimeout) Value(key any) any {
	t.mu.Lock()
	defer t.mu.Unlock()
	return cmp.Or(t.ctx, t.parent).Value(key)
}
