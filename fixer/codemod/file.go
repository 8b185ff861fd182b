package codemod

import (
	"cmp"
	"strings"

	"sentinel/audit"
	"sentinel/internal/python/index"
	"sentinel/internal/python/syntax"
)

const byteOrderMark = "\ufeff"

// file is a module with the habits of its author.
type file struct {
	*index.Module
	src   string
	eol   string
	quote string
}

func newFile(m *index.Module) *file {
	f := &file{Module: m, src: m.Tree().Source(), eol: "\n", quote: `"`}
	if 2*strings.Count(f.src, "\r\n") > strings.Count(f.src, "\n") {
		f.eol = "\r\n"
	}
	singles := 0
	for s := range m.Root().Find(syntax.String) {
		switch s.Literals()[0].Quote {
		case "'":
			singles++
		case `"`:
			singles--
		}
	}
	if singles > 0 {
		f.quote = "'"
	}
	return f
}

// lineStart gives the start of the line that holds an offset, after any byte-order mark.
func (f *file) lineStart(offset int) int {
	start := strings.LastIndexByte(f.src[:offset], '\n') + 1
	if start == 0 && strings.HasPrefix(f.src, byteOrderMark) {
		return len(byteOrderMark)
	}
	return start
}

// lineEnd gives the offset after the line that holds an offset.
func (f *file) lineEnd(offset int) int { return f.Tree().LineSpan(f.Tree().Line(offset)).End }

func (f *file) startsLine(offset int) bool {
	return strings.TrimSpace(f.src[min(f.lineStart(offset), offset):offset]) == ""
}

// endsLine reports whether only a separator and a comment follow an offset on its line.
func (f *file) endsLine(offset int) bool {
	rest := strings.TrimLeft(f.src[offset:f.lineEnd(offset)], " \t,;\r\n")
	return rest == "" || rest[0] == '#'
}

// alone reports whether a span has its lines to itself.
func (f *file) alone(s audit.Span) bool { return f.startsLine(s.Start) && f.endsLine(s.End) }

// lines widens a span to whole lines.
func (f *file) lines(s audit.Span) audit.Span { return span(f.lineStart(s.Start), f.lineEnd(s.End)) }

// indent gives the white space that opens a node's first line.
func (f *file) indent(n syntax.Node) string { return indentOf(f.src[f.lineStart(n.Span().Start):]) }

// unit gives one level of indentation as it is written at a line, since a file may mix tabs and spaces.
func (f *file) unit(indent string) string {
	if strings.HasSuffix(indent, "\t") {
		return "\t"
	}
	unit := ""
	for block := range f.Root().Find(syntax.Block) {
		if !f.startsLine(block.First().Span().Start) {
			continue
		}
		own := f.indent(block.First())
		if step := strings.TrimPrefix(own, f.indent(block.Parent())); own == indent || unit == "" && (indent == "" || step != "\t") {
			unit = step
		}
	}
	return cmp.Or(unit, "    ")
}

func indentOf(line string) string { return line[:len(line)-len(strings.TrimLeft(line, " \t"))] }

// commented reports whether a comment starts within a span.
func (f *file) commented(s audit.Span) bool { return f.comments(s) != "" }

// comments gives the text of the comments that start within a span.
func (f *file) comments(s audit.Span) string {
	var text strings.Builder
	for _, c := range f.Tree().Comments() {
		if at := c.Span().Start; s.Start <= at && at < s.End {
			text.WriteString(c.Text())
		}
	}
	return text.String()
}

// str writes text, which has no line break, as a literal in the author's quotes.
func (f *file) str(text string) string {
	quote := f.quote
	if other := otherQuote(quote); strings.Contains(text, quote) && !strings.Contains(text, other) {
		quote = other
	}
	return quote + strings.NewReplacer(`\`, `\\`, quote, `\`+quote).Replace(text) + quote
}

// code rewrites a snippet of ours, which uses double quotes, in the author's quotes.
func (f *file) code(snippet string) string { return strings.ReplaceAll(snippet, `"`, f.quote) }

func otherQuote(quote string) string {
	if quote == `"` {
		return "'"
	}
	return `"`
}

func span(start, end int) audit.Span { return audit.Span{Start: start, End: end} }

func overlap(a, b audit.Span) bool { return a.Start < b.End && b.Start < a.End }
