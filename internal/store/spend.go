package store

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"sentinel/audit"
	"sentinel/internal/brakes"
)

// Caps are the limits on spending, in US dollars. A day is a UTC day.
type Caps struct{ Audit, Day float64 }

// Budget is a brakes.Budget that holds across workers.
type Budget struct {
	store *Store
	lease *Lease // nil outside an audit
	caps  Caps
	// aside marks work beside an audit, which may outlast its lease and is no reason to favour the repository.
	aside bool
}

// Budget gives the audit's budget.
func (l *Lease) Budget(caps Caps) Budget { return Budget{store: l.store, lease: l, caps: caps} }

// SideBudget is Budget for embedding, which goes on after the audit has ended.
func (l *Lease) SideBudget(caps Caps) Budget {
	return Budget{store: l.store, lease: l, caps: caps, aside: true}
}

// Budget gives a budget for calls outside any audit, under the day's cap.
func (s *Store) Budget(caps Caps) Budget { return Budget{store: s, caps: caps, aside: true} }

var errDaySpent = errors.New("the day's cap")

// spendPatience bounds the wait for other audits' calls to give back what they reserved and did not use.
const spendPatience = time.Minute

// inFlight is today's open reservations of running audits other than $3.
const inFlight = `(SELECT coalesce(sum(s.usd), 0) FROM spend s JOIN audits a ON a.id = s.audit_id
	WHERE a.state = 'running' AND a.id <> $3 AND s.day = current_date AND NOT s.settled)`

// Reserve implements brakes.Budget.
func (b Budget) Reserve(ctx context.Context, usd float64) (brakes.Reservation, error) {
	id, err := rand.Text(), error(nil)
	for began := time.Now(); ; time.Sleep(200 * time.Millisecond) {
		if err = b.try(ctx, id, usd); !errors.Is(err, errDaySpent) || time.Since(began) > spendPatience || !b.mayFree(ctx, usd) {
			break
		}
	}
	if errors.Is(err, errDaySpent) {
		err = errors.Join(fmt.Errorf("%w: the next call could cross the daily cap of $%.2f (raise SENTINEL_MAX_DAILY_COST)",
			brakes.ErrOverBudget, b.caps.Day), b.refused(ctx, usd))
	}
	if err != nil {
		return nil, err
	}
	return brakes.SettleFunc(func(ctx context.Context, used audit.Usage) error { return b.store.settle(ctx, id, used) }), nil
}

func (b Budget) try(ctx context.Context, id string, usd float64) error {
	reserve := func(tx pgx.Tx) error { return b.reserve(ctx, tx, id, usd) }
	if b.aside {
		return b.store.tx(ctx, reserve)
	}
	return b.lease.write(ctx, reserve)
}

// mayFree reports whether only other audits' calls in flight stand in the way.
func (b Budget) mayFree(ctx context.Context, usd float64) bool {
	if b.aside {
		return false
	}
	may, _ := value[bool](ctx, b.store.pool, `SELECT usd + $1 - `+inFlight+` <= $2 FROM spend_days WHERE day = current_date`, usd, b.caps.Day, b.lease.Audit.ID)
	return may
}

func (b Budget) reserve(ctx context.Context, tx pgx.Tx, id string, usd float64) error {
	var auditID *string
	if b.lease != nil {
		auditID = &b.lease.Audit.ID
	}
	fresh, err := changed(ctx, tx, `INSERT INTO spend (id, audit_id, day, usd) VALUES ($1, $2, current_date, $3) ON CONFLICT DO NOTHING`, id, auditID, usd)
	if !fresh || usd == 0 {
		return err // a repeat of a transaction that did take effect, or a free model
	}
	if auditID != nil {
		ok, err := changed(ctx, tx, `UPDATE audits SET cost_usd = cost_usd + $2 WHERE id = $1 AND cost_usd + $2 <= $3`, auditID, usd, b.caps.Audit)
		if err != nil {
			return err
		} else if !ok {
			return fmt.Errorf("%w: the next call could cross the audit's cap of $%.2f (raise SENTINEL_MAX_COST)", brakes.ErrOverBudget, b.caps.Audit)
		}
	}
	ok, err := changed(ctx, tx, `INSERT INTO spend_days AS d (day, usd) SELECT current_date, $1::numeric WHERE $1 <= $2::numeric
		ON CONFLICT (day) DO UPDATE SET usd = d.usd + $1 WHERE d.usd + $1 <= $2`, usd, b.caps.Day)
	if err == nil && !ok {
		return errDaySpent
	}
	return err
}

