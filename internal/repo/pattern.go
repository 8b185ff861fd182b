package repo

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// pattern is one line of a .gitignore.
type pattern struct {
	folder   string // where its file is, with a final slash; empty at the top
	glob     string
	negated  bool
	dirOnly  bool
	anchored bool // otherwise it is matched against a path's last name
}

// patterns are in the order that git reads them, where the last that matches decides.
type patterns []pattern

func parsePatterns(content []byte, folder string) (all patterns) {
	for line := range strings.Lines(strings.TrimPrefix(string(content), "\ufeff")) {
		line = strings.TrimRight(line, "\r\n")
		glob := strings.TrimRight(line, " ")
		if glob != line && strings.HasSuffix(glob, `\`) {
			glob += " "
		}
		if glob == "" || glob[0] == '#' {
			continue
		}
		p := pattern{folder: strings.TrimPrefix(folder+"/", "./")}
		glob, p.negated = strings.CutPrefix(glob, "!")
		glob, p.dirOnly = strings.CutSuffix(glob, "/")
		if strings.HasSuffix(glob, "/**") { // for git, what is in a folder and not the folder itself
			glob += "/*"
		}
		p.anchored = strings.Contains(glob, "/")
		p.glob = strings.NewReplacer(`\\`, `\\`, `\{`, `\{`, "{", `\{`, `\}`, `\}`, "}", `\}`).Replace(strings.TrimPrefix(glob, "/"))
		if doublestar.ValidatePattern(p.glob) {
			all = append(all, p)
		}
	}
	return all
}

func (p pattern) matches(name string, isDir bool) bool {
	name, below := strings.CutPrefix(name, p.folder)
	if !p.anchored {
		name = path.Base(name)
	}
	return below && (isDir || !p.dirOnly) && doublestar.MatchUnvalidated(p.glob, name)
}

// ignore says whether a path is ignored for its own sake, whatever becomes of its folders.
func (all patterns) ignore(name string, isDir bool) bool {
	for _, p := range slices.Backward(all) {
		if p.matches(name, isDir) {
			return !p.negated
		}
	}
	return false
}

// cover says whether the last pattern that matches a path, or one of its folders, ignores it.
func (all patterns) cover(name string, isDir bool) bool {
	for _, p := range slices.Backward(all) {
		for end := len(name); end > 0; end = strings.LastIndexByte(name[:end], '/') {
			if p.matches(name[:end], isDir || end < len(name)) {
				return !p.negated
			}
		}
	}
	return false
}

// Matcher returns a test of files' paths against patterns written as in .gitignore.
// Unlike git, it lets a negated pattern take a file back from an ignored folder, and reads a leading "./" as "/".
func Matcher(lines []string) func(path string) bool {
	text := strings.NewReplacer("\n./", "\n/", "\n!./", "\n!/").Replace("\n" + strings.Join(lines, "\n"))
	all := parsePatterns([]byte(text), ".")
	return func(name string) bool { return all.cover(name, false) }
}
