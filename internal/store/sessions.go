package store

import (
	"context"
	"time"
)

// Viewer is who makes a request, and what they may see. Whoever sees a repository may act on it.
type Viewer struct {
	Login string
	Admin bool // may set the switch and the settings, and sees everything
	Scope
}

// Admin is a viewer who may do everything.
func Admin(login string) Viewer { return Viewer{Login: login, Admin: true, Scope: Everything()} }

// Session is a signed-in browser.
type Session struct {
	Login string
	Admin bool
	// Repositories are GitHub's IDs of those that the person maintains. Being able
	// to read a public repository is not enough to see its held findings.
	Repositories []int64
}

// AddSession keeps a session under the hash of its cookie.
func (s *Store) AddSession(ctx context.Context, hash string, session Session, life time.Duration) error {
	return exec(ctx, s.pool, `INSERT INTO sessions (hash, login, admin, repositories, expires_at) VALUES ($1, $2, $3, $4, now() + $5)`,
		hash, session.Login, session.Admin, append([]int64{}, session.Repositories...), life)
}

// Viewer reads a session that has not expired.
func (s *Store) Viewer(ctx context.Context, hash string) (Viewer, error) {
	return one[Viewer](ctx, s.pool, `SELECT login, admin, admin AS "all",
		ARRAY(SELECT id FROM repositories WHERE github_id = ANY(s.repositories)) AS repositories
		FROM sessions s WHERE hash = $1 AND expires_at > now()`, hash)
}

// EndSession signs a browser out.
func (s *Store) EndSession(ctx context.Context, hash string) error {
	return exec(ctx, s.pool, `DELETE FROM sessions WHERE hash = $1`, hash)
}

// EndSessionsOf signs a GitHub user out everywhere.
func (s *Store) EndSessionsOf(ctx context.Context, login string) error {
	return exec(ctx, s.pool, `DELETE FROM sessions WHERE lower(login) = lower($1)`, login)
}
