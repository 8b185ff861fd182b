// Package servers runs a Postgres and a Redis for a Sentinel that was given
// none. They listen on loopback and ask for a password. The package touches the
// folder "servers" in the data folder, and installs into the tools folder.
// It also finds the servers that a repository's tests need, and says how to start them.
package servers

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/sync/errgroup"

	"sentinel/internal/config"
)

// Options say where the servers live, and which are needed.
type Options struct {
	Home, Tools string
	Offline     bool
	// DatabaseURL and RedisURL name the operator's servers. One that is set is not started.
	DatabaseURL, RedisURL string
	// Disposable servers give up durability for speed, and die with this process.
	Disposable bool
}

// From reads the options from the settings.
func From(s config.Settings) Options {
	return Options{Home: s.Home, Tools: s.Tools, Offline: s.Offline, DatabaseURL: s.DatabaseURL, RedisURL: s.RedisURL}
}

func (o Options) dir() string { return filepath.Join(o.Home, "servers") }

func sameFolder(a, b string) bool {
	first, errFirst := os.Stat(a)
	second, errSecond := os.Stat(b)
	return errFirst == nil && errSecond == nil && os.SameFile(first, second)
}

// Exist reports whether there is a database and a Redis, the operator's or one set up here earlier.
func (o Options) Exist() (database, redis bool) {
	_, err := os.Stat(filepath.Join(o.dir(), "redis.json"))
	return o.DatabaseURL != "" || postgres{o}.major() != "", o.RedisURL != "" || err == nil
}

// server is one of the two kinds.
type server interface {
	name() string
	url(a address) string
	// answers reports whether this data folder's server is there and takes our password.
	answers(ctx context.Context, a address) bool
	// starting reports whether a server that does not answer yet is on its way.
	starting(a address) bool
	start(ctx context.Context, a address) (exited <-chan error, err error)
	stop(ctx context.Context, a address) error
}

// Servers is one process's hold on the servers. Processes that share a data
// folder share the servers, and the last to leave stops them.
type Servers struct {
	DatabaseURL, RedisURL string

	options Options
	own     []server
	users   *flock.Flock
}

// Start starts what the operator did not supply, or adopts what already runs.
func Start(ctx context.Context, o Options) (*Servers, error) {
	s := &Servers{DatabaseURL: o.DatabaseURL, RedisURL: o.RedisURL, options: o}
	var urls []*string
	if o.DatabaseURL == "" {
		s.own, urls = append(s.own, postgres{o}), append(urls, &s.DatabaseURL)
	}
	if o.RedisURL == "" {
		s.own, urls = append(s.own, redisServer{o}), append(urls, &s.RedisURL)
	}
	if len(s.own) == 0 {
		return s, nil
	}
	password := filepath.Join(o.dir(), "postgres.json")
	if hasData := (postgres{o}).major() != ""; hasData && o.DatabaseURL == "" {
		if _, err := os.Stat(password); err != nil {
			return nil, fmt.Errorf("the password of the existing database is missing: restore %s from a backup", password)
		}
	}
	if err := errors.Join(os.MkdirAll(o.Home, 0o700), os.MkdirAll(o.dir(), 0o711)); err != nil {
		return nil, err
	}
	s.users = flock.New(filepath.Join(o.dir(), "users.lock"))
	err := s.alone(ctx, func() error {
		shared, err := s.join()
		if err != nil {
			return err
		}
		var group errgroup.Group
		for i, server := range s.own {
			group.Go(func() error {
				a, err := s.ensure(ctx, server, !shared)
				*urls[i] = server.url(a)
				return err
			})
		}
		return group.Wait()
	})
	if err != nil {
		return nil, errors.Join(o.diskFull(), err, s.Close())
	}
	return s, nil
}

// diskFull names a cause that the servers' logs cannot, since they are on the same disk.
func (o Options) diskFull() error {
	const segment = 16 << 20 // of Postgres's log
	var disk syscall.Statfs_t
	if syscall.Statfs(o.dir(), &disk) == nil && disk.Bavail*uint64(disk.Bsize) < segment {
		return fmt.Errorf("the disk of %s is full: free some space there, and start again", o.Home)
	}
	return nil
}

// join counts this process among the users, and reports whether there are others.
func (s *Servers) join() (shared bool, err error) {
	first, err := s.users.TryLock()
	return !first, errors.Join(err, s.users.Unlock(), s.users.RLock())
}

// alone runs do while no other process starts or stops the servers.
func (s *Servers) alone(ctx context.Context, do func() error) error {
	lock := flock.New(filepath.Join(s.options.dir(), "change.lock"))
	if _, err := lock.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return err
	}
	defer lock.Close()
	return do()
}

// ensure brings a server up. Its port may move only while nobody else knows the old one.
func (s *Servers) ensure(ctx context.Context, server server, mayMove bool) (address, error) {
	a, err := s.attempt(ctx, server, mayMove)
	if mayMove && errors.Is(err, errStopped) && !a.free() { // another process took the port between its choice and its use
		return s.attempt(ctx, server, true)
	}
	return a, err
}

func (s *Servers) attempt(ctx context.Context, server server, mayMove bool) (address, error) {
	base := filepath.Join(s.options.dir(), server.name())
	a, err := loadAddress(base + ".json")
	if err != nil || server.answers(ctx, a) {
		return a, err
	}
	var exited <-chan error
	if !server.starting(a) {
		if mayMove && !a.free() {
			if a, err = a.move(base + ".json"); err != nil {
				return a, err
			}
		}
		if exited, err = server.start(ctx, a); err != nil {
			return a, fmt.Errorf("start %s: %w", server.name(), err)
		}
	}
	if err := await(ctx, exited, func() bool { return server.answers(ctx, a) }); err != nil {
		return a, fmt.Errorf("start %s: %w; %s.log ends:\n%s", server.name(), err, base, tail(base+".log"))
	}
	return a, nil
}

// Revive starts any server that has died, at the address that it had.
func (s *Servers) Revive(ctx context.Context) error {
	if len(s.own) == 0 {
		return nil
	}
	return s.alone(ctx, func() (err error) {
		for _, server := range s.own {
			_, failure := s.ensure(ctx, server, false)
			err = errors.Join(err, failure)
		}
		return err
	})
}

// Keep revives the servers until the context ends.
func (s *Servers) Keep(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(5 * time.Second):
		}
		if err := s.Revive(ctx); err != nil && ctx.Err() == nil {
			slog.ErrorContext(ctx, "a server is down", "error", errors.Join(s.options.diskFull(), err))
		}
	}
}

// Close lets go of the servers, and stops them unless another process uses them.
func (s *Servers) Close() error {
	if s.users == nil {
		return nil
	}
	defer s.users.Close()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	return s.alone(ctx, func() error {
		if err := s.users.Unlock(); err != nil {
			return err
		}
		if last, err := s.users.TryLock(); !last {
			return err
		}
		return errors.Join(s.stop(ctx), s.users.Unlock())
	})
}

func (s *Servers) stop(ctx context.Context) (err error) {
	for _, server := range s.own {
		a, failure := loadAddress(filepath.Join(s.options.dir(), server.name()+".json"))
		if failure == nil {
			failure = server.stop(ctx, a)
		}
		err = errors.Join(err, failure)
	}
	return err
}
