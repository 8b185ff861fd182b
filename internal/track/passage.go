package track

import (
	"strings"
	"unicode"

	"sentinel/audit"
	"sentinel/internal/repo"
)

// maxPassage bounds the work of looking for a passage. Longer evidence counts as there while its start is.
const maxPassage = 400

// Passage recognises the lines of a model's evidence without quoting them, also after they are moved or reformatted.
type Passage struct {
	Length int    `json:"length"`
	Hash   string `json:"hash"`
}

// passageOf reads the lines from the file, since the finding's own copy is masked.
// When they cannot be read the passage is empty, and so is never gone.
func passageOf(snapshot *repo.Snapshot, f audit.Finding) *Passage {
	if snapshot == nil {
		return &Passage{}
	}
	content, _ := snapshot.Read(f.File)
	lines := strings.Split(repo.Text(content), "\n")
	if f.Line < 1 || f.Line > len(lines) {
		return &Passage{}
	}
	text := unformatted(strings.Join(lines[f.Line-1:min(max(f.Line, f.EndLine), len(lines))], ""))
	text = text[:min(len(text), maxPassage)]
	return &Passage{Length: len(text), Hash: shortHash(text)}
}

func (p *Passage) in(source string) bool {
	if p.Length <= 0 || p.Length > maxPassage {
		return true
	}
	text, start := unformatted(source), 0
	for line := range strings.Lines(source) {
		if start+p.Length <= len(text) && shortHash(text[start:start+p.Length]) == p.Hash {
			return true
		}
		start += len(unformatted(line))
	}
	return false
}

// unformatted drops what a formatter adds or changes.
func unformatted(code string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || strings.ContainsRune(`'",()\`, r) {
			return -1
		}
		return r
	}, code)
}

func shortHash(text string) string { return audit.Hash([]byte(text))[:8] }
