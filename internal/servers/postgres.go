package servers

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5"
)

type postgres struct{ Options }

func (postgres) name() string { return "postgres" }

// root holds the data, and is the only folder that the server's account owns.
func (p postgres) root() string { return filepath.Join(p.dir(), "postgres") }

// major is the version of the existing data, or empty.
func (p postgres) major() string {
	version, _ := os.ReadFile(filepath.Join(p.root(), "data", "PG_VERSION"))
	return strings.TrimSpace(string(version))
}

func (postgres) url(a address) string {
	return fmt.Sprintf("postgres://sentinel:%s@%s/postgres?sslmode=disable", a.Password, a.host())
}

func (p postgres) answers(ctx context.Context, a address) bool {
	if p.pid() == 0 {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	conn, err := pgx.Connect(ctx, p.url(a))
	return err == nil && conn.Close(ctx) == nil
}

func (p postgres) pidFile() string { return filepath.Join(p.root(), "data", "postmaster.pid") }

// holder is the process that the data folder names. copied reports that it serves
// another folder, of which this one is a copy that was made while it ran.
func (p postgres) holder() (pid int, copied bool) {
	content, _ := os.ReadFile(p.pidFile())
	lines := strings.Split(string(content), "\n")
	pid, _ = strconv.Atoi(lines[0])
	if len(lines) < 2 {
		return pid, false
	}
	_, gone := os.Stat(lines[1]) // a folder that was moved keeps its server
	return pid, gone == nil && !sameFolder(lines[1], filepath.Dir(p.pidFile()))
}

// pid is the process that serves the data folder, if it lives.
func (p postgres) pid() int {
	pid, copied := p.holder()
	if pid <= 0 || copied || syscall.Kill(pid, 0) != nil {
		return 0
	}
	// After a reboot the number may be another program's.
	if command, err := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid)); err == nil && !strings.Contains(string(command), "postgres") {
		return 0
	}
	return pid
}

func (p postgres) starting(a address) bool { return p.pid() != 0 && !a.free() }

func (p postgres) start(ctx context.Context, a address) (<-chan error, error) {
	bin, err := p.findPostgres(ctx, p.major())
	if err != nil {
		return nil, err
	}
	run, root, err := p.prepare(bin)
	if err != nil {
		return nil, err
	}
	data := filepath.Join(root, "data")
	if _, err := os.Stat(data); errors.Is(err, fs.ErrNotExist) {
		if err := initialise(run, bin, data, a.Password); err != nil {
			return nil, err
		}
	}
	if err := p.mendCopy(data); err != nil {
		return nil, err
	}
	run.args = []string{filepath.Join(bin, "postgres"), "-D", data, "-p", strconv.Itoa(a.Port),
		"--listen_addresses=127.0.0.1", "--unix_socket_directories=", "--max_connections=200", "--random_page_cost=1.1",
		"--log_checkpoints=off", "--log_min_error_statement=panic", "--log_error_verbosity=terse"}
	if p.Disposable {
		run.args = append(run.args, "--fsync=off", "--full_page_writes=off")
	}
	return run.start()
}

// mendCopy undoes what makes Postgres refuse restored data: a wider mode, and the original's lock.
func (p postgres) mendCopy(data string) error {
	if _, copied := p.holder(); copied {
		if err := os.Remove(p.pidFile()); err != nil {
			return err
		}
	}
	return os.Chmod(data, 0o700)
}

// prepare makes the server's folder, and settles who runs it.
func (p postgres) prepare(bin string) (run process, root string, err error) {
	if err := os.MkdirAll(p.root(), 0o700); err != nil {
		return run, "", err
	}
	if root, err = filepath.EvalSymlinks(p.root()); err != nil {
		return run, "", err
	}
	run = process{options: p.Options, log: p.name(), needs: []string{root, filepath.Dir(bin)}}
	if run.account, err = unprivileged(); err != nil || run.account == nil {
		return run, root, err
	}
	if info, err := os.Stat(root); err == nil {
		if owner := info.Sys().(*syscall.Stat_t); owner.Uid != 0 {
			run.account = &syscall.Credential{Uid: owner.Uid, Gid: owner.Gid}
			return run, root, nil
		}
	}
	// Data that root has restored from a copy is handed over too.
	return run, root, filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
		return errors.Join(err, os.Lchown(path, int(run.account.Uid), int(run.account.Gid)))
	})
}

// initialise builds the data beside its place and then moves it there, so that
// an interrupted run is never mistaken for data.
func initialise(run process, bin, data, password string) error {
	fresh, secret := data+".new", data+".password"
	defer os.Remove(secret)
	if err := errors.Join(os.RemoveAll(fresh), os.RemoveAll(secret), os.WriteFile(secret, []byte(password), 0o600)); err != nil {
		return err
	}
	if run.account != nil {
		if err := os.Lchown(secret, int(run.account.Uid), int(run.account.Gid)); err != nil {
			return err
		}
	}
	run.args = []string{filepath.Join(bin, "initdb"), "-D", fresh, "--username=sentinel", "--pwfile=" + secret,
		"--auth=scram-sha-256", "--encoding=UTF8", "--locale=C"}
	if run.options.Disposable {
		run.args = append(run.args, "--no-sync")
	}
	exited, err := run.start()
	if err != nil {
		return err
	}
	if err := <-exited; err != nil {
		return fmt.Errorf("initdb: %w:\n%s", err, tail(filepath.Join(run.options.dir(), run.log+".log")))
	}
	return os.Rename(fresh, data)
}

func (p postgres) stop(ctx context.Context, a address) error {
	pid := p.pid()
	if pid == 0 || a.free() {
		return nil
	}
	if err := syscall.Kill(pid, syscall.SIGINT); err != nil { // Postgres's fast shutdown
		return fmt.Errorf("stop postgres: %w", err)
	}
	return await(ctx, nil, func() bool { return p.pid() == 0 })
}
