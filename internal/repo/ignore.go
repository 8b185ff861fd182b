package repo

import (
	"bytes"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/gitignore"
	"github.com/go-git/go-git/v5/plumbing/format/index"
)

type patterns []gitignore.Pattern

// ignorer decides what git would ignore in a folder. It reads git's files
// itself, since running git there would run what the folder's configuration names.
// A nil ignorer, for a checkout that we made, leaves out only .git.
type ignorer struct {
	top     string          // the enclosing work tree, or the folder itself
	below   []string        // the folder's path from top
	tracked map[string]bool // files in git's index and their folders, from top
}

func newIgnorer(dir string) *ignorer {
	g := &ignorer{top: dir, tracked: map[string]bool{}}
	top, prefix, ok := WorkTree(dir)
	if !ok {
		return g
	}
	g.top, g.below = top, components(prefix)
	var staged index.Index
	content, err := os.ReadFile(filepath.Join(gitDir(top), "index"))
	if err != nil || index.NewDecoder(bytes.NewReader(content)).Decode(&staged) != nil {
		return g
	}
	for _, entry := range staged.Entries {
		for name := entry.Name; name != "." && name != "/" && !g.tracked[name]; name = path.Dir(name) {
			g.tracked[name] = true
		}
	}
	return g
}

// WorkTree finds the git work tree that holds dir, and dir's path within it.
func WorkTree(dir string) (top, prefix string, ok bool) {
	top, err := filepath.Abs(dir)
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

// inherited returns the patterns that apply from above the folder. A folder
// that they ignore was asked for by name, so it is audited without them.
func (g *ignorer) inherited() patterns {
	if g == nil {
		return nil
	}
	content, _ := os.ReadFile(filepath.Join(gitDir(g.top), "info", "exclude"))
	rules := parsePatterns(content, nil)
	for depth := range g.below {
		content, _ := os.ReadFile(filepath.Join(g.top, filepath.Join(g.below[:depth]...), ".gitignore"))
		rules = append(rules, parsePatterns(content, g.below[:depth])...)
	}
	if len(g.below) > 0 && gitignore.NewMatcher(rules).Match(g.below, true) {
		return nil
	}
	return rules
}

// extend adds a folder's own .gitignore. A virtual environment ignores itself.
func (g *ignorer) extend(rules patterns, folder *os.Root, dir string, entries []fs.DirEntry) patterns {
	if g == nil {
		return nil
	}
	for _, entry := range entries {
		var content []byte
		switch {
		case entry.Name() == "pyvenv.cfg" && dir != ".":
			content = []byte("*")
		case entry.Name() == ".gitignore" && entry.Type().IsRegular():
			content, _ = folder.ReadFile(entry.Name())
		default:
			continue
		}
		rules = slices.Concat(rules, parsePatterns(content, slices.Concat(g.below, components(dir))))
	}
	return rules
}

func (g *ignorer) skips(rules patterns, name string, isDir bool) bool {
	base := path.Base(name)
	if base == ".git" || g == nil {
		return base == ".git"
	}
	full := slices.Concat(g.below, components(name))
	if g.tracked[path.Join(full...)] {
		return false
	}
	return isDir && isToolOutput(base) || gitignore.NewMatcher(rules).Match(full, isDir)
}

func isToolOutput(folder string) bool {
	switch folder {
	case "__pycache__", "node_modules", ".tox", ".nox", ".mypy_cache", ".pytest_cache", ".ruff_cache", ".hg", ".svn":
		return true
	}
	return false
}

func parsePatterns(content []byte, domain []string) patterns {
	var rules patterns
	for line := range strings.Lines(strings.TrimPrefix(string(content), "\ufeff")) {
		if line = strings.TrimRight(line, "\r\n"); strings.TrimSpace(line) != "" && line[0] != '#' {
			rules = append(rules, gitignore.ParsePattern(line, domain))
		}
	}
	return rules
}

// Matcher returns a test of paths against patterns written as in .gitignore.
func Matcher(lines []string) func(path string) bool {
	matcher := gitignore.NewMatcher(parsePatterns([]byte(strings.Join(lines, "\n")), nil))
	return func(name string) bool { return matcher.Match(components(name), false) }
}

func components(name string) []string {
	if name == "." {
		return nil
	}
	return strings.Split(name, "/")
}
