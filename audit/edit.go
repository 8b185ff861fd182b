package audit

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
)

// Edit replaces a range of bytes in one version of one file. Edits are stored
// in checkpoints, so one is as small as it can be and its text holds no secret.
type Edit struct {
	Path  string `json:"path"`
	Hash  string `json:"hash"` // of the whole file before any edit; empty for a file that the edit creates
	Start int    `json:"start"`
	End   int    `json:"end"`
	Text  []byte `json:"text"` // in the file's own encoding and line ends
}

// NewFile makes the edit that creates a file.
func NewFile(path, content string) Edit { return Edit{Path: path, Text: []byte(content)} }

// Creates reports whether the edit makes a new file, whose whole content is its Text.
func (e Edit) Creates() bool { return e.Hash == "" }

// ErrOverlap reports two different edits of the same bytes.
var ErrOverlap = errors.New("edits overlap")

// Apply returns content, which is empty for a new file, with one file's edits made.
// Identical edits count once,
// so two fixes may both add the same import, and insertions at one place are
// made in the order of their text, so the order of edits never matters.
func Apply(content []byte, edits []Edit) ([]byte, error) {
	hash := Hash(content)
	var out []byte
	done := 0
	edits = Ordered(edits)
	for _, e := range edits {
		switch {
		case e.Creates() && len(edits) > 1:
			return nil, fmt.Errorf("%s: %w", e.Path, ErrOverlap)
		case e.Creates() && len(content) == 0:
			return e.Text, nil
		case e.Hash != hash:
			return nil, fmt.Errorf("%s has changed since the edit was made", e.Path)
		case e.Start < 0 || e.End < e.Start || e.End > len(content):
			return nil, fmt.Errorf("%s has no bytes %d to %d", e.Path, e.Start, e.End)
		case e.Start < done:
			return nil, fmt.Errorf("%s: %w", e.Path, ErrOverlap)
		}
		out = append(append(out, content[done:e.Start]...), e.Text...)
		done = e.End
	}
	return append(out, content[done:]...), nil
}

// Overlap reports whether the edits cannot all be made together.
func Overlap(edits []Edit) bool {
	edits = Ordered(edits)
	for i := 1; i < len(edits); i++ {
		if edits[i].Path == edits[i-1].Path && (edits[i].Start < edits[i-1].End || edits[i-1].Creates()) {
			return true
		}
	}
	return false
}

// ByPath groups edits by the file that they change.
func ByPath(edits []Edit) map[string][]Edit {
	groups := map[string][]Edit{}
	for _, e := range edits {
		groups[e.Path] = append(groups[e.Path], e)
	}
	return groups
}

// Ordered returns the edits in file order, each once.
func Ordered(edits []Edit) []Edit {
	edits = slices.Clone(edits)
	slices.SortFunc(edits, compareEdits)
	return slices.CompactFunc(edits, func(a, b Edit) bool { return compareEdits(a, b) == 0 })
}

func compareEdits(a, b Edit) int {
	return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Start, b.Start),
		cmp.Compare(a.End, b.End), slices.Compare(a.Text, b.Text), cmp.Compare(a.Hash, b.Hash))
}
