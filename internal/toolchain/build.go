package toolchain

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

const builtMarker = ".built"

// Built reports whether Build has filled dir. A virtual environment whose
// Python has since been removed does not count.
func Built(dir string) bool {
	if _, err := os.Stat(filepath.Join(dir, builtMarker)); err != nil {
		return false
	}
	python := filepath.Join(dir, "bin", "python")
	if _, err := os.Lstat(python); errors.Is(err, fs.ErrNotExist) {
		return true
	}
	_, err := os.Stat(python)
	return err == nil
}

// Build has fill make dir's content, once among all processes. What a failed
// or interrupted fill leaves behind is never taken for built.
func Build(ctx context.Context, dir string, fill func() error) error {
	if Built(dir) {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(dir), 0o755); err != nil {
		return err
	}
	lock := flock.New(dir + ".lock")
	if _, err := lock.TryLockContext(ctx, 50*time.Millisecond); err != nil {
		return err
	}
	defer lock.Close()
	if Built(dir) {
		return nil
	}
	if err := errors.Join(os.RemoveAll(dir), os.Mkdir(dir, 0o755)); err != nil {
		return err
	}
	if err := fill(); err != nil {
		return errors.Join(err, os.RemoveAll(dir))
	}
	return os.WriteFile(filepath.Join(dir, builtMarker), nil, 0o644)
}
