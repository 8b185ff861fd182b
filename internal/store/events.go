package store

import (
	"context"

	"github.com/jackc/pgx/v5"

	"sentinel/audit"
)

// Event is an event with its place in the audit's stream, from 1 and without gaps.
type Event struct {
	Seq int `json:"seq"`
	audit.Event
}

// AddEvents appends to the audit's stream.
func (l *Lease) AddEvents(ctx context.Context, events []audit.Event) error {
	return l.write(ctx, func(tx pgx.Tx) error { return appendEvents(ctx, tx, l.Audit.ID, events) })
}

// appendEvents needs the audit's row to be locked.
func appendEvents(ctx context.Context, tx pgx.Tx, id string, events []audit.Event) error {
	return exec(ctx, tx, `INSERT INTO events (audit_id, seq, body)
		SELECT $1, (SELECT coalesce(max(seq), 0) FROM events WHERE audit_id = $1) + n, body
		FROM unnest($2::json[]) WITH ORDINALITY AS e (body, n)`, id, events)
}

// Events reads up to limit of an audit's events that come after the one numbered after.
func (s *Store) Events(ctx context.Context, scope Scope, id string, after, limit int) ([]Event, error) {
	rows, _ := s.pool.Query(ctx, `SELECT e.seq, e.body FROM events e JOIN audits a ON a.id = e.audit_id
		WHERE`+visible("a.repository_id")+`AND a.id = $2 AND e.seq > $3::bigint ORDER BY e.seq LIMIT $4`, scope.ids(), clean(id), after, limit)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (e Event, err error) {
		err = row.Scan(&e.Seq, &e.Event)
		return e, err
	})
}
