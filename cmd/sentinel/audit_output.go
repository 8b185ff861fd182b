package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// checkDestinations fails before the audit's time and money are spent, not after.
func checkDestinations(t target, f *auditFlags) error {
	if f.patches != "" {
		if err := makePatchFolder(f.patches, t); err != nil {
			return fmt.Errorf("--patches: %w", err)
		}
	}
	if err := checkWritable(f.output); err != nil {
		return fmt.Errorf("--output: %w", err)
	}
	if err := checkWritable(f.traces); err != nil {
		return fmt.Errorf("--traces: %w", err)
	}
	return nil
}

// makePatchFolder has git ignore a folder that it makes within the audited one. Patches
// may hold secrets, so they should be neither committed nor audited the next time.
func makePatchFolder(dir string, t target) error {
	_, err := os.Stat(dir)
	isNew := errors.Is(err, fs.ErrNotExist)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	if isNew && t.folder != "" && isWithin(dir, string(t.folder)) {
		return os.WriteFile(filepath.Join(dir, ".gitignore"), []byte("*\n"), 0o600)
	}
	return checkWritable(filepath.Join(dir, ".probe"))
}

func isWithin(dir, outer string) bool {
	dir, _ = filepath.Abs(dir)
	outer, _ = filepath.Abs(outer)
	relative, err := filepath.Rel(outer, dir)
	return err == nil && filepath.IsLocal(relative)
}

// checkWritable leaves a file as it is, or absent.
func checkWritable(name string) error {
	if isStdout(name) {
		return nil
	}
	info, err := os.Stat(name)
	switch {
	case err == nil && info.IsDir():
		return fmt.Errorf("%s is a folder: name a file", name)
	case err == nil && !info.Mode().IsRegular():
		return nil // opening a pipe would end its reader's input
	case err == nil:
		file, err := os.OpenFile(name, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		return file.Close()
	}
	file, err := os.CreateTemp(filepath.Dir(name), ".sentinel-")
	if err != nil {
		return fmt.Errorf("cannot write in %s: %w", filepath.Dir(name), errors.Unwrap(err))
	}
	return errors.Join(file.Close(), os.Remove(file.Name()))
}
