package brakes

import (
	"context"
	"errors"
	"sync"

	"sentinel/audit"
)

// Patient returns a budget that waits for its own open reservations to be
// settled before it refuses another. A reservation is several times the usual
// cost, so parallel calls would otherwise be refused with most of the money unspent.
func Patient(b Budget) Budget { return &patient{budget: b, settled: make(chan struct{})} }

type patient struct {
	budget  Budget
	mu      sync.Mutex
	open    int
	settled chan struct{} // closed and replaced at each settlement
}

func (p *patient) Reserve(ctx context.Context, usd float64) (Reservation, error) {
	for {
		p.mu.Lock()
		r, err := p.budget.Reserve(ctx, usd)
		if err == nil {
			p.open++
		}
		open, settled := p.open, p.settled
		p.mu.Unlock()
		switch {
		case err == nil:
			return p.watch(r), nil
		case open == 0 || !errors.Is(err, ErrOverBudget):
			return nil, err
		}
		select {
		case <-settled:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

func (p *patient) watch(r Reservation) Reservation {
	return SettleFunc(func(ctx context.Context, used audit.Usage) error {
		err := r.Settle(ctx, used)
		p.mu.Lock()
		defer p.mu.Unlock()
		p.open--
		close(p.settled)
		p.settled = make(chan struct{})
		return err
	})
}
