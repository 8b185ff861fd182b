// Package store is the service's memory, in Postgres, and the only package that
// speaks SQL. Reads on a person's behalf take a Scope; writes on an audit's
// behalf go through its Lease. It is given masked text, and never raw code.
package store

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/lock"

	"sentinel/migrations"
)

// ErrNotFound reports something that does not exist, or lies outside the scope.
var ErrNotFound = errors.New("not found")

// ErrConflict reports a request that the present state does not allow.
var ErrConflict = errors.New("not possible now")

// Store is a pool of connections. It is safe for concurrent use.
type Store struct {
	pool *pgxpool.Pool
	id   string
}

// Open connects and brings the schema up to date. Several processes may do so at once.
func Open(ctx context.Context, url string) (*Store, error) {
	settings, err := pgxpool.ParseConfig(url)
	if err != nil {
		return nil, errors.New("DATABASE_URL must be an address such as postgres://user:password@host:5432/database")
	}
	if !strings.Contains(url, "pool_max_conns") {
		settings.MaxConns = 12
	}
	if settings.ConnConfig.ConnectTimeout == 0 {
		settings.ConnConfig.ConnectTimeout = 10 * time.Second
	}
	params := settings.ConnConfig.RuntimeParams
	params["timezone"], params["jit"] = "UTC", "off"
	params["plan_cache_mode"] = "force_custom_plan"       // so that a filter that is not set costs nothing
	params["idle_in_transaction_session_timeout"] = "10s" // so that a paused process keeps no lock
	if err := migrate(ctx, settings.ConnConfig); err != nil {
		return nil, err
	}
	pool, err := pgxpool.NewWithConfig(ctx, settings)
	if err != nil {
		return nil, err
	}
	id, err := value[string](ctx, pool, `SELECT id FROM identity`)
	if err != nil {
		pool.Close()
		return nil, err
	}
	return &Store{pool, id}, nil
}

// ID tells this database from any other.
func (s *Store) ID() string { return s.id }

// Exists reports whether the URL names a database that has Sentinel's schema. It changes nothing.
func Exists(ctx context.Context, url string) (bool, error) {
	settings, err := pgxpool.ParseConfig(url)
	if err != nil {
		return false, nil // another kind of database
	}
	settings.ConnConfig.ConnectTimeout = 10 * time.Second
	conn, err := pgx.ConnectConfig(ctx, settings.ConnConfig)
	if err != nil {
		return false, fmt.Errorf("reach Postgres (check DATABASE_URL): %w", err)
	}
	defer conn.Close(ctx)
	return value[bool](ctx, conn, `SELECT to_regclass('sentinel_migrations') IS NOT NULL`)
}

func migrate(ctx context.Context, settings *pgx.ConnConfig) error {
	db := stdlib.OpenDB(*settings)
	defer db.Close()
	var vector bool
	if err := db.QueryRowContext(ctx, `SELECT EXISTS (SELECT FROM pg_available_extensions WHERE name = 'vector')`).Scan(&vector); err != nil {
		return fmt.Errorf("reach Postgres (check DATABASE_URL): %w", err)
	}
	if !vector {
		return errors.New("this Postgres has no pgvector: install the extension, or unset DATABASE_URL to have Sentinel run its own")
	}
	locker, err := lock.NewPostgresSessionLocker(lock.WithLockTimeout(1, 300))
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(goose.DialectPostgres, db, migrations.Files, goose.WithSessionLocker(locker), goose.WithTableName("sentinel_migrations"))
	if err != nil {
		return err
	}
	if _, err := provider.Up(ctx); err != nil {
		return fmt.Errorf("migrate the database: %w", err)
	}
	have, know, err := provider.GetVersions(ctx)
	if err == nil && have > know {
		return fmt.Errorf("the database has schema %d, and this Sentinel knows only %d: upgrade Sentinel", have, know)
	}
	return err
}

// Close ends the connections.
func (s *Store) Close() { s.pool.Close() }

// Ping reports whether Postgres answers.
func (s *Store) Ping(ctx context.Context) error { return s.pool.Ping(ctx) }
