package memo

import (
	"encoding/hex"
	"os"
	"path/filepath"
)

// Seed gives a cache folder the entries of another that it lacks. They are hard links, and
// Save replaces an entry without writing to it, so nothing that is kept later reaches the other folder.
func Seed(dir, from string) {
	kinds, _ := os.ReadDir(from)
	for _, kind := range kinds {
		entries, _ := os.ReadDir(filepath.Join(from, kind.Name()))
		if len(entries) == 0 || os.MkdirAll(filepath.Join(dir, kind.Name()), 0o700) != nil {
			continue
		}
		for _, entry := range entries {
			if _, err := hex.DecodeString(entry.Name()); err == nil && entry.Type().IsRegular() {
				_ = os.Link(filepath.Join(from, kind.Name(), entry.Name()), filepath.Join(dir, kind.Name(), entry.Name()))
			}
		}
	}
}
