package store

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"sentinel/audit"
)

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

// noticeEnd has the operator told of an ended audit's failure and of its new high findings. Those wait for the
// end because a witness may confirm a doubted finding, or clear another. The same failure is not told again until its notice is pruned.
func noticeEnd(ctx context.Context, tx pgx.Tx, id string) error {
	const audited = ` FROM audits a JOIN repositories r ON r.id = a.repository_id `
	return errors.Join(
		exec(ctx, tx, `INSERT INTO notices (key, repository_id, text)
			SELECT 'failed/' || r.id || '/' || md5(a.reason), r.id, 'The audit of ' || r.name || ' failed: ' || a.reason`+audited+`
			WHERE a.id = $1 AND a.state = 'failed' AND a.rationed = '' ON CONFLICT DO NOTHING`, id),
		exec(ctx, tx, `INSERT INTO notices (key, repository_id, text)
			SELECT 'findings/' || a.id, r.id, format(E'New high or critical findings in %s: %s\n%s', r.name, count(*), array_to_string((array_agg(
				format('%s (%s:%s)%s', f.title, f.file, f.line, CASE WHEN f.confidence = $3 THEN ', confirmed' END)
				ORDER BY f.confidence DESC, f.rank DESC, f.id))[:5], E'\n'))`+audited+`
			JOIN finding_history h ON h.audit_id = a.id JOIN findings f ON f.id = h.finding_id
			WHERE a.id = $1 AND h.kind IN ('new', 'returned') AND f.counted AND f.state = 'open' AND f.rank >= $2
			GROUP BY a.id, r.id ON CONFLICT DO NOTHING`, id, audit.High.Rank(), audit.Confirmed.Rank()))
}
