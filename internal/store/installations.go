package store

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
)

// Installation is the App on one account.
type Installation struct {
	ID        int64  `json:"id"` // GitHub's
	Account   string `json:"account"`
	Allowed   bool   `json:"allowed"`
	Suspended bool   `json:"suspended"`
}

// Listed is a repository as GitHub lists it.
type Listed struct {
	GitHubID          int64
	Name              string
	Private, Archived bool
	DefaultBranch     string
}

// Installations lists the installations by account.
func (s *Store) Installations(ctx context.Context) ([]Installation, error) {
	return all[Installation](ctx, s.pool, `SELECT id, account, allowed, suspended FROM installations ORDER BY lower(account)`)
}

// SaveInstallation adds or updates an installation.
func (s *Store) SaveInstallation(ctx context.Context, i Installation) error {
	return exec(ctx, s.pool, `INSERT INTO installations (id, account, allowed, suspended) VALUES ($1, $2, $3, $4)
		ON CONFLICT (id) DO UPDATE SET account = $2, allowed = $3, suspended = $4`, i.ID, i.Account, i.Allowed, i.Suspended)
}

// DeleteInstallation forgets an installation, its repositories and all that was derived from them.
func (s *Store) DeleteInstallation(ctx context.Context, id int64) error {
	return exec(ctx, s.pool, `DELETE FROM installations WHERE id = $1`, id)
}

// Installed lists an installation's repositories.
func (s *Store) Installed(ctx context.Context, installation int64) ([]Repository, error) {
	return all[Repository](ctx, s.pool, `SELECT `+repositoryColumns+` FROM repositories r WHERE r.installation_id = $1 ORDER BY r.id`, installation)
}

// Install adds a repository to an installation, or updates it. It follows a
// rename by GitHub's ID, and takes over a repository that was submitted by name.
func (s *Store) Install(ctx context.Context, installation int64, l Listed) (r Repository, err error) {
	err = s.tx(ctx, func(tx pgx.Tx) error {
		if err := freeName(ctx, tx, l); err != nil {
			return err
		}
		r, err = one[Repository](ctx, tx, `INSERT INTO repositories AS r (name, github_id, installation_id, private, archived, default_branch)
			VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT (github_id)
			DO UPDATE SET name = $1, installation_id = $3, private = $4, archived = $5, default_branch = $6
			RETURNING `+repositoryColumns, l.Name, l.GitHubID, installation, l.Private, l.Archived, l.DefaultBranch)
		if err != nil {
			return err
		}
		return renew(ctx, tx, r.ID)
	})
	return r, err
}

// Identify gives the audit to the repository that GitHub has under the submitted name. That is
// another one than before if the name has changed hands, and each then keeps its own history.
func (l *Lease) Identify(ctx context.Context, listed Listed) error {
	var id int64
	submitted := l.Audit.RepositoryID
	err := l.write(ctx, func(tx pgx.Tx) (err error) {
		err = errors.Join(exec(ctx, tx, `UPDATE repositories SET github_id = $2 WHERE id = $1 AND github_id IS NULL
			AND NOT EXISTS (SELECT FROM repositories WHERE github_id = $2)`, submitted, listed.GitHubID), freeName(ctx, tx, listed))
		if err != nil {
			return err
		}
		if id, err = value[int64](ctx, tx, `INSERT INTO repositories (name, github_id) VALUES ($1, $2)
			ON CONFLICT (github_id) DO UPDATE SET name = $1 RETURNING id`, listed.Name, listed.GitHubID); err != nil {
			return err
		}
		return errors.Join(
			exec(ctx, tx, `UPDATE audits SET repository_id = $2, state = 'running' WHERE id = $1`, l.Audit.ID, id), // freeName may have queued it
			exec(ctx, tx, `DELETE FROM repositories WHERE id = $1 AND github_id IS NULL AND NOT EXISTS (SELECT FROM audits WHERE repository_id = $1)`, submitted))
	})
	if err == nil {
		l.Audit.RepositoryID, l.Audit.Repository = id, listed.Name
	}
	return err
}

// freeName deals with another row that has the listed repository's name.
func freeName(ctx context.Context, tx pgx.Tx, l Listed) error {
	return errors.Join(lockName(ctx, tx, l.Name),
		exec(ctx, tx, `UPDATE repositories SET github_id = $2 WHERE handle = lower($1) AND github_id IS NULL
			AND NOT EXISTS (SELECT FROM repositories WHERE github_id = $2)`, l.Name, l.GitHubID),
		// It was submitted under its new name before the rename was heard of.
		exec(ctx, tx, `UPDATE audits SET repository_id = (SELECT id FROM repositories WHERE github_id = $2),
				state = CASE state WHEN 'running' THEN 'queued' ELSE state END
			WHERE repository_id = (SELECT id FROM repositories WHERE handle = lower($1) AND github_id IS NULL)`, l.Name, l.GitHubID),
		exec(ctx, tx, `DELETE FROM repositories WHERE handle = lower($1) AND github_id IS NULL`, l.Name),
		// Its former holder was renamed or deleted, which its own installation's listing will show.
		exec(ctx, tx, `UPDATE repositories SET name = name || '~' || id WHERE handle = lower($1) AND github_id <> $2`, l.Name, l.GitHubID))
}

// lockName keeps a name from being submitted and installed at the same moment.
func lockName(ctx context.Context, tx pgx.Tx, name string) error {
	return exec(ctx, tx, `SELECT pg_advisory_xact_lock(0, hashtext(lower($1)))`, name)
}

// Uninstall forgets a repository that has left the installation.
func (s *Store) Uninstall(ctx context.Context, installation, repository int64) error {
	return exec(ctx, s.pool, `DELETE FROM repositories WHERE id = $2 AND installation_id = $1`, installation, repository)
}

// SawPush notes the last push that has been dealt with.
func (s *Store) SawPush(ctx context.Context, repository int64, at time.Time) error {
	return exec(ctx, s.pool, `UPDATE repositories SET pushed_at = $2 WHERE id = $1`, repository, at)
}
