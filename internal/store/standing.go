package store

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"
)

// Standing says where a finding stands, and so what comes next. It is derived whenever a finding is read: from
// what people have decided, its PR and its repository's modes, and only then from what the last audit judged.
type Standing string

// The standings. A finding has the first that applies.
const (
	Silenced   Standing = "silenced" // gone only because an ignore comment hides it
	Fixed      Standing = "fixed"
	Dismissed  Standing = "dismissed"
	InPR       Standing = "pr-open"
	Refused    Standing = "pr-closed"   // by a person
	Merged     Standing = "pr-merged"   // and no audit has read the result
	Disputed   Standing = "disputed"    // by the model
	Doubted    Standing = "doubted"     // below its repository's minimum confidence
	Held       Standing = "held"        // its PR would disclose it, so a maintainer must release it
	NoFix      Standing = "no-fix"      // the audit's outcome says why
	Suggested  Standing = "suggested"   // its fix is a diff to judge, and gets no PR
	Blocked    Standing = "blocked"     // its fix cannot be a PR, and the audit's outcome says why
	OtherPR    Standing = "other-pr"    // someone else's PR makes the bump
	PatchOnly  Standing = "patch"       // the App may not act on its repository
	Archived   Standing = "archived"    // its repository is
	Paused     Standing = "paused"      // its repository is
	ReportOnly Standing = "report-only" // its repository is
	Overlaps   Standing = "overlaps"    // an open PR changes the same code
	SharesHold Standing = "shares-hold" // its fix also mends a finding that is held
	Capped     Standing = "capped"      // other fixes fill the limits on PRs
	Auditing   Standing = "auditing"    // an audit that will take it up is queued or running
	Pending    Standing = "pending"     // nothing is in its way, and the next audit takes it up
)

// Standings lists every standing, in their order.
func Standings() []Standing {
	return []Standing{Silenced, Fixed, Dismissed, InPR, Refused, Merged, Disputed, Doubted, Held, NoFix, Suggested, Blocked, OtherPR,
		PatchOnly, Archived, Paused, ReportOnly, Overlaps, SharesHold, Capped, Auditing, Pending}
}

// standing is that of the finding f, in the repository r, with its latest PR p.
const standing = `CASE
	WHEN f.state = 'fixed' AND f.judged = 'silenced' THEN f.judged
	WHEN f.state <> 'open' THEN f.state
	WHEN p.state = 'open' THEN 'pr-open'
	WHEN p.state = 'refused' THEN 'pr-closed'
	WHEN p.state = 'merged' AND p.number > f.outlived THEN 'pr-merged'
	WHEN f.judged = 'disputed' THEN f.judged
	WHEN NOT f.counted THEN 'doubted'
	WHEN f.held THEN 'held'
	WHEN f.judged IN ('no-fix', 'suggested', 'blocked', 'other-pr') THEN f.judged
	WHEN f.fix <> '' AND NOT ` + served + ` THEN 'patch'
	WHEN r.archived THEN 'archived'
	WHEN r.paused THEN 'paused'
	WHEN r.report_only THEN 'report-only'
	WHEN f.judged = 'overlaps' AND EXISTS (SELECT FROM pull_requests WHERE repository_id = r.id AND number = f.awaits AND state = 'open') THEN f.judged
	WHEN f.judged = 'shares-hold' AND EXISTS (SELECT FROM findings WHERE repository_id = r.id AND held) THEN f.judged
	WHEN EXISTS (SELECT FROM audits WHERE repository_id = r.id AND state IN ('queued', 'running') AND branch IN ('', r.branch) AND NOT read_only) THEN 'auditing'
	WHEN f.judged = 'capped' AND NOT EXISTS (
		SELECT FROM pull_requests WHERE repository_id = r.id AND state IN ('refused', 'withdrawn') AND closed_at > r.history_at) THEN f.judged
	ELSE 'pending' END`

// undisclosed is the condition that a PR is all that the fix of the finding f lacks, and would tell the public of a weakness.
const undisclosed = `(f.state = 'open' AND f.counted AND f.analyst = 'security' AND f.advisory = '' AND f.released_by = ''
	AND f.fix IN ('passed', 'unproven', 'regressed') AND f.judged IN ('pending', 'capped', 'overlaps', 'shares-hold')
	AND NOT EXISTS (SELECT FROM pull_requests p WHERE p.repository_id = f.repository_id AND p.number = f.pull_request
		AND (p.state IN ('open', 'refused') OR p.state = 'merged' AND p.number > f.outlived)))`

// renew derives again what lists filter and count by: which of a locked repository's fixes are held, and the
// summaries of its findings. It follows every change to the findings, their PRs or the repository.
func renew(ctx context.Context, tx pgx.Tx, repository int64) error {
	return errors.Join(
		exec(ctx, tx, `UPDATE findings f SET held = NOT held FROM repositories r WHERE r.id = $1 AND f.repository_id = $1
			AND held <> (r.installation_id IS NOT NULL AND NOT r.private AND NOT r.disclose AND `+undisclosed+`)`, repository),
		exec(ctx, tx, `INSERT INTO finding_trend AS t (repository_id, day, rank, change)
			SELECT $1, current_date, rank, sum(n) FROM (
				SELECT rank, 1 AS n FROM findings WHERE repository_id = $1 AND state = 'open' AND counted
				UNION ALL SELECT rank, -n FROM finding_counts WHERE repository_id = $1 AND state = 'open' AND counted) changes
			GROUP BY rank HAVING sum(n) <> 0
			ON CONFLICT (repository_id, day, rank) DO UPDATE SET change = t.change + excluded.change`, repository),
		exec(ctx, tx, `DELETE FROM finding_counts WHERE repository_id = $1`, repository),
		exec(ctx, tx, `INSERT INTO finding_counts (repository_id, state, rank, analyst, rule, advisory, confidence, counted, n, held)
			SELECT $1, state, rank, analyst, rule, advisory, confidence, counted, count(*), count(*) FILTER (WHERE held)
			FROM findings WHERE repository_id = $1 GROUP BY state, rank, analyst, rule, advisory, confidence, counted`, repository))
}
