package rewrite

import (
	"slices"
	"strings"

	"sentinel/audit"
	"sentinel/internal/python/syntax"
)

// WithoutStatements removes statements, and closes the gaps that they leave
// unless another change inserts there.
func (f *File) WithoutStatements(statements []syntax.Node, others []Change) []Change {
	var changes []Change
	statements = slices.Clone(statements)
	for i := 0; i < len(statements); i++ {
		s, block := statements[i], statements[i].Parent()
		kept := func(n syntax.Node) bool { return !slices.Contains(statements, n) }
		switch emptied := block.Kind() == syntax.Block && !slices.ContainsFunc(block.Children(), kept); {
		case emptied && isTypeCheckingGuard(block.Parent()):
			if s == block.First() {
				statements = append(statements, block.Parent())
			}
		case emptied && s == block.First():
			changes = append(changes, Change{s.Span(), "pass"})
		default:
			changes = append(changes, Change{Span: f.statementSpan(s, kept)})
		}
	}
	return f.closeGaps(changes, others)
}

// statementSpan gives what goes with a statement: its lines, or a semicolon.
func (f *File) statementSpan(s syntax.Node, kept func(syntax.Node) bool) audit.Span {
	start, end := s, s
	for start.Previous().OK() && start.Previous().EndLine() == start.Line() {
		start = start.Previous()
	}
	keptLater, keptEarlier := false, false
	for end.Next().OK() && end.Next().Line() == end.EndLine() {
		end = end.Next()
		keptLater = keptLater || kept(end)
	}
	for n := start; n != s; n = n.Next() {
		keptEarlier = keptEarlier || kept(n) || n == n.Parent().First() && !slices.ContainsFunc(n.Parent().Children(), kept)
	}
	switch {
	case keptLater:
		return Span(s.Span().Start, s.Next().Span().Start)
	case keptEarlier:
		return Span(s.Previous().Span().End, s.Span().End)
	}
	return f.Lines(Span(start.Span().Start, end.Span().End))
}

// closeGaps joins removals of lines that touch, and makes each take the narrower
// Of the blank gaps around it. At either end of a file or at a block's start, no gap stays.
func (f *File) closeGaps(changes, others []Change) []Change {
	slices.SortFunc(changes, func(a, b Change) int { return a.Start - b.Start })
	inserted := func(from, to int) bool {
		return slices.ContainsFunc(others, func(c Change) bool { return from <= c.Start && c.Start <= to })
	}
	var out []Change
	for _, c := range slices.Compact(changes) {
		if n := len(out) - 1; n >= 0 && c.text+out[n].text == "" && f.isLines(c.Span) && f.isLines(out[n].Span) &&
			strings.TrimSpace(f.Src[out[n].End:c.Start]) == "" && !inserted(out[n].End, c.Start) {
			out[n].End = c.End
			continue
		}
		out = append(out, c)
	}
	for i, c := range out {
		above, below := f.blankAbove(c.Start), f.blankBelow(c.End)
		opens := above == f.LineStart(0) || strings.HasSuffix(strings.TrimRight(f.Src[:above], "\r\n"), ":")
		switch {
		case c.text != "" || !f.isLines(c.Span) || inserted(above, below):
		case below == len(f.Src) || !opens && c.Start-above <= below-c.End:
			out[i].Start = above
		default:
			out[i].End = below
		}
	}
	return out
}

func (f *File) isLines(s audit.Span) bool {
	return s.Start == f.LineStart(s.Start) && (s.End == f.LineStart(s.End) || s.End == len(f.Src))
}

func (f *File) blankAbove(at int) int {
	for at > f.LineStart(0) && strings.TrimSpace(f.Src[f.LineStart(at-1):at]) == "" {
		at = f.LineStart(at - 1)
	}
	return at
}

func (f *File) blankBelow(at int) int {
	for at < len(f.Src) && strings.TrimSpace(f.Src[at:f.LineEnd(at)]) == "" {
		at = f.LineEnd(at)
	}
	return at
}

// Remove deletes statements of one file. Their comments go with them.
func (x *Editor) Remove(statements ...syntax.Node) {
	if len(statements) > 0 {
		f := x.FileOf(statements[0])
		x.Change(f, f.WithoutStatements(statements, nil)...)
		x.DropsComments = true
	}
}
