// Package serverstest gives tests a real Postgres and Redis: one pair for a test
// binary, started on first use as the service starts its own, and a migrated
// database and an empty Redis database for each test.
package serverstest

import (
	"context"
	"fmt"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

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
	if err := p.exec("CREATE DATABASE migrated"); err != nil {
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

func (p *Pair) exec(sql string) error {
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, p.servers.DatabaseURL)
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
	if err := p.exec("CREATE DATABASE " + name + " STRATEGY file_copy TEMPLATE " + template); err != nil {
		t.Fatal(err)
	}
	return p.url(name), fmt.Sprint(strings.TrimSuffix(p.servers.RedisURL, "0"), n)
}

// Settings are offline defaults with the test's own databases and folders.
func (p *Pair) Settings(t testing.TB) config.Settings {
	s := config.Default()
	s.Home, s.Cache, s.Offline, s.GitHubURL = t.TempDir(), t.TempDir(), true, "http://127.0.0.1:1"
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

// Restart stops and starts both servers under every test that uses them. Redis comes back empty.
func (p *Pair) Restart(ctx context.Context) error { return p.servers.Restart(ctx) }

// Close stops the servers and deletes their data.
func (p *Pair) Close() {
	if p.servers != nil {
		if err := p.servers.Close(); err != nil {
			fmt.Fprintln(os.Stderr, err)
		}
	}
	_ = os.RemoveAll(p.home) // it is under the temporary folder
}
