package store

import (
	"context"
	"time"
)

// Prune deletes what has outlived its use. With a retention, that includes old events, traces and
// unused answers, and after twelve times as long each audit that is not its repository's latest.
func (s *Store) Prune(ctx context.Context, retention time.Duration) error {
	err := exec(ctx, s.pool, `
		DELETE FROM sessions WHERE expires_at < now();
		DELETE FROM workers WHERE seen_at < now() - interval '1 hour';
		DELETE FROM deliveries WHERE received_at < now() - interval '7 days';
		DELETE FROM pr_claims WHERE at < now() - interval '1 day';
		DELETE FROM notices WHERE created_at < now() - interval '7 days';
		DELETE FROM embeddings e WHERE created_at < now() - interval '1 day'
			AND NOT EXISTS (SELECT FROM chunks c WHERE c.repository_id = e.repository_id AND c.hash = e.hash)
			AND NOT EXISTS (SELECT FROM findings f JOIN finding_details d ON d.finding_id = f.id
				WHERE f.repository_id = e.repository_id AND d.text_hash = e.hash)`)
	if err != nil || retention == 0 {
		return err
	}
	return exec(ctx, s.pool, `WITH
		expired AS (SELECT id FROM audits WHERE ended_at < now() - $1::interval),
		events AS (DELETE FROM events WHERE audit_id IN (SELECT id FROM expired)),
		traces AS (UPDATE checkpoints SET traces = NULL WHERE traces IS NOT NULL AND audit_id IN (SELECT id FROM expired)),
		reviews AS (DELETE FROM reviews WHERE state <> 'open' AND changed_at < now() - 12 * $1::interval),
		answers AS (DELETE FROM answers WHERE used_at < now() - $1::interval)
		DELETE FROM audits a WHERE ended_at < now() - 12 * $1::interval
			AND EXISTS (SELECT FROM audits b WHERE b.repository_id = a.repository_id AND b.review_id IS NOT DISTINCT FROM a.review_id AND b.created_at > a.created_at)`, retention)
}
