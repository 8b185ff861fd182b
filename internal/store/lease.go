package store

import (
	"context"
	"errors"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/jackc/pgx/v5"

	"sentinel/audit"
)

// ErrLeaseLost reports that the audit now belongs to another worker, or was deleted.
var ErrLeaseLost = errors.New("this worker no longer holds the audit")

// Cancelled is the error of an audit that a person has cancelled.
type Cancelled struct{ By string }

func (c Cancelled) Error() string { return cancelledBy(c.By) }

// Lease is one worker's right to one audit. Every write checks it in the same
// transaction, so a worker that wakes from a pause changes nothing.
type Lease struct {
	Audit Audit // as it was when claimed

	store *Store
	term  time.Duration
	// rationed is set when the audit goes without its model, whose earlier disputes then stand.
	rationed bool
}

const leased = ` id = $1 AND run = $2 AND state = 'running' `

// Renew extends the lease. It returns Cancelled if a person wants the audit stopped.
func (l *Lease) Renew(ctx context.Context) error {
	by, err := value[string](ctx, l.store.pool, `UPDATE audits SET lease_until = now() + $3 WHERE`+leased+`RETURNING cancelled_by`,
		l.Audit.ID, l.Audit.Run, l.term)
	if by != "" {
		return Cancelled{by}
	}
	return lost(err)
}

func lost(err error) error {
	if errors.Is(err, ErrNotFound) {
		return ErrLeaseLost
	}
	return err
}

// write runs a transaction under the lease.
func (l *Lease) write(ctx context.Context, do func(tx pgx.Tx) error) error {
	return l.store.insist(ctx, l.term, func(tx pgx.Tx) error {
		if _, err := value[string](ctx, tx, `SELECT id FROM audits WHERE`+leased+`FOR NO KEY UPDATE`, l.Audit.ID, l.Audit.Run); err != nil {
			return lost(err)
		}
		return do(tx)
	})
}

// insist runs a transaction, and runs it again for a while if Postgres is away.
func (s *Store) insist(ctx context.Context, limit time.Duration, do func(tx pgx.Tx) error) error {
	_, err := backoff.Retry(ctx, func() (none struct{}, err error) {
		if err = s.tx(ctx, do); err != nil && !Unavailable(err) {
			err = backoff.Permanent(err)
		}
		return none, err
	}, backoff.WithBackOff(backoff.NewConstantBackOff(200*time.Millisecond)), backoff.WithMaxElapsedTime(limit))
	return err
}

// Repository reads the audit's repository as it is now.
func (l *Lease) Repository(ctx context.Context) (r Repository, err error) {
	err = l.write(ctx, func(tx pgx.Tx) error {
		r, err = one[Repository](ctx, tx, `SELECT `+repositoryColumns+` FROM repositories r WHERE r.id = $1`, l.Audit.RepositoryID)
		return err
	})
	return r, err
}

// Pinned notes the commit that the audit reads.
func (l *Lease) Pinned(ctx context.Context, commit string, at time.Time) error {
	return l.write(ctx, func(tx pgx.Tx) error {
		return exec(ctx, tx, `UPDATE audits SET commit = $2, reason = '', pinned_at = now() - $3::interval WHERE id = $1 AND commit <> $2`, l.Audit.ID, commit, time.Since(at))
	})
}

// End gives the audit its last state, and gives up the lease.
func (l *Lease) End(ctx context.Context, state State, why Setback, r audit.Report) error {
	counted, _ := r.Counted()
	return l.write(ctx, func(tx pgx.Tx) error {
		if err := exec(ctx, tx, `UPDATE audits SET complete = $2, findings = $3, cause = $4 WHERE id = $1`, l.Audit.ID, r.Complete, len(counted), why.Cause); err != nil {
			return err
		}
		return end(ctx, tx, l.Audit.ID, state, why.Reason)
	})
}

// PutBack queues the audit again, and gives up the lease.
func (l *Lease) PutBack(ctx context.Context, why Setback) error {
	return l.write(ctx, func(tx pgx.Tx) error { return putBack(ctx, tx, l.Audit.ID, why) })
}
