package rewrite

import (
	"slices"
	"strings"

	"sentinel/audit"
	"sentinel/internal/python/syntax"
)

// excerpt is the whole statements that some edits touch. Parsing excerpts, and
// not files, keeps the cost of a fix apart from the size of its file.
type excerpt struct {
	audit.Span
	edits []audit.Edit // in order
}

// excerpts divides one file's edits.
func (f *File) excerpts(edits []audit.Edit) (merged []excerpt) {
	var all []excerpt
	for _, e := range audit.Ordered(edits) {
		all = append(all, excerpt{f.statementsAround(e), []audit.Edit{e}})
	}
	slices.SortStableFunc(all, func(a, b excerpt) int { return a.Start - b.Start })
	for _, x := range all {
		if last := len(merged) - 1; last >= 0 && x.Start < merged[last].End {
			merged[last].End, merged[last].edits = max(merged[last].End, x.End), append(merged[last].edits, x.edits...)
		} else {
			merged = append(merged, x)
		}
	}
	for i := range merged {
		merged[i].edits = audit.Ordered(merged[i].edits)
	}
	return merged
}

func (f *File) statementsAround(e audit.Edit) audit.Span {
	s, old := Span(e.Start, e.End), f.Src[e.Start:e.End]
	from, to := e.End-len(strings.TrimLeft(old, " \t\r\n")), e.Start+len(strings.TrimRight(old, " \t\r\n"))-1
	if from > to {
		if from, to = e.Start, e.Start; e.Start > f.LineStart(e.Start) && f.endsLine(e.Start) {
			from, to = e.Start-1, e.Start-1
		}
		between := e.Start == f.LineStart(e.Start) && f.isBetweenStatements(e.Start) || e.Start == len(f.Src) && strings.HasPrefix(string(e.Text), f.habits().eol)
		if between {
			return s
		}
	}
	for _, at := range []int{from, to} {
		statement := f.Tree().At(Span(at, at)).Statement()
		for statement.OK() && !f.Alone(statement.Span()) {
			statement = statement.Parent().Statement()
		}
		lines := f.Lines(Span(at, at))
		if statement.OK() {
			lines = f.Lines(statement.Span())
		}
		s = Span(min(s.Start, lines.Start), max(s.End, lines.End))
	}
	return s
}

// isBetweenStatements reports whether lines that are put at the start of a line are statements of their own.
func (f *File) isBetweenStatements(at int) bool {
	n := f.Tree().At(Span(at, at))
	return n.Is(syntax.Module, syntax.Block) || n.Statement().Span().Start == at || n.Child(syntax.Block).OK() && f.Tree().Line(at) > f.headerEnd(n)
}

// headerEnd gives the last line of what comes before a compound statement's block.
func (f *File) headerEnd(n syntax.Node) int {
	return max(n.Line(), n.Child(syntax.Block).Previous().EndLine())
}

// parse gives an excerpt's tree with some edits made, and how far its offsets lie before those of the file with these edits.
func (f *File) parse(s audit.Span, edits []audit.Edit) (tree *syntax.Tree, shift int, err error) {
	var text strings.Builder
	done := s.Start
	for _, e := range edits {
		if e.Start < done {
			return nil, 0, audit.ErrOverlap
		}
		text.WriteString(f.Src[done:e.Start] + string(e.Text))
		done = e.End
	}
	text.WriteString(f.Src[done:s.End])
	prefix := ""
	for line := 1; line <= 2; line++ { // these may name the encoding
		if l := f.Tree().LineSpan(line); l.End <= s.Start && strings.HasPrefix(f.Src[l.Start:], "#") {
			prefix += f.Src[l.Start:l.End]
		}
	}
	for line := range strings.Lines(text.String()) {
		if code := strings.TrimSpace(line); code != "" && code[0] != '#' {
			if indentOf(line) != "" {
				prefix += "if 1:\n"
			}
			break
		}
	}
	tree, err = syntax.Parse([]byte(prefix + text.String()))
	return tree, s.Start - len(prefix), err
}
