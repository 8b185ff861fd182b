package rewrite

import (
	"cmp"
	"strings"

	"sentinel/audit"
	"sentinel/internal/python/index"
	"sentinel/internal/python/syntax"
)

const byteOrderMark = "\ufeff"

// File is a module that may be edited.
type File struct {
	*index.Module
	Src string

	workspace *Workspace
	known     *habits
}

// Quote gives the quotation mark that the file's author prefers.
func (f *File) Quote() string { return f.habits().quote }

// LineStart gives the start of the line that holds an offset, after any byte-order mark.
func (f *File) LineStart(offset int) int {
	start := strings.LastIndexByte(f.Src[:offset], '\n') + 1
	if start == 0 && strings.HasPrefix(f.Src, byteOrderMark) {
		return len(byteOrderMark)
	}
	return start
}

// LineEnd gives the offset after the line that holds an offset.
func (f *File) LineEnd(offset int) int { return f.Tree().LineSpan(f.Tree().Line(offset)).End }

func (f *File) startsLine(offset int) bool {
	return strings.TrimSpace(f.Src[min(f.LineStart(offset), offset):offset]) == ""
}

// endsLine reports whether only a separator and a comment follow an offset on its line.
func (f *File) endsLine(offset int) bool {
	rest := strings.TrimLeft(f.Src[offset:f.LineEnd(offset)], " \t,;\r\n")
	return rest == "" || rest[0] == '#'
}

// Alone reports whether a span has its lines to itself.
func (f *File) Alone(s audit.Span) bool { return f.startsLine(s.Start) && f.endsLine(s.End) }

// Lines widens a span to whole lines.
func (f *File) Lines(s audit.Span) audit.Span { return Span(f.LineStart(s.Start), f.LineEnd(s.End)) }

// Indent gives the white space that opens a node's first line.
func (f *File) Indent(n syntax.Node) string { return indentOf(f.Src[f.LineStart(n.Span().Start):]) }

// unit gives one level of indentation as it is written at a line, since a file may mix tabs and spaces.
func (f *File) unit(indent string) string {
	if strings.HasSuffix(indent, "\t") {
		return "\t"
	}
	return cmp.Or(f.habits().units[indent], f.habits().usual, "    ")
}

func indentOf(line string) string { return line[:len(line)-len(strings.TrimLeft(line, " \t"))] }

// Commented reports whether a comment starts within a span.
func (f *File) Commented(s audit.Span) bool { return f.comments(s) != "" }

// comments gives the text of the comments that start within a span.
func (f *File) comments(s audit.Span) string {
	var text strings.Builder
	for _, c := range f.Tree().CommentsIn(s) {
		text.WriteString(c.Text())
	}
	return text.String()
}

// Str writes text, which has no line break, as a literal in the author's quotes.
func (f *File) Str(text string) string {
	quote := f.Quote()
	if other := otherQuote(quote); strings.Contains(text, quote) && !strings.Contains(text, other) {
		quote = other
	}
	return quote + strings.NewReplacer(`\`, `\\`, quote, `\`+quote).Replace(text) + quote
}

// Code rewrites a snippet of ours, which uses double quotes, in the author's quotes.
func (f *File) Code(snippet string) string { return strings.ReplaceAll(snippet, `"`, f.Quote()) }

func otherQuote(quote string) string {
	if quote == `"` {
		return "'"
	}
	return `"`
}

// Span gives a range of bytes.
func Span(start, end int) audit.Span { return audit.Span{Start: start, End: end} }

// Overlap reports whether two spans share a byte.
func Overlap(a, b audit.Span) bool { return a.Start < b.End && b.Start < a.End }
