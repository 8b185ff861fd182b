package store

import (
	"context"
	"time"
)

// PolledRepository is one whose pull requests are due to be read.
type PolledRepository struct {
	Repository
	ReviewsSince time.Time
}

// DueForReviews takes the served repositories whose pull requests have gone longest without a poll.
func (s *Store) DueForReviews(ctx context.Context, limit int) ([]PolledRepository, error) {
	return all[PolledRepository](ctx, s.pool, `UPDATE repositories r SET reviews_polled_at = now() WHERE id IN (
		SELECT id FROM repositories r WHERE `+served+` AND NOT paused AND NOT archived ORDER BY reviews_polled_at NULLS FIRST LIMIT $1)
		RETURNING `+repositoryColumns+`, reviews_since`, limit)
}

// Unread gives the numbers of the pull requests that were updated after they were last read.
func (s *Store) Unread(ctx context.Context, repository int64, updated map[int]time.Time) ([]int, error) {
	var numbers []int
	var times []time.Time
	for number, at := range updated {
		numbers, times = append(numbers, number), append(times, at)
	}
	return column[int](ctx, s.pool, `SELECT listed.number FROM unnest($2::int[], $3::timestamptz[]) listed (number, at)
		LEFT JOIN reviews v ON v.repository_id = $1 AND v.number = listed.number WHERE (v.updated_at >= listed.at) IS NOT TRUE ORDER BY 1`, repository, numbers, times)
}

// MarkRead notes that a pull request and its commands have been read as of an update.
func (s *Store) MarkRead(ctx context.Context, review int64, updated time.Time) error {
	return exec(ctx, s.pool, `UPDATE reviews SET updated_at = $2 WHERE id = $1`, review, updated)
}

// PolledReviews notes that every pull request that was updated before a time has been read.
func (s *Store) PolledReviews(ctx context.Context, repository int64, until time.Time) error {
	return exec(ctx, s.pool, `UPDATE repositories SET reviews_since = greatest(reviews_since, $2) WHERE id = $1`, repository, until)
}
