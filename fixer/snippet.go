package fixer

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"

	"sentinel/audit"
	"sentinel/internal/mask"
	"sentinel/internal/saved"
)

// locate finds the one place where a snippet occurs in a whole file. Occurrences that overlap count too.
func locate(text, snippet, file string) (int, error) {
	at := strings.Index(text, snippet)
	switch {
	case strings.TrimSpace(snippet) == "":
		return 0, errors.New("an old snippet is empty: to insert, quote a neighbouring line and repeat it in new")
	case at < 0:
		return 0, fmt.Errorf("the old snippet %.80q is not in %s: copy it exactly, with its indentation", snippet, file)
	case strings.LastIndex(text, snippet) != at:
		return 0, fmt.Errorf("the old snippet %.80q occurs more than once in %s: add neighbouring lines until it is unique", snippet, file)
	}
	return at, nil
}

// shownFile is a file as a model saw it, masked and with Unix line ends, beside
// the file as it is stored. The two have the same lines.
type shownFile struct {
	path   string
	shown  string
	stored saved.File
}

// replacement is new text for a span of the stored bytes.
type replacement struct {
	audit.Span
	text string
}

// replace resolves a pair of snippets. Only what differs is replaced, so the
// secret behind a mask that the model merely copied stays as it is.
func (f shownFile) replace(old, next string) (out []replacement, err error) {
	at, err := locate(f.shown, old, f.path)
	if err != nil {
		return nil, err
	}
	for _, hunk := range udiff.Lines(old, next) {
		prefix, suffix := common(old[hunk.Start:hunk.End], hunk.New)
		start, okStart := f.offset(at + hunk.Start + prefix)
		end, okEnd := f.offset(at + hunk.End - suffix)
		text := hunk.New[prefix : len(hunk.New)-suffix]
		switch {
		case !okStart || !okEnd || start > end || strings.Contains(text, mask.Mark):
			return nil, fmt.Errorf("%w: leave %s exactly where it is, or remove it whole", errSecret, mask.Mark)
		case strings.ContainsRune(text, utf8.RuneError) || !utf8.ValidString(f.stored.Text) && len(text) != utf8.RuneCountInString(text):
			return nil, fmt.Errorf("%s is not UTF-8, so new text must be ASCII", f.path)
		}
		text = f.stored.Encode(strings.ReplaceAll(text, "\n", f.stored.Newline()))
		out = append(out, replacement{f.stored.Stored(audit.Span{Start: start, End: end}), text})
	}
	return out, nil
}

// offset maps a place in the shown text to the stored text, by counting from
// whichever end of its line the two agree. A place within a mask has no such end.
func (f shownFile) offset(at int) (int, bool) {
	head := f.shown[strings.LastIndexByte(f.shown[:at], '\n')+1 : at]
	tail, _, _ := strings.Cut(f.shown[at:], "\n")
	start := 0
	for range strings.Count(f.shown[:at], "\n") {
		start += strings.IndexByte(f.stored.Text[start:], '\n') + 1
	}
	line, _, ended := strings.Cut(f.stored.Text[start:], "\n")
	if ended {
		line = strings.TrimSuffix(line, "\r")
	}
	switch {
	case withinMask(head, tail) && line != head+tail:
		return 0, false
	case strings.HasPrefix(line, head):
		return start + len(head), true
	}
	return start + len(line) - len(tail), strings.HasSuffix(line, tail)
}

func withinMask(head, tail string) bool {
	for i := 1; i < len(mask.Mark); i++ {
		if strings.HasSuffix(head, mask.Mark[:i]) && strings.HasPrefix(tail, mask.Mark[i:]) {
			return true
		}
	}
	return false
}
