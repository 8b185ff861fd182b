package store

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
)

// Repository is one that the App is installed on, or that someone submitted.
type Repository struct {
	ID             int64  `json:"id"`
	Name           string `json:"name"` // "owner/name", or a folder
	Local          bool   `json:"local"`
	GitHubID       int64  `json:"-"`
	InstallationID int64  `json:"installation_id"` // 0 without the App
	// Served is set when the App may act on it: it is installed, not suspended, and its account is allowed.
	Served        bool   `json:"served"`
	Private       bool   `json:"private"`
	Archived      bool   `json:"archived"`
	DefaultBranch string `json:"default_branch"`
	Branch        string `json:"branch"` // the one that its findings are from
	Head          string `json:"head"`   // that branch's last audited commit
	Modes
	PushedAt  *time.Time `json:"-"`
	CreatedAt time.Time  `json:"created_at"`
}

// Displaced reports that another repository has taken this one's name, which is then followed by "~" and its ID.
func (r Repository) Displaced() bool { return !r.Local && strings.Contains(r.Name, "~") }

// Modes are what a maintainer can switch on a repository.
type Modes struct {
	Paused     bool `json:"paused"`      // no audit starts by itself, and nothing is written to GitHub
	ReportOnly bool `json:"report_only"` // no PRs
	Disclose   bool `json:"disclose"`    // security fixes need no release, though it is public
}

const repositoryColumns = `r.id, r.name, r.local, coalesce(r.github_id, 0) AS github_id,
	coalesce(r.installation_id, 0) AS installation_id, ` + served + ` AS served, r.private, r.archived,
	r.default_branch, r.branch, r.head, r.paused, r.report_only, r.disclose, r.pushed_at, r.created_at`

// served is the condition that the App may act on the repository r.
const served = `EXISTS (SELECT FROM installations i WHERE i.id = r.installation_id AND i.allowed AND NOT i.suspended)`

// Repository reads one repository.
func (s *Store) Repository(ctx context.Context, scope Scope, id int64) (Repository, error) {
	return one[Repository](ctx, s.pool, `SELECT `+repositoryColumns+` FROM repositories r WHERE`+visible("r.id")+`AND r.id = $2`, scope.ids(), id)
}

// RepositoryNamed finds a repository by its name in any letter case, or a folder by its path.
func (s *Store) RepositoryNamed(ctx context.Context, scope Scope, name string) (Repository, error) {
	return one[Repository](ctx, s.pool, `SELECT `+repositoryColumns+` FROM repositories r WHERE`+visible("r.id")+
		`AND r.handle = CASE WHEN starts_with($2, '/') THEN $2 ELSE lower($2) END`, scope.ids(), name)
}

// RepositoryOnGitHub finds a repository by GitHub's ID.
func (s *Store) RepositoryOnGitHub(ctx context.Context, githubID int64) (Repository, error) {
	return one[Repository](ctx, s.pool, `SELECT `+repositoryColumns+` FROM repositories r WHERE r.github_id = $1`, githubID)
}

// Repositories lists by name those whose name contains the text.
func (s *Store) Repositories(ctx context.Context, scope Scope, text string, page Page) (list List[Repository], err error) {
	from := ` FROM repositories r WHERE` + visible("r.id") + `AND r.name ILIKE $2`
	if list.Total, err = value[int](ctx, s.pool, `SELECT count(*)`+from, scope.ids(), containing(text)); err != nil {
		return list, err
	}
	list.Items, err = all[Repository](ctx, s.pool, `SELECT `+repositoryColumns+from+` ORDER BY r.handle LIMIT $3 OFFSET $4`,
		scope.ids(), containing(text), page.limit(), page.offset())
	return list, err
}

// RepositoryNames lists the name of every repository in the scope.
func (s *Store) RepositoryNames(ctx context.Context, scope Scope) ([]string, error) {
	return column[string](ctx, s.pool, `SELECT name FROM repositories WHERE`+visible("id")+`ORDER BY handle`, scope.ids())
}

// RepositoryIDs lists every repository's ID.
func (s *Store) RepositoryIDs(ctx context.Context) ([]int64, error) {
	return column[int64](ctx, s.pool, `SELECT id FROM repositories`)
}

// AddRepository finds or adds a submitted repository or folder.
func (s *Store) AddRepository(ctx context.Context, name string) (Repository, error) {
	err := s.tx(ctx, func(tx pgx.Tx) error {
		return errors.Join(lockName(ctx, tx, name), exec(ctx, tx, `INSERT INTO repositories (name) VALUES ($1) ON CONFLICT DO NOTHING`, name))
	})
	if err != nil {
		return Repository{}, err
	}
	return s.RepositoryNamed(ctx, Everything(), name)
}

// ModeChange sets some modes, and leaves those that are nil.
type ModeChange struct {
	Paused     *bool `json:"paused"`
	ReportOnly *bool `json:"report_only"`
	Disclose   *bool `json:"disclose"`
}

// SetModes changes a repository's modes, and gives it as it was and as it is.
func (s *Store) SetModes(ctx context.Context, by Viewer, id int64, change ModeChange) (was, now Repository, err error) {
	err = s.tx(ctx, func(tx pgx.Tx) error {
		was, err = one[Repository](ctx, tx, `SELECT `+repositoryColumns+` FROM repositories r WHERE`+visible("r.id")+`AND r.id = $2 FOR NO KEY UPDATE`, by.ids(), id)
		if err != nil {
			return err
		}
		now = was
		for _, m := range []struct {
			mode, to *bool
			on, off  string
		}{
			{&now.Paused, change.Paused, "paused the repository", "ended the pause"},
			{&now.ReportOnly, change.ReportOnly, "turned pull requests off (report only)", "turned pull requests on again"},
			{&now.Disclose, change.Disclose, "had security fixes published at once", "had security fixes held for release"},
		} {
			if m.to != nil && *m.to != *m.mode {
				*m.mode = *m.to
				err = errors.Join(err, note(ctx, tx, id, by.Login, map[bool]string{true: m.on, false: m.off}[*m.to]))
			}
		}
		return errors.Join(err, exec(ctx, tx, `UPDATE repositories SET paused = $2, report_only = $3, disclose = $4 WHERE id = $1`,
			id, now.Paused, now.ReportOnly, now.Disclose), renew(ctx, tx, id))
	})
	return was, now, err
}

// DeleteRepository forgets a repository that is not installed, with all that was derived from it.
func (s *Store) DeleteRepository(ctx context.Context, by Viewer, id int64) error {
	r, err := s.Repository(ctx, by.Scope, id)
	if err != nil {
		return err
	}
	if r.InstallationID != 0 {
		return fmt.Errorf("%w: remove the repository from the App's installation on GitHub", ErrConflict)
	}
	return s.tx(ctx, func(tx pgx.Tx) error {
		if err := exec(ctx, tx, `DELETE FROM repositories WHERE id = $1`, id); err != nil {
			return err
		}
		return note(ctx, tx, 0, by.Login, "deleted a submitted repository, with all of its history") // of which its name is a part
	})
}
