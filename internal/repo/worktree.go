package repo

import (
	"os"
	"path"
	"path/filepath"
	"strings"
)

// WorkTree finds the git work tree that holds dir, and dir's path within it.
func WorkTree(dir string) (top, prefix string, ok bool) {
	top, err := filepath.Abs(dir)
	if err == nil {
		top, err = filepath.EvalSymlinks(top)
	}
	if err != nil {
		return "", "", false
	}
	for prefix = "."; ; top = filepath.Dir(top) {
		if _, err := os.Lstat(filepath.Join(top, ".git")); err == nil {
			return top, prefix, true
		}
		if filepath.Dir(top) == top {
			return "", "", false
		}
		prefix = path.Join(filepath.Base(top), prefix)
	}
}

// gitDir follows the .git file of a linked work tree or a submodule.
func gitDir(top string) string {
	dir := filepath.Join(top, ".git")
	content, _ := os.ReadFile(dir)
	linked, ok := strings.CutPrefix(strings.TrimSpace(string(content)), "gitdir: ")
	switch {
	case !ok:
		return dir
	case filepath.IsAbs(linked):
		return linked
	}
	return filepath.Join(top, linked)
}

// commonDir holds what a linked work tree shares with the main one.
func commonDir(top string) string {
	dir := gitDir(top)
	content, _ := os.ReadFile(filepath.Join(dir, "commondir"))
	shared := strings.TrimSpace(string(content))
	if filepath.IsAbs(shared) {
		return shared
	}
	return filepath.Join(dir, shared)
}
