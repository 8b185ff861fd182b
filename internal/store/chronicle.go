package store

import (
	"context"

	"sentinel/audit"
)

// Entry is one line of a repository's history: what happened to which finding.
type Entry struct {
	Happening
	FindingID int64
	Severity  audit.Severity
	Title     string
	File      string
	Line      int
}

// Chronicle lists what has happened to a repository's counted findings, newest first.
func (s *Store) Chronicle(ctx context.Context, scope Scope, repository int64, page Page) (list List[Entry], err error) {
	from := ` FROM finding_history h JOIN findings f ON f.id = h.finding_id WHERE` + visible("f.repository_id") + `AND f.repository_id = $2 AND f.counted`
	if list.Total, err = value[int](ctx, s.pool, `SELECT count(*)`+from, scope.ids(), repository); err != nil {
		return list, err
	}
	list.Items, err = all[Entry](ctx, s.pool, `SELECT h.kind, coalesce(h.audit_id, '') AS audit_id, h.actor, h.note, h.at, h.finding_id,
		(ARRAY['info', 'low', 'medium', 'high', 'critical'])[f.rank + 1] AS severity, f.title, f.file, f.line`+from+
		` ORDER BY h.at DESC, f.rank DESC, h.id LIMIT $3 OFFSET $4`, scope.ids(), repository, page.limit(), page.offset())
	return list, err
}

// FindingNumber gives the number of the finding that has, or once had, this ID in the repository's reports.
func (s *Store) FindingNumber(ctx context.Context, scope Scope, repository int64, key string) (int64, error) {
	return value[int64](ctx, s.pool, `SELECT id FROM findings WHERE`+visible("repository_id")+
		`AND repository_id = $2 AND (key = $3 OR $3 = ANY(former_keys)) ORDER BY key = $3 DESC LIMIT 1`, scope.ids(), repository, key)
}
