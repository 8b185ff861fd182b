// Package saved maps between a file's text and the bytes it is stored as, so
// that a place found in the text can be reported and edited in the file's own
// encoding and line ends.
package saved

import (
	"bytes"
	"encoding/binary"
	"sort"
	"strings"
	"unicode/utf16"
	"unsafe"

	"sentinel/audit"
	"sentinel/internal/repo"
)

// File is a file's text, without its byte-order mark.
type File struct {
	Text string

	mark int                    // the byte-order mark's length
	wide binary.AppendByteOrder // nil unless the file is UTF-16
}

// Open decodes content, which must not change afterwards. Bytes that are not UTF-8 stay as they are, so that
// offsets hold in files of any 8-bit encoding.
func Open(content []byte) File {
	switch {
	case bytes.HasPrefix(content, []byte("\xff\xfe")):
		return File{Text: repo.Text(content), mark: 2, wide: binary.LittleEndian}
	case bytes.HasPrefix(content, []byte("\xfe\xff")):
		return File{Text: repo.Text(content), mark: 2, wide: binary.BigEndian}
	}
	text := strings.TrimPrefix(unsafe.String(unsafe.SliceData(content), len(content)), "\ufeff")
	return File{Text: text, mark: len(content) - len(text)}
}

// Stored converts a span of Text to a span of the stored bytes.
func (f File) Stored(span audit.Span) audit.Span {
	if f.wide == nil {
		return audit.Span{Start: f.mark + span.Start, End: f.mark + span.End}
	}
	start := f.mark + len(f.Encode(f.Text[:span.Start]))
	return audit.Span{Start: start, End: start + len(f.Encode(f.Text[span.Start:span.End]))}
}

// Encode writes text in the file's encoding.
func (f File) Encode(text string) string {
	if f.wide == nil {
		return text
	}
	var out []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		out = f.wide.AppendUint16(out, unit)
	}
	return string(out)
}

// Newline is the line end that the file's first line has.
func (f File) Newline() string {
	if first, _, found := strings.Cut(f.Text, "\n"); found && strings.HasSuffix(first, "\r") {
		return "\r\n"
	}
	return "\n"
}

// Lines holds the offset of each line feed in a text.
type Lines []int

// Lines indexes the text's lines.
func (f File) Lines() Lines {
	var feeds Lines
	for i := range len(f.Text) {
		if f.Text[i] == '\n' {
			feeds = append(feeds, i)
		}
	}
	return feeds
}

// At gives the line, from 1, that holds an offset of the text.
func (l Lines) At(offset int) int { return sort.SearchInts(l, offset) + 1 }
