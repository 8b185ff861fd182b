package memo

import (
	"os"
	"path/filepath"
	"time"
)

// Tidy marks a cache folder as used, and removes the folders beside it that have been unused for longer than life.
func Tidy(dir string, life time.Duration) {
	now, parent := time.Now(), filepath.Dir(dir)
	_ = os.Chtimes(dir, now, now)
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && now.Sub(info.ModTime()) > life {
			_ = os.RemoveAll(filepath.Join(parent, entry.Name()))
		}
	}
}

// KeepOnly removes the results of a kind other than some entries.
func KeepOnly(dir, kind string, entries []Entry) {
	if dir == "" {
		return
	}
	kept := make(map[Entry]bool, len(entries))
	for _, entry := range entries {
		kept[entry] = true
	}
	files, _ := os.ReadDir(filepath.Join(dir, kind))
	for _, file := range files {
		if entry := (Entry{filepath.Join(dir, kind, file.Name())}); !kept[entry] {
			_ = os.Remove(entry.path)
		}
	}
}
