package store

import (
	"context"
	"encoding/json"
)

// Delivery is a verified webhook that has not been acted on.
type Delivery struct {
	ID   string
	Body json.RawMessage
	// Durable has AddDelivery wait for the disk. Otherwise a crash of Postgres within the next second may lose it.
	Durable bool
}

// AddDelivery keeps a webhook, and reports whether it is the first with this ID.
func (s *Store) AddDelivery(ctx context.Context, d Delivery) (bool, error) {
	return changed(ctx, s.pool, `INSERT INTO deliveries (id, body) SELECT $1, $2
		WHERE $3 OR set_config('synchronous_commit', 'off', true) = 'off' ON CONFLICT DO NOTHING`, d.ID, d.Body, d.Durable)
}

// TakeDeliveries hands out waiting webhooks, oldest first. Those that are not
// finished come round again, later each time.
func (s *Store) TakeDeliveries(ctx context.Context, limit int) ([]Delivery, error) {
	return all[Delivery](ctx, s.pool, `WITH taken AS (
		UPDATE deliveries SET not_before = now() + greatest(interval '10 s', now() - received_at) WHERE id IN (
			SELECT id FROM deliveries WHERE body IS NOT NULL AND not_before <= now() ORDER BY not_before LIMIT $1 FOR UPDATE SKIP LOCKED)
		RETURNING id, body, received_at) SELECT id, body FROM taken ORDER BY received_at`, limit)
}

// FinishDeliveries drops the webhooks' content, and keeps their IDs to know a repeat.
func (s *Store) FinishDeliveries(ctx context.Context, ids []string) error {
	return exec(ctx, s.pool, `UPDATE deliveries SET body = NULL WHERE id = ANY($1)`, ids)
}
