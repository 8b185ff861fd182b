package store

import (
	"context"
	"fmt"

	"sentinel/audit"
)

// Grouping is what findings can be grouped by.
type Grouping string

// The groupings.
const (
	ByRule     Grouping = "rule"
	ByAdvisory Grouping = "advisory"
)

// Group is the findings of one rule or advisory, across repositories.
type Group struct {
	Name         string
	Title        string         // of one of them
	Severity     audit.Severity // the worst
	Findings     int
	Repositories int
	Total        int // groups, on all pages
}

// Groups lists groups, the worst and then the largest first. The filter's text is looked for in their names.
func (s *Store) Groups(ctx context.Context, scope Scope, f FindingFilter, by Grouping, page Page) (list List[Group], err error) {
	if by != ByRule && by != ByAdvisory {
		return list, fmt.Errorf("findings cannot be grouped by %q", by)
	}
	where, args := f.where(scope)
	list.Items, err = all[Group](ctx, s.pool, fmt.Sprintf(`WITH page AS (
			SELECT %[1]s AS name, max(rank) AS rank, sum(CASE WHEN $8 THEN held ELSE n END) AS findings,
				count(DISTINCT repository_id) AS repositories, min(repository_id) AS repository, count(*) OVER () AS total
			FROM finding_counts %[2]s AND (held > 0 OR NOT $8) AND %[1]s <> ''
				AND ($9 = '%%%%' OR %[1]s ILIKE $9 OR replace(%[1]s, '-', ' ') ILIKE $9)
			GROUP BY 1 ORDER BY 2 DESC, 3 DESC, 1 LIMIT $10 OFFSET $11)
		SELECT name, (ARRAY['info', 'low', 'medium', 'high', 'critical'])[rank + 1] AS severity, findings, repositories, total,
			(SELECT title FROM findings WHERE repository_id = page.repository AND %[1]s = page.name LIMIT 1) AS title
		FROM page ORDER BY rank DESC, findings DESC, name`, by, where), append(args, containing(f.Text), page.limit(), page.offset())...)
	if len(list.Items) > 0 {
		list.Total = list.Items[0].Total
	}
	return list, err
}
