package store

import (
	"context"
	"errors"
	"fmt"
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

// SetModes replaces a repository's modes.
func (s *Store) SetModes(ctx context.Context, by Viewer, id int64, m Modes) error {
	return s.tx(ctx, func(tx pgx.Tx) error {
		_, err := value[int64](ctx, tx, `UPDATE repositories SET paused = $3, report_only = $4, disclose = $5
			WHERE`+visible("id")+`AND id = $2 RETURNING id`, by.ids(), id, m.Paused, m.ReportOnly, m.Disclose)
		if err != nil {
			return err
		}
		return note(ctx, tx, id, by.Login, fmt.Sprintf("set paused=%t, report-only=%t, disclose=%t", m.Paused, m.ReportOnly, m.Disclose))
	})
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
		return note(ctx, tx, 0, by.Login, fmt.Sprintf("deleted repository %d", id))
	})
}
