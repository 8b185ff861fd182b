package repo

import (
	"fmt"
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
		content, err := s.Read(path)
		if err != nil {
			return "", err
		}
		before, after := show(string(content)), show(string(patched.edited[path]))
		diff, err := udiff.ToUnified(label("a/"+path), label("b/"+path), before, udiff.Lines(before, after), udiff.DefaultContextLines)
		if err != nil {
			return "", fmt.Errorf("diff %s: %w", path, err)
		}
		out.WriteString(diff)
	}
	return out.String(), nil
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
