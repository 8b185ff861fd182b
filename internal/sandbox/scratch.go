package sandbox

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// NewScratch makes an empty private folder, whose path goes through no link.
func NewScratch() (string, error) {
	dir, err := os.MkdirTemp("", "sentinel-sandbox-")
	if err != nil {
		return "", err
	}
	if dir, err = filepath.Abs(dir); err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(dir)
}

// ReadFile reads what a command left in its scratch folder. It refuses a link
// that leads outside, a pipe, and more than limit bytes.
func ReadFile(scratch, name string, limit int64) ([]byte, error) {
	root, err := os.OpenRoot(scratch)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	file, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() || info.Size() > limit {
		return nil, fmt.Errorf("%s is not a regular file of at most %s", name, megabytes(limit))
	}
	return io.ReadAll(io.LimitReader(file, limit))
}

// Remove deletes a scratch folder, whatever permissions a command left in it.
func Remove(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700) // RemoveAll reports what is left
		}
		return nil
	})
	return os.RemoveAll(dir)
}
