package suite

import (
	"context"
	"fmt"
	"sync"
	"time"

	"sentinel/audit"
)

// progress tells how far the processes of one run have come, less often the longer it lasts.
type progress struct {
	what  string
	start time.Time

	mu    sync.Mutex
	parts map[int]position
	told  time.Duration
	left  int // when it last told
}

func newProgress(what string) *progress {
	return &progress{what: what, start: time.Now(), parts: map[int]position{}}
}

func (p *progress) tell(ctx context.Context, part int, at position) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.parts[part] = at
	var done, left int
	for _, at := range p.parts {
		done, left = done+at.done, left+at.planned-at.done
	}
	spent := time.Since(p.start)
	due := spent > p.told+min(max(3*time.Second, p.told/5), 20*time.Second) || left == 0 && p.left > 0
	if p.what != "" && done+left > 0 && due {
		p.told, p.left = spent, left
		audit.Emit(ctx, audit.Event{Kind: audit.Progress, Name: p.what, Done: done, Left: left,
			Text: fmt.Sprintf("%s: %d done, %d left, %s", p.what, done, left, spent.Round(time.Second))})
	}
}
