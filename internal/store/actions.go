package store

import (
	"context"
	"time"
)

// Action is something that a person changed.
type Action struct {
	Actor      string    `json:"actor"`
	Action     string    `json:"action"`
	Repository string    `json:"repo"` // empty for the service as a whole
	At         time.Time `json:"at"`
}

func note(ctx context.Context, q querier, repository int64, actor, action string) error {
	return exec(ctx, q, `INSERT INTO actions (repository_id, actor, action) VALUES (nullif($1::bigint, 0), $2, $3)`, repository, actor, action)
}

// Actions lists who changed what, newest first, in one repository or for 0 in all.
func (s *Store) Actions(ctx context.Context, scope Scope, repository int64, page Page) (list List[Action], err error) {
	from := ` FROM actions a LEFT JOIN repositories r ON r.id = a.repository_id
		WHERE` + visible("a.repository_id") + `AND ($2::bigint = 0 OR a.repository_id = $2)`
	if list.Total, err = value[int](ctx, s.pool, `SELECT count(*)`+from, scope.ids(), repository); err != nil {
		return list, err
	}
	list.Items, err = all[Action](ctx, s.pool, `SELECT a.actor, a.action, coalesce(r.name, '') AS repository, a.at`+from+
		` ORDER BY a.id DESC LIMIT $3 OFFSET $4`, scope.ids(), repository, page.limit(), page.offset())
	return list, err
}
