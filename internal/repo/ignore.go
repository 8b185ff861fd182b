package repo

import (
	"bytes"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/index"
)

// ignorer decides what git would ignore in a folder. It reads git's files
// itself, since running git there would run what the folder's configuration names.
type ignorer struct {
	top     string          // the enclosing work tree, or the folder itself
	prefix  string          // the folder's path from top
	tracked map[string]bool // files in git's index and their folders, from top
}

func newIgnorer(dir string) *ignorer {
	top, prefix, ok := WorkTree(dir)
	if !ok {
		return &ignorer{top: dir, prefix: "."}
	}
	g := &ignorer{top: top, prefix: prefix, tracked: map[string]bool{}}
	var staged index.Index
	content, _ := os.ReadFile(filepath.Join(gitDir(top), "index"))
	_ = index.NewDecoder(bytes.NewReader(content)).Decode(&staged) // the entries come before the extensions that it may not know
	for _, entry := range staged.Entries {
		for name := entry.Name; name != "." && name != "/" && !g.tracked[name]; name = path.Dir(name) {
			g.tracked[name] = true
		}
	}
	return g
}

// inherited returns the patterns that apply from above the folder. A folder
// that they ignore was asked for by name, so it is audited without them.
func (g *ignorer) inherited() patterns {
	content, _ := os.ReadFile(filepath.Join(commonDir(g.top), "info", "exclude"))
	rules := parsePatterns(content, ".")
	if g.prefix == "." {
		return rules
	}
	above := "."
	for name := range strings.SplitSeq(g.prefix, "/") {
		content, _ := os.ReadFile(filepath.Join(g.top, above, ".gitignore"))
		rules, above = append(rules, parsePatterns(content, above)...), path.Join(above, name)
	}
	if rules.cover(g.prefix, true) {
		return nil
	}
	return rules
}

// extend gives the patterns for a folder's entries. Everything is ignored in a virtual
// environment, and in an ignored folder, which is entered only for its tracked files.
func (g *ignorer) extend(rules patterns, folder *os.Root, dir string, entries []fs.DirEntry) patterns {
	full := path.Join(g.prefix, dir)
	holds := func(name string) bool {
		return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == name && e.Type().IsRegular() })
	}
	switch {
	case dir != "." && (holds("pyvenv.cfg") || rules.ignore(full, true)):
		return patterns{{glob: "*"}}
	case holds(".gitignore"):
		content, _ := folder.ReadFile(".gitignore")
		return slices.Concat(rules, parsePatterns(content, full))
	}
	return rules
}

func (g *ignorer) skips(rules patterns, name string, isDir bool) bool {
	base := path.Base(name)
	full := path.Join(g.prefix, name)
	return base == ".git" || !g.tracked[full] && (isDir && isToolOutput(base) || rules.ignore(full, isDir))
}

func isToolOutput(folder string) bool {
	switch folder {
	case "__pycache__", "node_modules", ".tox", ".nox", ".mypy_cache", ".pytest_cache", ".ruff_cache", ".hg", ".svn":
		return true
	}
	return false
}
