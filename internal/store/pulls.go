package store

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"sentinel/audit"
)

// PullRequest is one of our PRs, as GitHub last had it.
type PullRequest struct {
	audit.PullRequest
	RepositoryID int64      `json:"repository_id"`
	Repository   string     `json:"repo"`
	CI           string     `json:"ci"` // how the repository's own CI judged its head; empty if it has not
	OpenedAt     time.Time  `json:"opened_at"`
	ClosedAt     *time.Time `json:"closed_at"`
}

const pullRequestRows = `SELECT p.*, r.name AS repository FROM pull_requests p JOIN repositories r ON r.id = p.repository_id `

// PullRequests lists PRs, newest first, of one repository or for 0 of all, in one state or for "" in any.
func (s *Store) PullRequests(ctx context.Context, scope Scope, repository int64, state audit.PRState, page Page) (list List[PullRequest], err error) {
	where := `WHERE` + visible("p.repository_id") + `AND ($2::bigint = 0 OR p.repository_id = $2) AND ($3 = '' OR p.state = $3)`
	if list.Total, err = value[int](ctx, s.pool, `SELECT count(*) FROM pull_requests p `+where, scope.ids(), repository, string(state)); err != nil {
		return list, err
	}
	list.Items, err = all[PullRequest](ctx, s.pool, pullRequestRows+where+` ORDER BY p.opened_at DESC, p.number DESC LIMIT $4 OFFSET $5`,
		scope.ids(), repository, string(state), page.limit(), page.offset())
	return list, err
}

// SavePullRequests records what GitHub says of our PRs.
func (s *Store) SavePullRequests(ctx context.Context, repository int64, prs []audit.PullRequest) error {
	return s.tx(ctx, func(tx pgx.Tx) error { return savePullRequests(ctx, tx, repository, prs) })
}

// SavePullRequests records the PRs as the audit left them, and gives back its share of the day's PRs.
func (l *Lease) SavePullRequests(ctx context.Context, prs []audit.PullRequest) error {
	return l.write(ctx, func(tx pgx.Tx) error {
		return errors.Join(savePullRequests(ctx, tx, l.Audit.RepositoryID, prs), exec(ctx, tx, `DELETE FROM pr_claims WHERE audit_id = $1`, l.Audit.ID))
	})
}

func savePullRequests(ctx context.Context, tx pgx.Tx, repository int64, prs []audit.PullRequest) error {
	if err := lockRepository(ctx, tx, repository); err != nil {
		return err
	}
	for _, pr := range prs {
		err := exec(ctx, tx, `INSERT INTO pull_requests AS p (repository_id, number, url, title, branch, head, state, draft, findings, closed_at)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, CASE WHEN $7 <> 'open' THEN now() END)
			ON CONFLICT (repository_id, number) DO UPDATE SET url = $3, title = $4, head = $6, state = $7, draft = $8, findings = $9,
				ci = CASE WHEN p.head = $6 THEN p.ci ELSE '' END, closed_at = CASE WHEN $7 <> 'open' THEN coalesce(p.closed_at, now()) END`,
			repository, pr.Number, pr.URL, pr.Title, pr.Branch, pr.Head, pr.State, pr.Draft, append([]string{}, pr.Findings...))
		if err != nil {
			return err
		}
	}
	return linkPullRequests(ctx, tx, repository)
}

// linkPullRequests points each finding at the latest PR that names it.
func linkPullRequests(ctx context.Context, tx pgx.Tx, repository int64) error {
	return exec(ctx, tx, `UPDATE findings f SET pull_request = latest.number FROM (
			SELECT f.id, max(p.number) AS number
			FROM (SELECT id, unnest(former_keys || key) AS key FROM findings WHERE repository_id = $1) f
			JOIN (SELECT number, unnest(findings) AS key FROM pull_requests WHERE repository_id = $1) p USING (key) GROUP BY f.id) latest
		WHERE f.id = latest.id AND f.pull_request <> latest.number`, repository)
}

// AwaitingCI lists the repository's PRs on which its CI may still have something to say.
func (s *Store) AwaitingCI(ctx context.Context, repository int64) ([]PullRequest, error) {
	return all[PullRequest](ctx, s.pool, pullRequestRows+`WHERE p.repository_id = $1
		AND (p.state = 'open' OR p.closed_at > now() - interval '1 hour' AND p.ci IN ('', 'pending'))`, repository)
}

// SetCI records how the repository's CI judged a commit.
func (s *Store) SetCI(ctx context.Context, repository int64, head, verdict string) error {
	return exec(ctx, s.pool, `UPDATE pull_requests SET ci = $3 WHERE repository_id = $1 AND head = $2`, repository, head, verdict)
}

// ClaimPRs sets aside up to want of the installation's PRs of the day, and says how many it
// got. They count as opened until SavePullRequests says what was.
func (l *Lease) ClaimPRs(ctx context.Context, installation int64, want, daily int) (got int, err error) {
	err = l.write(ctx, func(tx pgx.Tx) error {
		if err := exec(ctx, tx, `SELECT FROM installations WHERE id = $1 FOR NO KEY UPDATE`, installation); err != nil {
			return err
		}
		got, err = value[int](ctx, tx, `INSERT INTO pr_claims (audit_id, installation_id, n)
			VALUES ($1, $2, greatest(0, least($3, $4
				- (SELECT count(*) FROM pull_requests p JOIN repositories r ON r.id = p.repository_id
					WHERE r.installation_id = $2 AND p.opened_at >= current_date)
				- (SELECT coalesce(sum(n), 0) FROM pr_claims c JOIN audits a ON a.id = c.audit_id
					WHERE c.installation_id = $2 AND a.id <> $1 AND a.started_at >= current_date))))
			ON CONFLICT (audit_id) DO UPDATE SET n = excluded.n RETURNING n`, l.Audit.ID, installation, want, daily)
		return err
	})
	return got, err
}
