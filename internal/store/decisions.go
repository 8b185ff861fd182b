package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
)

// Dismiss sets findings aside, so that later audits neither pay for them nor fix them.
func (s *Store) Dismiss(ctx context.Context, by Viewer, ids []int64, reason string) error {
	_, err := s.decide(ctx, by, ids, "dismissed", reason,
		`state = 'dismissed', held = false, dismissed_by = $2, dismissal = $3, changed_at = now() WHERE state <> 'fixed'`)
	return err
}

// Reopen takes dismissals back.
func (s *Store) Reopen(ctx context.Context, by Viewer, ids []int64) error {
	_, err := s.decide(ctx, by, ids, "reopened", "", `state = 'open', dismissed_by = '', dismissal = '', changed_at = now() WHERE state = 'dismissed'`)
	return err
}

// Release lets the next audit open PRs for held security fixes. It gives the repositories that need one.
func (s *Store) Release(ctx context.Context, by Viewer, ids []int64) ([]int64, error) {
	return s.decide(ctx, by, ids, "released", "", `held = false, released_by = $2 WHERE state = 'open' AND released_by = ''`)
}

// decide updates findings that all lie in the viewer's scope, or none. In update, $2 is the viewer and $3 the reason.
func (s *Store) decide(ctx context.Context, by Viewer, ids []int64, kind, reason, update string) (touched []int64, err error) {
	ids = slices.Compact(slices.Sorted(slices.Values(ids)))
	err = s.tx(ctx, func(tx pgx.Tx) error {
		owners, err := column[int64](ctx, tx, `SELECT repository_id FROM findings WHERE`+visible("repository_id")+`AND id = ANY($2) ORDER BY 1`, by.ids(), ids)
		if err != nil {
			return err
		} else if len(owners) != len(ids) {
			return ErrNotFound
		}
		for _, repository := range slices.Compact(owners) {
			if err := lockRepository(ctx, tx, repository); err != nil {
				return err
			}
			decided, err := column[int64](ctx, tx, `WITH decided AS (UPDATE findings SET `+update+` AND id = ANY($1) AND repository_id = $5 RETURNING id)
				INSERT INTO finding_history (finding_id, kind, actor, note) SELECT id, $4, $2, $3 FROM decided RETURNING finding_id`,
				ids, by.Login, reason, kind, repository)
			if len(decided) > 0 {
				touched = append(touched, repository)
				err = errors.Join(recount(ctx, tx, repository), note(ctx, tx, repository, by.Login, kind+" "+listed(decided)))
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	return touched, err
}

// recount renews the summaries of a locked repository's findings.
func recount(ctx context.Context, tx pgx.Tx, repository int64) error {
	return errors.Join(
		exec(ctx, tx, `INSERT INTO finding_trend AS t (repository_id, day, rank, change)
			SELECT $1, current_date, rank, sum(n) FROM (
				SELECT rank, 1 AS n FROM findings WHERE repository_id = $1 AND state = 'open'
				UNION ALL SELECT rank, -n FROM finding_counts WHERE repository_id = $1 AND state = 'open') changes
			GROUP BY rank HAVING sum(n) <> 0
			ON CONFLICT (repository_id, day, rank) DO UPDATE SET change = t.change + excluded.change`, repository),
		exec(ctx, tx, `DELETE FROM finding_counts WHERE repository_id = $1`, repository),
		exec(ctx, tx, `INSERT INTO finding_counts (repository_id, state, rank, analyst, rule, advisory, n, held)
			SELECT $1, state, rank, analyst, rule, advisory, count(*), count(*) FILTER (WHERE held)
			FROM findings WHERE repository_id = $1 GROUP BY state, rank, analyst, rule, advisory`, repository))
}

// Released gives the IDs of the findings whose fixes a maintainer has released.
func (l *Lease) Released(ctx context.Context) (map[string]bool, error) {
	released := map[string]bool{}
	return released, l.write(ctx, func(tx pgx.Tx) error {
		keys, err := column[string](ctx, tx, `SELECT key FROM findings WHERE repository_id = $1 AND released_by <> ''`, l.Audit.RepositoryID)
		for _, key := range keys {
			released[key] = true
		}
		return err
	})
}

// listed writes IDs as "finding 1" or "findings 1, 2".
func listed(ids []int64) string {
	numbers := strings.ReplaceAll(strings.Trim(fmt.Sprint(ids), "[]"), " ", ", ")
	if len(ids) == 1 {
		return "finding " + numbers
	}
	return "findings " + numbers
}
