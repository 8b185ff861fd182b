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
