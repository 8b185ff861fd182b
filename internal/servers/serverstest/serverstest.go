// Package serverstest gives tests a real Postgres and Redis: one pair for a test
// binary, started on first use as the service starts its own, and a migrated
// database and an empty Redis database for each test.
package serverstest

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"sentinel/internal/config"
	"sentinel/internal/servers"
	"sentinel/internal/store"
)

// Pair is a test binary's servers. Keep one in a package variable, and close it in TestMain.
type Pair struct {
	once    sync.Once
	home    string
	servers *servers.Servers
	err     error
	used    atomic.Int64
}

func (p *Pair) start() error {
	ctx := context.Background()
	var err error
	if p.home, err = os.MkdirTemp("", "sentinel-servers-"); err != nil {
		return err
	}
	if p.servers, err = servers.Start(ctx, servers.Options{Home: p.home, Tools: config.Default().Tools, Disposable: true}); err != nil {
		return err
	}
	if err := run(p.servers.DatabaseURL, "CREATE DATABASE migrated"); err != nil {
		return err
	}
	migrated, err := store.Open(ctx, p.url("migrated"))
	if err == nil {
		migrated.Close()
	}
	return err
}

func (p *Pair) url(database string) string {
	return strings.Replace(p.servers.DatabaseURL, "/postgres?", "/"+database+"?", 1)
}

func run(databaseURL, sql string) error {
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, databaseURL)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, sql)
	return err
}

// URLs makes a migrated database and a Redis database that are the test's alone.
func (p *Pair) URLs(t testing.TB) (databaseURL, redisURL string) { return p.create(t, "migrated") }

// Empty makes a database without a schema.
func (p *Pair) Empty(t testing.TB) (databaseURL string) {
	databaseURL, _ = p.create(t, "template0")
	return databaseURL
}

func (p *Pair) create(t testing.TB, template string) (databaseURL, redisURL string) {
	t.Helper()
	p.once.Do(func() { p.err = p.start() })
	if p.err != nil {
		t.Fatal(p.err)
	}
	n := p.used.Add(1)
	name := fmt.Sprint("test", n)
	if err := run(p.servers.DatabaseURL, "CREATE DATABASE "+name+" STRATEGY file_copy TEMPLATE "+template); err != nil {
		t.Fatal(err)
	}
	return p.url(name), fmt.Sprint(strings.TrimSuffix(p.servers.RedisURL, "0"), n)
}

// Settings are offline defaults with the test's own databases and folders.
func (p *Pair) Settings(t testing.TB) config.Settings {
	s := config.Default()
	s.Home, s.Cache, s.Offline, s.GitHubURL = t.TempDir(), t.TempDir(), true, "http://127.0.0.1:1"
	s.EmbeddingModel, s.GitHubPace = "none", time.Millisecond
	s.DatabaseURL, s.RedisURL = p.URLs(t)
	return s
}

// Store opens a database that is the test's alone.
func (p *Pair) Store(t testing.TB) *store.Store {
	t.Helper()
	databaseURL, _ := p.URLs(t)
	s, err := store.Open(t.Context(), databaseURL)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Close)
	return s
}

// Close stops the servers and deletes their data.
func (p *Pair) Close() {
	if p.servers != nil {
		if err := p.servers.Close(); err != nil {
			fmt.Fprintln(os.Stderr, err)
		}
	}
	_ = os.RemoveAll(p.home) // it is under the temporary folder
}

// Dump gives a database as pg_dump writes it, in plain statements.
func (p *Pair) Dump(t testing.TB, databaseURL string) string {
	t.Helper()
	programs, err := servers.Programs(t.Context(), servers.Options{Home: p.home, Tools: config.Default().Tools})
	if err != nil {
		t.Fatal(err)
	}
	dump, err := exec.Command(filepath.Join(filepath.Dir(programs[0]), "pg_dump"), "--inserts", "--no-owner", databaseURL).Output()
	if err != nil {
		t.Fatal(err)
	}
	return string(dump)
}
