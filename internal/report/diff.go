package report

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"sentinel/audit"
)

var digest = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\bsha256\W{1,4}[0-9a-f]{64}\b`) })

// FoldHashes puts one line in place of each run of a bump's lines that list hashes, which would bury the versions.
// text gives a line's text, and gap makes the line that says some words.
func FoldHashes[Line any](lines []Line, text func(Line) string, gap func(words string) Line) (folded []Line) {
	for len(lines) > 0 {
		n := 0
		for n < len(lines) && digest().MatchString(text(lines[n])) {
			n++
		}
		shown := lines[0]
		if n > 1 {
			shown = gap(count(n, "line", "lines") + " of hashes")
		}
		folded, lines = append(folded, shown), lines[max(n, 1):]
	}
	return folded
}

// readableDiff is a change's diff for a person. A bump's has its manifests before its locks, and
// its hashes folded. Any other is left whole.
func readableDiff(c audit.Change) string {
	if c.Author != audit.ByBump {
		return c.Diff
	}
	var manifests, locks []string
	file := &manifests
	lines := FoldHashes(slices.Collect(strings.Lines(c.Diff)), func(line string) string { return line }, func(words string) string { return "     … " + words + "\n" })
	for i, line := range lines {
		if startsFile(lines, i) {
			if file = &manifests; isLock(strings.TrimSpace(line)) {
				file = &locks
			}
		}
		*file = append(*file, line)
	}
	return strings.Join(slices.Concat(manifests, locks), "")
}

// startsFile reports whether a line of a diff is the first of a file's header.
func startsFile(lines []string, i int) bool {
	return strings.HasPrefix(lines[i], "--- ") && i+1 < len(lines) && strings.HasPrefix(lines[i+1], "+++ ")
}

func isLock(name string) bool {
	return strings.HasSuffix(name, ".lock") || strings.HasSuffix(name, "pylock.toml")
}
