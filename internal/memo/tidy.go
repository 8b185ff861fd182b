package memo

import (
	"os"
	"path/filepath"
	"time"
)

// Tidy marks a cache folder as used, and removes the folders beside it that have been unused for longer than life.
func Tidy(dir string, life time.Duration) {
	_ = os.Chtimes(dir, time.Now(), time.Now())
	Sweep(filepath.Dir(dir), life)
}

// Sweep removes what has lain unchanged in a folder for longer than life.
func Sweep(dir string, life time.Duration) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > life {
			_ = os.RemoveAll(filepath.Join(dir, entry.Name()))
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
