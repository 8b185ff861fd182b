package agent

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"sentinel/audit"
	"sentinel/internal/inert"
)

const (
	wholeFunction = 80 // lines; of a longer one, only a window is shown
	window        = 20
	nearby        = 5 // lines on each side, outside any function
	maxPathSize   = 16 << 10
)

// Describe puts a finding and its path in words, one line for each fact.
// Without line numbers, the words stay the same when other code moves.
func (c *Code) Describe(f audit.Finding, lineNumbers bool) string {
	flat := func(text string) string { return inert.Clip(inert.Line(c.mask(text)), maxLineLength) }
	place := func(file string, line int) string {
		if lineNumbers {
			return fmt.Sprintf("%s:%d", flat(file), line)
		}
		return flat(file)
	}
	var out strings.Builder
	fmt.Fprintf(&out, "%s (%s) at %s", f.Rule, f.Severity, place(f.File, f.Line))
	if f.Symbol != "" {
		fmt.Fprintf(&out, ", in %s", flat(f.Symbol))
	}
	if !lineNumbers {
		fmt.Fprintf(&out, "\n  Code: %s", flat(f.Evidence))
	}
	fmt.Fprintf(&out, "\n  Why: %s\n", flat(f.Explanation))
	if f.Doubt != "" {
		fmt.Fprintf(&out, "  Assumed: %s\n", flat(f.Doubt))
	}
	for _, hop := range f.Path {
		fmt.Fprintf(&out, "  Path: %s, %s\n", place(hop.File, hop.Line), flat(hop.Note))
	}
	return out.String()
}

// Along returns the functions on the findings' paths, and any more lines, each
// line once. It fails if a finding's own file cannot be read.
func (c *Code) Along(findings []audit.Finding, more ...audit.Read) ([]Excerpt, error) {
	reads := slices.Clone(more)
	for _, f := range findings {
		own, err := c.Around(f.File, f.Line)
		if err != nil {
			return nil, err
		}
		reads = append(reads, own.Read)
		size := len(own.Text())
		for _, hop := range f.Path {
			if e, err := c.Around(hop.File, hop.Line); err == nil && size < maxPathSize && !slices.Contains(reads, e.Read) {
				reads, size = append(reads, e.Read), size+len(e.Text())
			}
		}
	}
	return c.Merged(reads), nil
}

// Around returns the function that holds a line, with its decorators, or else the lines nearby.
func (c *Code) Around(file string, line int) (Excerpt, error) {
	line = max(line, 1)
	first, last := line-nearby, line+nearby
	if s := c.symbolAt(file, line); s != nil && !s.IsClass() {
		if first, last = s.Whole().Line(), s.Whole().EndLine(); last-first >= wholeFunction {
			first, last = max(first, line-2*window), min(last, line+window)
		}
	}
	e, err := c.Excerpt(file, first, last)
	if err == nil && e.Last < line { // the lines above it are long
		return c.Excerpt(file, line-nearby, last)
	}
	return e, err
}

// Imports gives the top of a file, to the end of its first imports.
func (c *Code) Imports(file string) audit.Read {
	top := audit.Read{File: file, First: 1, Last: nearby}
	if m := c.project.Index.Module(file); m != nil {
		for _, i := range m.Imports() {
			if end := i.Statement.EndLine(); end <= wholeFunction && m.SymbolAt(i.Statement.Span().Start) == nil {
				top.Last = end
			}
		}
	}
	return top
}

// Merged returns the lines of the ranges that can be read, each once and in order.
func (c *Code) Merged(reads []audit.Read) (excerpts []Excerpt) {
	reads = slices.SortedFunc(slices.Values(reads), func(a, b audit.Read) int {
		return cmp.Or(strings.Compare(a.File, b.File), a.First-b.First)
	})
	for i := 0; i < len(reads); {
		r := reads[i]
		for i++; i < len(reads) && reads[i].File == r.File && reads[i].First <= r.Last+3; i++ {
			r.Last = max(r.Last, reads[i].Last)
		}
		for e, err := c.Excerpt(r.File, r.First, r.Last); err == nil; e, err = c.Excerpt(r.File, e.Last+1, r.Last) {
			excerpts = append(excerpts, e)
		}
	}
	return excerpts
}

// Sites lists the lines of all the places that a finding stands for, its own first.
func (c *Code) Sites(f audit.Finding) []int {
	lines, spans := []int{f.Line}, slices.Clone(f.Facts.Repeats)
	for _, other := range f.Facts.Others {
		spans = append(spans, other.Site)
	}
	for _, span := range spans {
		if c.project.Place(&f, f.File, span); !slices.Contains(lines, f.Line) {
			lines = append(lines, f.Line)
		}
	}
	return lines
}

// OtherSites gives the lines around the later places that a finding stands for.
func (c *Code) OtherSites(f audit.Finding) (reads []audit.Read) {
	for _, line := range c.Sites(f)[1:] {
		reads = append(reads, audit.Read{File: f.File, First: max(1, line-nearby), Last: line + nearby})
	}
	return reads
}
