package store

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/jackc/pgx/v5"

	"sentinel/audit"
)

// SaveCheckpoint replaces a node's checkpoint, which is any JSON. Its traces join those
// of the node's earlier runs, which were paid for too.
func (l *Lease) SaveCheckpoint(ctx context.Context, node audit.Node, body json.RawMessage, traces []audit.Trace) error {
	return l.write(ctx, func(tx pgx.Tx) error {
		earlier, err := column[[]audit.Trace](ctx, tx, `SELECT traces FROM checkpoints WHERE audit_id = $1 AND node = $2 AND traces IS NOT NULL`, l.Audit.ID, node)
		if err != nil {
			return err
		}
		return exec(ctx, tx, `INSERT INTO checkpoints (audit_id, node, body, traces) VALUES ($1, $2, $3, $4)
			ON CONFLICT (audit_id, node) DO UPDATE SET body = $3, traces = $4`, l.Audit.ID, node, body, append(slices.Concat(earlier...), traces...))
	})
}

// Checkpoints reads an audit's checkpoints, without their traces.
func (s *Store) Checkpoints(ctx context.Context, scope Scope, id string) ([][]byte, error) {
	return column[[]byte](ctx, s.pool, `SELECT c.body FROM checkpoints c JOIN audits a ON a.id = c.audit_id
		WHERE`+visible("a.repository_id")+`AND a.id = $2`, scope.ids(), id)
}

// Traces reads an audit's agent runs, in the order of the graph, unless they have been pruned.
func (s *Store) Traces(ctx context.Context, scope Scope, id string) ([]audit.Trace, error) {
	byNode, err := column[[]audit.Trace](ctx, s.pool, `SELECT c.traces FROM checkpoints c JOIN audits a ON a.id = c.audit_id
		WHERE`+visible("a.repository_id")+`AND a.id = $2 AND c.traces IS NOT NULL ORDER BY array_position($3::text[], c.node)`,
		scope.ids(), id, audit.Nodes())
	traces := []audit.Trace{}
	for _, some := range byNode {
		traces = append(traces, some...)
	}
	return traces, err
}

// Get reads one of the repository's paid answers. With Put it makes the lease a cache for the model client.
func (l *Lease) Get(ctx context.Context, key string) (answer []byte, ok bool) {
	err := l.store.insist(ctx, l.term, func(tx pgx.Tx) (err error) {
		answer, err = value[[]byte](ctx, tx, `UPDATE answers SET used_at = now() WHERE repository_id = $1 AND key = $2 RETURNING value`, l.Audit.RepositoryID, key)
		return err
	})
	return answer, err == nil
}

// Put keeps a paid answer for the repository.
func (l *Lease) Put(ctx context.Context, key string, answer []byte) error {
	return l.write(ctx, func(tx pgx.Tx) error {
		return exec(ctx, tx, `INSERT INTO answers (repository_id, key, value) VALUES ($1, $2, $3)
			ON CONFLICT (repository_id, key) DO UPDATE SET value = $3, used_at = now()`, l.Audit.RepositoryID, key, answer)
	})
}
