package store

import (
	"context"
	"time"
)

// Worker is a process that has been heard from lately.
type Worker struct {
	ID        string    `json:"id"`
	Slots     int       `json:"slots"`
	Running   int       `json:"running"`
	StartedAt time.Time `json:"started_at"`
	SeenAt    time.Time `json:"seen_at"`
}

// Load is the state of the queue.
type Load struct {
	Queued      int      `json:"queued"`
	Running     int      `json:"running"`
	LongestWait float64  `json:"longest_wait_seconds"`
	Workers     []Worker `json:"workers"`
}

// WorkerAlive notes a worker's heartbeat.
func (s *Store) WorkerAlive(ctx context.Context, id string, slots int) error {
	return exec(ctx, s.pool, `INSERT INTO workers (id, slots) VALUES ($1, $2) ON CONFLICT (id) DO UPDATE SET seen_at = now()`, id, slots)
}

// WorkerLeft forgets a worker.
func (s *Store) WorkerLeft(ctx context.Context, id string) error {
	return exec(ctx, s.pool, `DELETE FROM workers WHERE id = $1`, id)
}

// Load reads the state of the queue and its workers.
func (s *Store) Load(ctx context.Context) (Load, error) {
	load, err := one[Load](ctx, s.pool, `SELECT count(*) FILTER (WHERE state = 'queued') AS queued,
		count(*) FILTER (WHERE state = 'running') AS running,
		greatest(extract(epoch FROM now() - min(not_before) FILTER (WHERE state = 'queued')), 0) AS longest_wait
		FROM audits WHERE state IN ('queued', 'running')`)
	if err != nil {
		return load, err
	}
	load.Workers, err = all[Worker](ctx, s.pool, `SELECT w.*, (SELECT count(*) FROM audits WHERE state = 'running' AND worker = w.id) AS running
		FROM workers w WHERE seen_at > now() - interval '20 s' ORDER BY id`)
	return load, err
}

// Due reports to one caller in each interval that a chore is to be done.
func (s *Store) Due(ctx context.Context, chore string, interval time.Duration) (bool, error) {
	return changed(ctx, s.pool, `INSERT INTO chores AS c (name, last_at) VALUES ($1, now())
		ON CONFLICT (name) DO UPDATE SET last_at = now() WHERE c.last_at <= now() - $2::interval`, chore, interval)
}

// MakeDue brings a chore's next turn forward to now.
func (s *Store) MakeDue(ctx context.Context, chore string) error {
	return exec(ctx, s.pool, `DELETE FROM chores WHERE name = $1`, chore)
}
