package repo

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"sentinel/audit"
)

// Patch renders edits as a unified diff of raw bytes. It has no "diff --git"
// lines, so `git apply` reads its paths from the folder where it runs, also
// when that is not the top of a work tree.
func (s *Snapshot) Patch(edits []audit.Edit) (string, error) {
	return s.Diff(edits, func(text string) string { return text })
}

// Diff is Patch with both versions of each file first passed through show,
// which can mask or decode them.
func (s *Snapshot) Diff(edits []audit.Edit, show func(string) string) (string, error) {
	patched, err := s.With(edits)
	if err != nil {
		return "", err
	}
	var out strings.Builder
	for _, path := range patched.Edited() {
		from := label("a/" + path)
		content, err := s.Read(path)
		if errors.Is(err, fs.ErrNotExist) {
			from = "/dev/null"
		} else if err != nil {
			return "", err
		}
		before, after := show(string(content)), show(string(patched.edited[path]))
		diff, err := udiff.ToUnified(from, label("b/"+path), before, changedLines(before, after), udiff.DefaultContextLines)
		if err != nil {
			return "", fmt.Errorf("diff %s: %w", path, err)
		}
		out.WriteString(diff)
	}
	return out.String(), nil
}

// exactLines is how many changed lines udiff finds exactly. Past that it also counts unchanged ones as changed.
const exactLines = 100

// changedLines compares two texts, in halves where they differ too much for udiff.
func changedLines(before, after string) []udiff.Edit {
	changes, lines := udiff.Lines(before, after), 0
	for _, c := range changes {
		lines += strings.Count(before[c.Start:c.End], "\n") + strings.Count(c.New, "\n")
	}
	if lines < exactLines {
		return changes
	}
	i, j := middle(before, after)
	if i == 0 {
		return changes
	}
	changes = changedLines(before[:i], after[:j])
	for _, c := range changedLines(before[i:], after[j:]) {
		changes = append(changes, udiff.Edit{Start: i + c.Start, End: i + c.End, New: c.New})
	}
	return changes
}

// middle gives the offsets of the most central line that each text has just once, or zeros.
func middle(before, after string) (i, j int) {
	inAfter := uniqueLines(after)
	for line, at := range uniqueLines(before) {
		if inAfter[line] > 0 && cmp.Or(cmp.Compare(min(at, len(before)-at), min(i, len(before)-i)), at-i) > 0 {
			i, j = at, inAfter[line]
		}
	}
	return i, j
}

// uniqueLines gives each line's offset, or -1 for one that is repeated.
func uniqueLines(text string) map[string]int {
	offsets, at := map[string]int{}, 0
	for line := range strings.Lines(text) {
		if _, seen := offsets[line]; seen {
			offsets[line] = -1
		} else {
			offsets[line] = at
		}
		at += len(line)
	}
	return offsets
}

// label writes a path as git does in a diff's header.
func label(path string) string {
	var quoted strings.Builder
	for _, b := range []byte(path) {
		if b < ' ' || b == '"' || b == '\\' || b == 0x7f {
			fmt.Fprintf(&quoted, `\%03o`, b)
		} else {
			quoted.WriteByte(b)
		}
	}
	switch {
	case quoted.Len() != len(path):
		return `"` + quoted.String() + `"`
	case strings.Contains(path, " "):
		return path + "\t"
	}
	return path
}
