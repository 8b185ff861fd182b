package report

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"sentinel/audit"
)

var digest = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\bsha256\W{1,4}[0-9a-f]{64}\b`) })

// ListsHash reports whether a line of a manifest or a lock gives a file's hash.
func ListsHash(line string) bool { return digest().MatchString(line) }

// readableDiff is a change's diff for a person. A bump's has its manifests before its locks, and
// a count in place of each list of hashes, which would bury the versions. Any other is left whole.
func readableDiff(c audit.Change) string {
	if c.Author != audit.ByBump {
		return c.Diff
	}
	var manifests, locks, hashes []string
	file := &manifests
	lines := slices.Collect(strings.Lines(c.Diff))
	for i, line := range lines {
		if ListsHash(line) {
			hashes = append(hashes, line)
			continue
		}
		*file, hashes = append(*file, foldHashes(hashes)...), nil
		if startsFile(lines, i) {
			if file = &manifests; isLock(strings.TrimSpace(line)) {
				file = &locks
			}
		}
		*file = append(*file, line)
	}
	*file = append(*file, foldHashes(hashes)...)
	return strings.Join(slices.Concat(manifests, locks), "")
}

func foldHashes(lines []string) []string {
	if len(lines) < 2 {
		return lines
	}
	return []string{"     … " + count(len(lines), "line", "lines") + " of hashes\n"}
}

// startsFile reports whether a line of a diff is the first of a file's header.
func startsFile(lines []string, i int) bool {
	return strings.HasPrefix(lines[i], "--- ") && i+1 < len(lines) && strings.HasPrefix(lines[i+1], "+++ ")
}

func isLock(name string) bool {
	return strings.HasSuffix(name, ".lock") || strings.HasSuffix(name, "pylock.toml")
}
