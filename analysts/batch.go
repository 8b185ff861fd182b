package analysts

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"sentinel/audit"
	"sentinel/internal/agent"
	"sentinel/internal/brakes"
	"sentinel/internal/llm"
)

// batch is the work of one conversation: candidates for a judge, or parts to review.
type batch struct {
	judge      judge
	candidates []audit.Finding
	parts      []*part
	checks     []audit.Read // the parts' checklist
	skipped    []audit.Read // those of it that the answer passed over
	result     agent.Result
}

func (b *batch) cheated() bool  { return errors.Is(b.result.Err, agent.ErrCheated) }
func (b *batch) answered() bool { return len(b.result.Traces) > 0 && b.result.Err == nil }

// wasTooLarge reports whether less code might suit the model's context, or what is left of the budget.
func (b *batch) wasTooLarge() bool {
	provider, refused := errors.AsType[*llm.ProviderError](b.result.Err)
	return len(b.result.Traces) > 0 && !b.result.Replied() && (errors.Is(b.result.Err, brakes.ErrOverBudget) || refused && provider.TooLong())
}

// within fails once the agent has spent a share of the audit's cap. It is asked only before a
// conversation, so none that has been paid for is cut short. The cap itself is never crossed.
func (a *analyst) within(share float64) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if limit := share * a.Client.Settings.MaxCost; a.spent > 0 && a.spent >= limit {
		return fmt.Errorf("%w: its $%.2f share of the audit's cap is spent (raise --max-cost)", brakes.ErrOverBudget, limit)
	}
	return nil
}

// took notes a finished batch, and whether it failed in a way that the next would too.
// A model that is unfit or unreachable is so tried once. A judge's own share ends only that judge's work.
func (a *analyst) took(b *batch) (goOn bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	err := b.result.Err
	over := errors.Is(err, brakes.ErrOverBudget)
	a.stop = a.stop || agent.Lasting(err) && (!over || b.parts != nil) || len(a.batches) == 0 && agent.Incapable(err)
	a.batches = append(a.batches, b)
	for _, trace := range b.result.Traces {
		a.spent += trace.Usage.CostUSD
	}
	return !over
}

func (a *analyst) stopped(ctx context.Context) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.stop || ctx.Err() != nil
}

const parallelBatches = 3

// work starts batches in order, the first alone, until the work must stop. It returns those that were tried.
func (a *analyst) work(ctx context.Context, batches []*batch) []*batch {
	var group errgroup.Group
	group.SetLimit(parallelBatches)
	more, cancel := context.WithCancel(ctx)
	defer cancel()
	earlier := len(a.batches)
	tried := make([][]*batch, len(batches))
	for i, b := range batches {
		group.Go(func() error {
			for queue := []*batch{b}; len(queue) > 0 && !a.stopped(more); {
				b := queue[0]
				if queue = queue[1:]; !a.try(ctx, b) {
					half := len(b.candidates) / 2
					queue = append([]*batch{{judge: b.judge, candidates: b.candidates[:half]}, {judge: b.judge, candidates: b.candidates[half:]}}, queue...)
				} else if tried[i] = append(tried[i], b); !a.took(b) {
					cancel()
				}
			}
			return nil
		})
		if i == 0 {
			_ = group.Wait()
		}
	}
	_ = group.Wait()
	a.batches = append(a.batches[:earlier], slices.Concat(tried...)...)
	return a.batches[earlier:]
}

// try holds a batch's conversation. It reports false if the batch is to be tried in halves.
func (a *analyst) try(ctx context.Context, b *batch) bool {
	task, err := a.weighing(b)
	if b.result.Err = cmp.Or(err, a.within(b.judge.share)); b.result.Err == nil {
		b.result = a.agent.Run(ctx, task)
	}
	return len(b.candidates) == 1 || !b.wasTooLarge()
}
