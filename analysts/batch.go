package analysts

import (
	"context"
	"errors"
	"slices"

	"golang.org/x/sync/errgroup"

	"sentinel/audit"
	"sentinel/internal/agent"
	"sentinel/internal/brakes"
)

// batch is the work of one conversation: candidates for a judge, or parts to review.
type batch struct {
	judge      judge
	candidates []audit.Finding
	parts      []*part
	result     agent.Result
}

func (b *batch) cheated() bool  { return errors.Is(b.result.Err, agent.ErrCheated) }
func (b *batch) answered() bool { return len(b.result.Traces) > 0 && b.result.Err == nil }

// took notes a finished batch, and whether it failed in a way that the next would too.
// A model that is unfit or unreachable is so tried once. A judge's own share ends only that judge's work.
func (a *analyst) took(b *batch) (goOn bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	err := b.result.Err
	over := errors.Is(err, brakes.ErrOverBudget)
	a.stop = a.stop || agent.Lasting(err) && (!over || b.parts != nil) || len(a.batches) == 0 && agent.Incapable(err)
	a.batches = append(a.batches, b)
	return !over
}

func (a *analyst) stopped(ctx context.Context) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.stop || ctx.Err() != nil
}

const parallelBatches = 3

// work starts batches in order, the first alone, until the work must stop.
func (a *analyst) work(ctx context.Context, batches []*batch) {
	var group errgroup.Group
	group.SetLimit(parallelBatches)
	more, cancel := context.WithCancel(ctx)
	defer cancel()
	earlier := len(a.batches)
	for i, b := range batches {
		group.Go(func() error {
			if a.stopped(more) {
				return nil
			}
			task, err := a.weighing(b)
			if b.result.Err = err; err == nil {
				b.result = b.judge.agent.Run(ctx, task)
			}
			if !a.took(b) {
				cancel()
			}
			return nil
		})
		if i == 0 {
			_ = group.Wait()
		}
	}
	_ = group.Wait()
	slices.SortFunc(a.batches[earlier:], func(x, y *batch) int { return slices.Index(batches, x) - slices.Index(batches, y) })
}
