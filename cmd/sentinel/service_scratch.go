package main

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

const scratchPattern = "sentinel-service-*"

// scratch is a process's own temporary folder. Audits copy repositories' code
// there, so what a killed process leaves must be found and deleted by another.
type scratch struct {
	dir  string
	lock *flock.Flock // held for as long as the process lives
}

func lockFolder(dir string) *flock.Flock { return flock.New(dir, flock.SetFlag(os.O_RDONLY)) }

// enterScratch makes the folder, and has every later temporary file go into it.
func enterScratch() (scratch, error) {
	dir, err := os.MkdirTemp("", scratchPattern)
	if err != nil {
		return scratch{}, err
	}
	s := scratch{dir, lockFolder(dir)}
	// The sandbox's account must be able to pass through.
	return s, errors.Join(s.lock.Lock(), os.Chmod(dir, 0o711), os.Setenv("TMPDIR", dir))
}

func (s scratch) leave() error { return errors.Join(os.RemoveAll(s.dir), s.lock.Close()) }

// sweep deletes the folders of dead processes, now and each minute.
func (s scratch) sweep(ctx context.Context) {
	for ctx.Err() == nil {
		removeAbandoned(filepath.Dir(s.dir))
		select {
		case <-ctx.Done():
		case <-time.After(time.Minute):
		}
	}
}

func removeAbandoned(parent string) {
	dirs, _ := filepath.Glob(filepath.Join(parent, scratchPattern))
	for _, dir := range dirs {
		// Until its mode is set, a folder may be new and not yet locked.
		if info, err := os.Lstat(dir); err != nil || !info.IsDir() || info.Mode().Perm() != 0o711 {
			continue
		}
		lock := lockFolder(dir)
		if abandoned, _ := lock.TryLock(); abandoned {
			_ = os.RemoveAll(dir) // it may be another user's
		}
		lock.Close()
	}
}
