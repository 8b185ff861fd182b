package servers

import (
	"context"
	"errors"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/redis/go-redis/v9"

	"sentinel/internal/config"
)

func start(t *testing.T, o Options) *Servers {
	t.Helper()
	s, err := Start(t.Context(), o)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close() })
	return s
}

func query(t *testing.T, url, sql string) (string, error) {
	conn, err := pgx.Connect(t.Context(), url)
	if err != nil {
		return "", err
	}
	defer conn.Close(t.Context())
	results, err := conn.PgConn().Exec(t.Context(), sql).ReadAll()
	if err != nil {
		return "", err
	}
	return string(results[len(results)-1].Rows[0][0]), nil
}

func TestLifeCycle(t *testing.T) {
	o := Options{Home: filepath.Join(t.TempDir(), "a home"), Tools: config.Default().Tools, Disposable: true}
	first := start(t, o)
	want := func(url, sql, want string) {
		t.Helper()
		if got, err := query(t, url, sql); got != want {
			t.Fatalf("%s = %q, %v; want %q", sql, got, err, want)
		}
	}
	want(first.DatabaseURL, "CREATE EXTENSION vector; CREATE TABLE kept AS SELECT '[1,2]'::vector; SHOW listen_addresses", "127.0.0.1")
	if _, err := query(t, regexp.MustCompile(`:\w+@`).ReplaceAllString(first.DatabaseURL, ":guess@"), "SELECT 1"); err == nil {
		t.Error("Postgres took a wrong password")
	}
	stranger := redis.NewClient(&redis.Options{Addr: strings.TrimSuffix(first.RedisURL[strings.Index(first.RedisURL, "@")+1:], "/0")})
	defer stranger.Close()
	if err := stranger.Ping(t.Context()).Err(); err == nil || !strings.Contains(err.Error(), "NOAUTH") {
		t.Errorf("Redis without a password: %v", err)
	}
	if info, _ := os.Stat(o.Home); info.Mode().Perm()&0o066 != 0 {
		t.Errorf("the data folder's mode is %v", info.Mode())
	}

	pid := postgres{o}.pid()
	if err := start(t, o).Close(); err != nil || (postgres{o}).pid() != pid {
		t.Fatalf("a second user stopped the servers: %v", err)
	}
	first.users.Close() // as a crash would
	heir := start(t, o)
	if (postgres{o}).pid() != pid || heir.RedisURL != first.RedisURL {
		t.Fatal("the orphans were not adopted")
	}

	if err := syscall.Kill(pid, syscall.SIGQUIT); err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(await(t.Context(), nil, func() bool { return postgres{o}.pid() == 0 }), heir.Revive(t.Context())); err != nil {
		t.Fatal(err)
	}
	want(heir.DatabaseURL, "SELECT * FROM kept", "[1,2]")
	if err := heir.Close(); err != nil || (postgres{o}).pid() != 0 {
		t.Fatalf("the last user left Postgres running: %v", err)
	}
	want(start(t, o).DatabaseURL, "SELECT * FROM kept", "[1,2]")
}

func TestARestoredCopyLeavesTheOriginalAlone(t *testing.T) {
	o := Options{Home: t.TempDir(), Tools: config.Default().Tools, Disposable: true}
	original, restored := start(t, o), o
	if _, err := query(t, original.DatabaseURL, "CREATE TABLE kept AS SELECT 'before'; CHECKPOINT; SELECT 1"); err != nil {
		t.Fatal(err)
	}
	restored.Home = t.TempDir()
	if err := os.CopyFS(restored.Home, os.DirFS(o.Home)); err != nil { // with wider modes, and Postgres's lock
		t.Fatal(err)
	}
	copied := start(t, restored)
	if copied.DatabaseURL == original.DatabaseURL || copied.RedisURL == original.RedisURL {
		t.Error("the copy took the original's servers")
	}
	if got, err := query(t, copied.DatabaseURL, "SELECT * FROM kept"); got != "before" {
		t.Errorf("the copy holds %q, %v", got, err)
	}
	if err := copied.Close(); err != nil {
		t.Fatal(err)
	}
	for _, server := range original.own {
		if a, err := loadAddress(filepath.Join(o.dir(), server.name()+".json")); err != nil || !server.answers(t.Context(), a) {
			t.Errorf("the original's %s is gone: %v", server.name(), err)
		}
	}
}

// contested is a real Redis whose first starts go wrong.
type contested struct {
	redisServer
	starts *int
	spoil  func(a *address)
}

func (c contested) start(ctx context.Context, a address) (<-chan error, error) {
	if *c.starts++; *c.starts == 1 {
		c.spoil(&a)
	}
	return c.redisServer.start(ctx, a)
}

func TestOnlyATakenPortEarnsASecondTry(t *testing.T) {
	takePort := func(a *address) {
		listener, err := net.Listen("tcp", a.host())
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { listener.Close() })
		go func() {
			for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
				conn.Close()
			}
		}()
	}
	for name, c := range map[string]struct {
		spoil   func(*address)
		mayMove bool
		starts  int
	}{
		"a taken port":                  {takePort, true, 2},
		"a taken port that others know": {takePort, false, 1},
		"bad settings":                  {func(a *address) { a.Password = "two words" }, true, 1},
	} {
		s := &Servers{options: Options{Home: t.TempDir(), Tools: config.Default().Tools, Disposable: true}}
		if err := os.Mkdir(s.options.dir(), 0o711); err != nil {
			t.Fatal(err)
		}
		server := contested{redisServer{s.options}, new(int), c.spoil}
		a, err := s.ensure(t.Context(), server, c.mayMove)
		if *server.starts != c.starts || (err == nil) != (c.starts == 2) {
			t.Errorf("%s: %d starts, and %v", name, *server.starts, err)
		}
		if err := server.stop(t.Context(), a); err != nil {
			t.Error(err)
		}
	}
}

func TestDataOfAnotherVersionIsLeftAlone(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	o := Options{Home: t.TempDir(), Tools: t.TempDir(), RedisURL: "redis://127.0.0.1:1"}
	version := filepath.Join(postgres{o}.root(), "data", "PG_VERSION")
	if err := errors.Join(os.MkdirAll(filepath.Dir(version), 0o700), os.WriteFile(version, []byte("16\n"), 0o600)); err != nil {
		t.Fatal(err)
	}
	if _, err := Start(t.Context(), o); err == nil || !strings.Contains(err.Error(), "restore") {
		t.Errorf("Start without the password = %v", err)
	}
	if _, err := loadAddress(filepath.Join(o.dir(), "postgres.json")); err != nil {
		t.Fatal(err)
	}
	_, err := Start(t.Context(), o)
	if !errors.Is(err, ErrNotInstalled) || !strings.Contains(err.Error(), "postgres 16") || !strings.Contains(err.Error(), "sentinel setup") {
		t.Errorf("Start = %v, want the version and the command", err)
	}
	if (postgres{o}).major() != "16" {
		t.Error("the data was replaced")
	}
}
