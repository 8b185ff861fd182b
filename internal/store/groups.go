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

// Groups lists groups, the worst and then the largest first. A group with no title among titles, by
// name, has that of one of its findings. The filter's text is looked for in names, titles and aliases.
func (s *Store) Groups(ctx context.Context, scope Scope, f FindingFilter, by Grouping, titles map[string]string, page Page) (list List[Group], err error) {
	if by != ByRule && by != ByAdvisory {
		return list, fmt.Errorf("findings cannot be grouped by %q", by)
	}
	where, args := f.where(scope)
	text, args := matching(`concat_ws(' ', title, name, aliases)`, f.Text, append(args, titles))
	list.Items, err = all[Group](ctx, s.pool, fmt.Sprintf(`WITH groups AS (
			SELECT %[1]s AS name, max(rank) AS rank, sum(CASE WHEN $8 THEN held ELSE n END) AS findings,
				count(DISTINCT repository_id) AS repositories, min(repository_id) AS repository
			FROM finding_counts %[2]s AND (held > 0 OR NOT $8) AND %[1]s <> '' GROUP BY 1)
		SELECT name, (ARRAY['info', 'low', 'medium', 'high', 'critical'])[rank + 1] AS severity, findings, repositories, title, count(*) OVER () AS total
		FROM groups, LATERAL (SELECT coalesce($11::jsonb ->> name, title) AS title, CASE WHEN advisory = name THEN aliases END AS aliases
			FROM findings WHERE repository_id = groups.repository AND %[1]s = groups.name LIMIT 1) one
		WHERE true %[3]s ORDER BY rank DESC, findings DESC, name LIMIT %[4]d OFFSET %[5]d`, by, where, text, page.limit(), page.offset()), args...)
	if len(list.Items) > 0 {
		list.Total = list.Items[0].Total
	}
	return list, err
}