// refused notes that the repository went short and, unless calls in flight may
// yet give the money back, that the day's budget is spent.
func (b Budget) refused(ctx context.Context, usd float64) error {
	if b.aside {
		return nil
	}
	return b.lease.write(ctx, func(tx pgx.Tx) error {
		return errors.Join(starve(ctx, tx, b.lease.Audit.RepositoryID), exec(ctx, tx, `
			INSERT INTO spend_days AS d (day, exhausted) VALUES (current_date, $2) ON CONFLICT (day) DO UPDATE SET exhausted = $2
			WHERE d.usd + $1 - `+inFlight+` > $2`, usd, b.caps.Day, ""),
			noticeSpent(ctx, tx, b.caps.Day))
	})
}

// settle needs no lease: the money is spent whoever holds the audit now.
func (s *Store) settle(ctx context.Context, id string, used audit.Usage) error {
	return s.insist(ctx, 10*time.Second, func(tx pgx.Tx) error {
		was, err := one[struct {
			AuditID *string
			Day     time.Time
			USD     float64
		}](ctx, tx, `SELECT audit_id, day, usd FROM spend WHERE id = $1 AND NOT settled`, id)
		if errors.Is(err, ErrNotFound) {
			return nil // settled already, or deleted with its repository: then the whole reservation counts
		} else if err != nil {
			return err
		}
		return errors.Join(
			exec(ctx, tx, `UPDATE audits SET cost_usd = cost_usd - $2 + $3 WHERE id = $1`, was.AuditID, was.USD, used.CostUSD),
			exec(ctx, tx, `UPDATE spend SET usd = $2, settled = true, input_tokens = $3, output_tokens = $4 WHERE id = $1`,
				id, used.CostUSD, used.InputTokens, used.OutputTokens),
			exec(ctx, tx, `UPDATE spend_days SET usd = usd - $2 + $3 WHERE day = $1`, was.Day, was.USD, used.CostUSD))
	})
}

// SpentToday is the day's spend, with open reservations.
func (s *Store) SpentToday(ctx context.Context) (float64, error) {
	return value[float64](ctx, s.pool, `SELECT coalesce(sum(usd), 0) FROM spend_days WHERE day = current_date`)
}

// spent is the condition that nothing useful is left of the day's cap, $1.
const spent = `($1::numeric = 0 OR EXISTS (SELECT FROM spend_days WHERE day = current_date AND (usd >= $1 OR exhausted >= $1)))`

// Ration decides whether the audit may use the model today. If not, it gives
// the reason, and the repository comes first tomorrow.
func (l *Lease) Ration(ctx context.Context, caps Caps) (rulesOnly string, err error) {
	err = l.write(ctx, func(tx pgx.Tx) error {
		over, err := value[bool](ctx, tx, `SELECT `+spent, caps.Day)
		if err != nil || !over {
			return errors.Join(err, exec(ctx, tx, `UPDATE repositories SET starved_on = NULL WHERE id = $1 AND starved_on IS NOT NULL`, l.Audit.RepositoryID))
		}
		rulesOnly = fmt.Sprintf("the day's budget of $%.2f is spent, so this audit ran on rules alone", caps.Day)
		return errors.Join(starve(ctx, tx, l.Audit.RepositoryID), noticeSpent(ctx, tx, caps.Day),
			exec(ctx, tx, `UPDATE audits SET rules_only = $2 WHERE id = $1`, l.Audit.ID, rulesOnly))
	})
	l.rationed = rulesOnly != ""
	return rulesOnly, err
}

func starve(ctx context.Context, tx pgx.Tx, repository int64) error {
	return exec(ctx, tx, `UPDATE repositories SET starved_on = coalesce(starved_on, current_date) WHERE id = $1`, repository)
}

func noticeSpent(ctx context.Context, tx pgx.Tx, limit float64) error {
	return exec(ctx, tx, `INSERT INTO notices (key, text) SELECT 'budget/' || current_date, $2 WHERE `+spent+` ON CONFLICT DO NOTHING`,
		limit, fmt.Sprintf("Today's model budget of $%.2f is spent. Audits run on rules alone until midnight UTC.", limit))
}
