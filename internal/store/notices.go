package store

import "context"

// Notice is something that the operator is to be told.
type Notice struct{ Key, Text string }

// TakeNotice hands out the oldest unsent notice of the last day, or ErrNotFound.
// One that is not marked sent comes round again, later each time.
func (s *Store) TakeNotice(ctx context.Context) (Notice, error) {
	return one[Notice](ctx, s.pool, `UPDATE notices SET not_before = now() + greatest(interval '30 s', now() - created_at)
		WHERE key = (SELECT key FROM notices WHERE NOT sent AND not_before <= now() AND created_at > now() - interval '1 day'
			ORDER BY created_at LIMIT 1 FOR UPDATE SKIP LOCKED) RETURNING key, text`)
}

// NoticeSent marks a notice as delivered.
func (s *Store) NoticeSent(ctx context.Context, key string) error {
	return exec(ctx, s.pool, `UPDATE notices SET sent = true WHERE key = $1`, key)
}
