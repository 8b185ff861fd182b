package store

import (
	"context"
	"time"
)

// Point is some counts at one time.
type Point struct {
	At     time.Time
	Counts []int
}

// OpenByDay gives the open findings at the end of each of the last days, by the
// rank of their severity, in one repository or for 0 in all.
func (s *Store) OpenByDay(ctx context.Context, scope Scope, repository int64, days int) ([]Point, error) {
	where := ` WHERE` + visible("repository_id") + `AND ($2::bigint = 0 OR repository_id = $2)`
	// It counts back from today, so that older days cost nothing.
	return all[Point](ctx, s.pool, `WITH today AS (SELECT rank, sum(n) AS n FROM finding_counts`+where+` AND state = 'open' AND counted GROUP BY 1),
		changes AS (SELECT day, rank, sum(change) AS change FROM finding_trend`+where+` AND day > current_date - $3::int GROUP BY 1, 2),
		totals AS (
			SELECT day, rank, coalesce(n, 0) - coalesce(sum(change) OVER (PARTITION BY rank ORDER BY day DESC ROWS UNBOUNDED PRECEDING EXCLUDE CURRENT ROW), 0) AS n
			FROM (SELECT current_date - ago AS day, rank FROM generate_series(0, $3 - 1) ago, generate_series(0, 4) rank) grid
			LEFT JOIN changes USING (day, rank) LEFT JOIN today USING (rank))
		SELECT day AS at, array_agg(n::int ORDER BY rank) AS counts FROM totals GROUP BY day ORDER BY day`, scope.ids(), repository, days)
}

// PullRequestsByWeek counts the PRs opened, merged and closed unmerged in each of the last weeks, which start on Mondays.
func (s *Store) PullRequestsByWeek(ctx context.Context, scope Scope, weeks int) ([]Point, error) {
	return all[Point](ctx, s.pool, `WITH pulls AS (
			SELECT opened_at::date AS opened, closed_at::date AS closed, state = 'merged' AS merged, count(*) AS n FROM pull_requests
			WHERE`+visible("repository_id")+`AND coalesce(closed_at, opened_at) > now() - $2::int * interval '1 week' GROUP BY 1, 2, 3)
		SELECT week AS at, ARRAY[coalesce(sum(n) FILTER (WHERE opened - week BETWEEN 0 AND 6), 0),
			coalesce(sum(n) FILTER (WHERE closed - week BETWEEN 0 AND 6 AND merged), 0),
			coalesce(sum(n) FILTER (WHERE closed - week BETWEEN 0 AND 6 AND NOT merged), 0)]::int[] AS counts
		FROM (SELECT date_trunc('week', now())::date - 7 * ago AS week FROM generate_series(0, $2 - 1) ago) weeks
		LEFT JOIN pulls ON true GROUP BY week ORDER BY week`, scope.ids(), weeks)
}
