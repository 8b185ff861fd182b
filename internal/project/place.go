package project

import (
	"bytes"
	"strings"

	"sentinel/audit"
	"sentinel/internal/repo"
)

// Place puts a finding at a span of a file: it sets File, Line, EndLine, Symbol,
// Facts.Site and Evidence. The evidence is the span's whole lines, since a
// secret that is cut can no longer be masked.
func (p *Project) Place(f *audit.Finding, file string, span audit.Span) {
	content := p.Code(file)
	start := min(max(span.Start, 0), len(content))
	last := min(max(span.End-1, start), len(content))
	f.File, f.Facts.Site = file, span
	f.Line = 1 + bytes.Count(content[:start], []byte("\n"))
	f.EndLine = f.Line + bytes.Count(content[start:last], []byte("\n"))
	from, to := bytes.LastIndexByte(content[:start], '\n')+1, len(content)
	if n := bytes.IndexByte(content[last:], '\n'); n >= 0 {
		to = last + n
	}
	f.Evidence = strings.TrimSpace(strings.ReplaceAll(repo.Text(content[from:to]), "\r\n", "\n"))
	if module := p.Index.Module(file); module != nil {
		if symbol := module.SymbolAt(start); symbol != nil {
			f.Symbol = symbol.Name
		}
	}
}

// Code returns the text that a file's spans and lines refer to: its content, or a notebook's code.
func (p *Project) Code(file string) []byte {
	if m := p.Index.Module(file); m != nil && repo.IsNotebook(file) && m.Tree() != nil {
		return []byte(m.Tree().Source())
	}
	content, _ := p.Snapshot.Read(file)
	return content
}
