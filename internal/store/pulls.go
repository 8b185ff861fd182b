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

// SavePullRequests records the PRs as the audit left them.
func (l *Lease) SavePullRequests(ctx context.Context, prs []audit.PullRequest) error {
	return l.write(ctx, func(tx pgx.Tx) error { return savePullRequests(ctx, tx, l.Audit.RepositoryID, prs) })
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
	return errors.Join(linkPullRequests(ctx, tx, repository), renew(ctx, tx, repository))
}

// linkPullRequests points each finding at the latest PR that names it.
func linkPullRequests(ctx context.Context, tx pgx.Tx, repository int64) error {
	return exec(ctx, tx, `UPDATE findings f SET pull_request = latest.number FROM (
			SELECT f.id, max(p.number) AS number
			FROM (SELECT id, unnest(former_keys || key) AS key FROM findings WHERE repository_id = $1) f
			JOIN (SELECT number, unnest(findings) AS key FROM pull_requests WHERE repository_id = $1) p USING (key) GROUP BY f.id) latest
		WHERE f.id = latest.id AND f.pull_request <> latest.number`, repository)
}

// unsettled is the condition that people or the repository's CI may still have something to say on the PR p.
const unsettled = `(p.state = 'open' OR p.closed_at > now() - interval '1 hour' AND p.ci IN ('', 'pending'))`

// AwaitingCI lists the repository's PRs on which its CI may still have something to say.
func (s *Store) AwaitingCI(ctx context.Context, repository int64) ([]PullRequest, error) {
	return all[PullRequest](ctx, s.pool, pullRequestRows+`WHERE p.repository_id = $1 AND `+unsettled, repository)
}

// SetCI records how the repository's CI judged a commit.
func (s *Store) SetCI(ctx context.Context, repository int64, head, verdict string) error {
	return exec(ctx, s.pool, `UPDATE pull_requests SET ci = $3 WHERE repository_id = $1 AND head = $2`, repository, head, verdict)
}

// claimedToday counts the last 24 hours' new PRs of the installation that the repository $1 is in.
const claimedToday = `(SELECT count(*) FROM pr_claims c JOIN repositories r ON r.id = c.repository_id
	WHERE c.at > now() - interval '1 day' AND r.installation_id = (SELECT installation_id FROM repositories WHERE id = $1))`

// ClaimPR takes one of the installation's daily PRs for a branch, if one is left. A branch counts once.
func (l *Lease) ClaimPR(ctx context.Context, branch string, daily int) (ok bool, err error) {
	err = l.write(ctx, func(tx pgx.Tx) error {
		err := exec(ctx, tx, `SELECT FROM installations WHERE id = (SELECT installation_id FROM repositories WHERE id = $1) FOR NO KEY UPDATE`, l.Audit.RepositoryID)
		if err != nil {
			return err
		}
		ok, err = changed(ctx, tx, `INSERT INTO pr_claims (repository_id, branch) SELECT $1, $2 WHERE `+claimedToday+` < $3
			OR EXISTS (SELECT FROM pr_claims WHERE repository_id = $1 AND branch = $2 AND at > now() - interval '1 day')
			ON CONFLICT (repository_id, branch) DO UPDATE SET at = now()`, l.Audit.RepositoryID, branch, daily)
		return err
	})
	return ok, err
}

// ClaimedElsewhere counts the last 24 hours' new PRs in the installation's other repositories.
func (s *Store) ClaimedElsewhere(ctx context.Context, repository int64) (int, error) {
	return value[int](ctx, s.pool, `SELECT `+claimedToday+` - count(*) FROM pr_claims WHERE repository_id = $1 AND at > now() - interval '1 day'`, repository)
}

// WithUnsettledPRs hands out, in turn, up to limit served repositories that have an open PR,
// or one just closed with no verdict of CI, each once in the interval.
func (s *Store) WithUnsettledPRs(ctx context.Context, limit int, interval time.Duration) ([]Repository, error) {
	return all[Repository](ctx, s.pool, `UPDATE repositories r SET prs_polled_at = now() WHERE id IN (
		SELECT id FROM repositories r WHERE `+served+` AND id IN (SELECT repository_id FROM pull_requests p WHERE `+unsettled+`)
		AND (prs_polled_at > now() - $2::interval) IS NOT TRUE ORDER BY prs_polled_at NULLS FIRST LIMIT $1) RETURNING `+repositoryColumns, limit, interval)
}
