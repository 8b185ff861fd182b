package store

import (
	"context"
	"time"
)

// Summary is a repository with what is open in it, and its latest audit of the default branch.
type Summary struct {
	Repository
	Open    []int // counted findings, by the rank of their severity
	Held    int
	OpenPRs int `db:"open_prs"`

	AuditID    string // empty if there has been none
	AuditState State
	Complete   bool
	AuditedAt  *time.Time

	Total  int // repositories, on all pages
	Unsure int // those of them whose latest audit is not a complete one
}

// SummaryFilter selects repositories. A zero field selects all.
type SummaryFilter struct {
	RepositoryID int64
	Text         string // in the name
}

// latestAudit selects from the latest audit of the branch that the repository r follows.
const latestAudit = ` FROM audits WHERE repository_id = r.id AND branch IN ('', r.branch) ORDER BY created_at DESC LIMIT 1`

// Summaries lists first the repositories that wait for a person, because an audit
// failed or was halted or a fix is held, and then those with the worst open findings.
func (s *Store) Summaries(ctx context.Context, scope Scope, f SummaryFilter, page Page) (list List[Summary], err error) {
	where := ` WHERE` + visible("r.id") + `AND ($2::bigint = 0 OR r.id = $2) AND r.name ILIKE $3`
	const order = ` ORDER BY waits DESC, open[5] DESC, open[4] DESC, open[3] DESC, open[2] DESC, r.handle`
	list.Items, err = all[Summary](ctx, s.pool, `WITH ranks AS (
			SELECT repository_id, rank, sum(n) AS n, sum(held) AS held FROM finding_counts
			WHERE`+visible("repository_id")+`AND ($2::bigint = 0 OR repository_id = $2) AND state = 'open' AND counted GROUP BY 1, 2),
		counts AS (
			SELECT repository_id, sum(held) AS held, ARRAY[sum(n * (rank = 0)::int), sum(n * (rank = 1)::int),
				sum(n * (rank = 2)::int), sum(n * (rank = 3)::int), sum(n * (rank = 4)::int)]::int[] AS by_rank FROM ranks GROUP BY 1),
		page AS (
			SELECT r.id, c.*, a.id AS audit_id, a.state, a.complete, a.created_at, c.held > 0 OR coalesce(a.state IN ('failed', 'halted'), false) AS waits,
				count(*) FILTER (WHERE (a.state = 'done' AND a.complete) IS NOT TRUE) OVER () AS unsure,
				count(*) OVER () AS total
			FROM repositories r LEFT JOIN counts ON counts.repository_id = r.id
			CROSS JOIN LATERAL (SELECT coalesce(by_rank, '{0,0,0,0,0}') AS open, coalesce(counts.held, 0) AS held) c
			LEFT JOIN LATERAL (SELECT id, state, complete, created_at`+latestAudit+`) a ON true`+
		where+order+` LIMIT $4 OFFSET $5)
		SELECT `+repositoryColumns+`, open, held, coalesce(audit_id, '') AS audit_id, coalesce(page.state, '') AS audit_state,
			coalesce(complete, false) AS complete, page.created_at AS audited_at, unsure, total,
			(SELECT count(*) FROM pull_requests p WHERE p.repository_id = r.id AND p.state = 'open') AS open_prs
		FROM page JOIN repositories r USING (id)`+order,
		scope.ids(), f.RepositoryID, containing(f.Text), page.limit(), page.offset())
	if len(list.Items) > 0 {
		list.Total = list.Items[0].Total
	}
	return list, err
}

// StoppedAudits lists, newest first, those that failed or were halted and are still their repository's latest.
func (s *Store) StoppedAudits(ctx context.Context, scope Scope, limit int) (list List[Audit], err error) {
	ids, err := column[string](ctx, s.pool, `SELECT a.id FROM repositories r, LATERAL (SELECT id, state, created_at`+latestAudit+`) a
		WHERE`+visible("r.id")+`AND a.state IN ('failed', 'halted') ORDER BY a.created_at DESC`, scope.ids())
	if list.Total = len(ids); err != nil {
		return list, err
	}
	list.Items, err = all[Audit](ctx, s.pool, auditRows+`WHERE a.id = ANY($1) ORDER BY a.created_at DESC`, ids[:min(len(ids), limit)])
	return list, err
}
