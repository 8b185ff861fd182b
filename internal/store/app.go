package store

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"
)

// SealedApp reads the App's encrypted credentials.
func (s *Store) SealedApp(ctx context.Context) ([]byte, error) {
	return value[[]byte](ctx, s.pool, `SELECT sealed FROM app`)
}

// SaveSealedApp replaces the App's encrypted credentials. An earlier App's repositories stay, as
// if they had been submitted, so that each has its history when the new App is installed on it.
func (s *Store) SaveSealedApp(ctx context.Context, actor string, sealed []byte) error {
	return s.tx(ctx, func(tx pgx.Tx) error {
		left, err := column[int64](ctx, tx, `UPDATE repositories SET installation_id = NULL, pushed_at = NULL WHERE installation_id IS NOT NULL RETURNING id`)
		for _, repository := range left {
			err = errors.Join(err, renew(ctx, tx, repository))
		}
		return errors.Join(err, exec(ctx, tx, `DELETE FROM installations; DELETE FROM app`),
			exec(ctx, tx, `INSERT INTO app (sealed) VALUES ($1)`, sealed), note(ctx, tx, 0, actor, "created the GitHub App"))
	})
}

// Creator is the GitHub user who created an organisation's App. It is zero if that is not known.
type Creator struct {
	ID    int64
	Login string // at that time
}

// AppCreator reads who created the App.
func (s *Store) AppCreator(ctx context.Context) (Creator, error) {
	return one[Creator](ctx, s.pool, `SELECT creator_id AS id, creator AS login FROM app`)
}

// SetAppCreator records who created the App, unless that is known.
func (s *Store) SetAppCreator(ctx context.Context, c Creator) error {
	return exec(ctx, s.pool, `UPDATE app SET creator_id = $1, creator = $2 WHERE creator_id = 0`, c.ID, c.Login)
}
