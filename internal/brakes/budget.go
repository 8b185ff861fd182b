package brakes

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"sentinel/audit"
)

// ErrOverBudget reports that a call could cross a cap on spending.
var ErrOverBudget = errors.New("over budget")

// Budget is a cap on spending, in US dollars.
type Budget interface {
	// Reserve sets aside the most that one attempt can cost, or returns an error
	// that wraps ErrOverBudget. The amount counts as spent until it is settled.
	Reserve(ctx context.Context, usd float64) (Reservation, error)
}

// Reservation is an amount set aside.
type Reservation interface {
	// Settle replaces the amount by what was used. It is called once.
	Settle(ctx context.Context, used audit.Usage) error
}

// SettleFunc is a Reservation made of a function.
type SettleFunc func(ctx context.Context, used audit.Usage) error

// Settle implements Reservation.
func (f SettleFunc) Settle(ctx context.Context, used audit.Usage) error { return f(ctx, used) }

// Cap is one audit's budget, held in this process.
type Cap struct {
	mu           sync.Mutex
	limit, spent float64
}

// NewCap returns a budget of limit dollars.
func NewCap(limit float64) *Cap { return &Cap{limit: limit} }

// Reserve implements Budget.
func (c *Cap) Reserve(_ context.Context, usd float64) (Reservation, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if usd > 0 && c.spent+usd > c.limit {
		return nil, fmt.Errorf("%w: the next call could cross the audit's cap of $%.2f (raise --max-cost)", ErrOverBudget, c.limit)
	}
	c.spent += usd
	return SettleFunc(func(_ context.Context, used audit.Usage) error {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.spent += used.CostUSD - usd
		return nil
	}), nil
}

// All is a budget that reserves from each of its members, or from none.
type All []Budget

// Reserve implements Budget.
func (all All) Reserve(ctx context.Context, usd float64) (Reservation, error) {
	var held []Reservation
	settle := SettleFunc(func(ctx context.Context, used audit.Usage) (err error) {
		for _, r := range held {
			err = errors.Join(err, r.Settle(ctx, used))
		}
		return err
	})
	for _, b := range all {
		r, err := b.Reserve(ctx, usd)
		if err != nil {
			return nil, errors.Join(err, settle(context.WithoutCancel(ctx), audit.Usage{}))
		}
		held = append(held, r)
	}
	return settle, nil
}
