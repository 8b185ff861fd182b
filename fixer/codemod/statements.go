package codemod

import (
	"slices"
	"strings"

	"sentinel/audit"
	"sentinel/internal/python/syntax"
)

// withoutStatements removes statements, and closes the gaps that they leave
// unless another change inserts there.
func (f *file) withoutStatements(statements []syntax.Node, others []change) []change {
	var changes []change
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
			changes = append(changes, change{s.Span(), "pass"})
		default:
			changes = append(changes, change{Span: f.statementSpan(s, kept)})
		}
	}
	return f.closeGaps(changes, others)
}

// statementSpan gives what goes with a statement: its lines, or a semicolon.
func (f *file) statementSpan(s syntax.Node, kept func(syntax.Node) bool) audit.Span {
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
		return span(s.Span().Start, s.Next().Span().Start)
	case keptEarlier:
		return span(s.Previous().Span().End, s.Span().End)
	}
	return f.lines(span(start.Span().Start, end.Span().End))
}

// closeGaps joins removals of lines that touch, and makes each take the narrower
// of the blank gaps around it. At either end of a file or at a block's start, no gap stays.
func (f *file) closeGaps(changes, others []change) []change {
	slices.SortFunc(changes, func(a, b change) int { return a.Start - b.Start })
	inserted := func(from, to int) bool {
		return slices.ContainsFunc(others, func(c change) bool { return from <= c.Start && c.Start <= to })
	}
	var out []change
	for _, c := range slices.Compact(changes) {
		if n := len(out) - 1; n >= 0 && c.text+out[n].text == "" && f.isLines(c.Span) && f.isLines(out[n].Span) &&
			strings.TrimSpace(f.src[out[n].End:c.Start]) == "" && !inserted(out[n].End, c.Start) {
			out[n].End = c.End
			continue
		}
		out = append(out, c)
	}
	for i, c := range out {
		above, below := f.blankAbove(c.Start), f.blankBelow(c.End)
		opens := above == f.lineStart(0) || strings.HasSuffix(strings.TrimRight(f.src[:above], "\r\n"), ":")
		switch {
		case c.text != "" || !f.isLines(c.Span) || inserted(above, below):
		case below == len(f.src) || !opens && c.Start-above <= below-c.End:
			out[i].Start = above
		default:
			out[i].End = below
		}
	}
	return out
}

func (f *file) isLines(s audit.Span) bool {
	return s.Start == f.lineStart(s.Start) && (s.End == f.lineStart(s.End) || s.End == len(f.src))
}

func (f *file) blankAbove(at int) int {
	for at > f.lineStart(0) && strings.TrimSpace(f.src[f.lineStart(at-1):at]) == "" {
		at = f.lineStart(at - 1)
	}
	return at
}

func (f *file) blankBelow(at int) int {
	for at < len(f.src) && strings.TrimSpace(f.src[at:f.lineEnd(at)]) == "" {
		at = f.lineEnd(at)
	}
	return at
}

// remove deletes statements of the finding's file. Their comments go with them.
func (x *fix) remove(statements ...syntax.Node) {
	x.change(x.file, x.file.withoutStatements(statements, nil)...)
	x.dropsComments = true
}
