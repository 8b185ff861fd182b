package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
)

// MaxSetbacks is how often an audit may lose its worker or be put back before it fails.
const MaxSetbacks = 10

// startable is the condition that the audit a may start now. One that nobody submitted
// waits for a running audit of its branch, so that the pushes of a burst join it.
const startable = `a.state = 'queued' AND a.not_before <= now() AND NOT (SELECT active FROM kill_switch)
	AND NOT (a.automatic AND a.run = 0 AND EXISTS (
		SELECT FROM audits b WHERE b.state = 'running' AND b.repository_id = a.repository_id AND b.branch = a.branch))`

// Claim leases the audit whose turn it is, or returns ErrNotFound. Repositories
// with the fewest running audits come first; then those that went without the
// model on an earlier day, a person's requests, and the oldest. A worker's last
// free slot never goes to a repository that is already being audited. An audit
// that has not reached its repository keeps the reason of its last try until it does.
func (s *Store) Claim(ctx context.Context, worker string, lastSlot bool, term time.Duration) (*Lease, error) {
	return s.lease(ctx, `
		WITH busy AS (SELECT repository_id, count(*) AS n FROM audits WHERE state = 'running' GROUP BY 1),
		next AS (
			SELECT a.id FROM audits a JOIN repositories r ON r.id = a.repository_id LEFT JOIN busy USING (repository_id)
			WHERE `+startable+` AND NOT `+awaitsVerdict+` AND NOT ($3 AND busy.n IS NOT NULL AND a.run = 0)
			ORDER BY a.run = 0 OR a.rationed <> '', coalesce(busy.n, 0), (r.starved_on < current_date) IS NOT TRUE, a.automatic, a.created_at
			LIMIT 1 FOR NO KEY UPDATE OF a SKIP LOCKED)`, worker, term, lastSlot)
}

// lease takes the audit that a query names next. In it $1 is the worker, $2 the term, and the rest are more.
func (s *Store) lease(ctx context.Context, next, worker string, term time.Duration, more ...any) (*Lease, error) {
	a, err := one[Audit](ctx, s.pool, next+`
		UPDATE audits a SET state = 'running', reason = CASE WHEN a.commit = '' AND setbacks > 0 THEN reason ELSE '' END,
			run = run + 1, worker = $1, lease_until = now() + $2, started_at = coalesce(started_at, clock_timestamp())
		FROM next, repositories r WHERE a.id = next.id AND r.id = a.repository_id RETURNING `+auditColumns, append([]any{worker, term}, more...)...)
	if err != nil {
		return nil, err
	}
	return &Lease{Audit: a, store: s, term: term}, nil
}

// Startable counts the audits that wait only for a worker.
func (s *Store) Startable(ctx context.Context) (int, error) {
	return value[int](ctx, s.pool, `SELECT count(*) FROM audits a WHERE `+startable+` AND NOT `+awaitsVerdict)
}

// Sweep takes back the audits whose lease has run out, and gives their IDs.
func (s *Store) Sweep(ctx context.Context) (ids []string, err error) {
	err = s.tx(ctx, func(tx pgx.Tx) error {
		ids, err = column[string](ctx, tx, `SELECT id FROM audits WHERE state = 'running' AND lease_until < now() FOR NO KEY UPDATE SKIP LOCKED`)
		for _, id := range ids {
			if err := putBack(ctx, tx, id, Setback{Reason: "Its worker stopped answering.", Counts: true}); err != nil {
				return err
			}
		}
		return err
	})
	return ids, err
}

// Setback is why an audit ends early, or goes back into the queue.
type Setback struct {
	Reason string
	Cause  Cause
	Wait   time.Duration
	Counts bool // towards MaxSetbacks
}

func putBack(ctx context.Context, tx pgx.Tx, id string, why Setback) error {
	now, err := one[struct {
		Setbacks    int
		CancelledBy string
	}](ctx, tx, `UPDATE audits SET state = 'queued', reason = $2, lease_until = NULL, not_before = now() + $3,
		setbacks = setbacks + $4::boolean::int WHERE id = $1 RETURNING setbacks, cancelled_by`, id, why.Reason, why.Wait, why.Counts)
	switch {
	case err != nil:
		return err
	case now.CancelledBy != "":
		return end(ctx, tx, id, Halted, cancelledBy(now.CancelledBy))
	case now.Setbacks >= MaxSetbacks:
		return end(ctx, tx, id, Failed, "It was given up after many tries. "+why.Reason)
	}
	return nil
}

// Schedule queues an audit of each served repository that has had none for the
// interval, or that went without the model on an earlier day and has had none today.
func (s *Store) Schedule(ctx context.Context, interval time.Duration) error {
	return exec(ctx, s.pool, `INSERT INTO audits (repository_id, branch, trigger, automatic, requested_by)
		SELECT r.id, '', $2, true, '' FROM repositories r WHERE `+served+` AND NOT r.paused AND NOT r.archived
		AND NOT EXISTS (SELECT FROM audits a WHERE a.repository_id = r.id AND a.state = 'queued' AND a.branch = '')
		AND NOT EXISTS (SELECT FROM audits a WHERE a.repository_id = r.id AND a.branch = '' AND a.created_at > CASE
			WHEN r.starved_on < current_date THEN current_date::timestamptz WHEN $1 > interval '0' THEN now() - $1 END)
		AND ($1 > interval '0' OR r.starved_on < current_date)`, interval, Scheduled)
}
