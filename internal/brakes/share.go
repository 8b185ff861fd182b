package brakes

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"sentinel/audit"
)

// Share returns one agent's part of a budget, which refuses calls once they
// have cost usd. It only divides the money fairly: the last call may overrun
// the share, and it is the whole budget that is never crossed.
func Share(whole Budget, usd float64) Budget { return &share{whole: whole, limit: usd} }

type share struct {
	whole        Budget
	mu           sync.Mutex
	limit, spent float64
}

func (s *share) Reserve(ctx context.Context, usd float64) (Reservation, error) {
	s.mu.Lock()
	usedUp := usd > 0 && s.spent > 0 && s.spent >= s.limit
	s.mu.Unlock()
	if usedUp {
		return nil, fmt.Errorf("%w: its $%.2f share of the audit's cap is spent (raise --max-cost)", ErrOverBudget, s.limit)
	}
	r, err := s.whole.Reserve(ctx, usd)
	if err != nil {
		return nil, err
	}
	return SettleFunc(func(ctx context.Context, used audit.Usage) error {
		if used.InputTokens > 0 { // a lost answer counts at its worst, which would leave no share for the retry
			s.mu.Lock()
			s.spent += used.CostUSD
			s.mu.Unlock()
		}
		return r.Settle(ctx, used)
	}), nil
}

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
