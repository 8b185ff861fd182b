package rewrite

import (
	"slices"
	"strings"

	"sentinel/audit"
	"sentinel/internal/python/syntax"
)

// maxSplits bounds how often the parts of one line are split again.
const maxSplits = 8

// fit lays out the lines that edits touch as black would: it breaks those that grow too long, and joins those that now fit.
func (f *File) fit(edits []audit.Edit) (fitted []audit.Edit) {
	for _, x := range f.excerpts(edits) {
		x.edits, _ = f.layOut(x, func(tree *syntax.Tree, spans []audit.Span) []Change {
			return layout{f, tree, f.habits().width}.tidy(x.edits, spans)
		})
		for pass, changed := 0, true; changed && pass < maxSplits; pass++ {
			x.edits, changed = f.layOut(x, func(tree *syntax.Tree, spans []audit.Span) []Change { return f.splits(tree, x.edits, spans) })
		}
		fitted = append(fitted, x.edits...)
	}
	return fitted
}

// splits breaks once each line that an edit has written to, if it is too long.
func (f *File) splits(tree *syntax.Tree, edits []audit.Edit, spans []audit.Span) (changes []Change) {
	done := 0
	for i, s := range spans {
		for line := max(tree.Line(s.Start), done+1); line <= tree.Line(max(s.End-1, s.Start)); line++ {
			changes, done = append(changes, layout{f, tree, f.widthAt(edits[i])}.split(line)...), line
		}
	}
	return changes
}

// layOut amends an excerpt's edits by changes of the patched text, which are chosen from its tree and the edits' spans in it.
func (f *File) layOut(x excerpt, choose func(*syntax.Tree, []audit.Span) []Change) (_ []audit.Edit, changed bool) {
	tree, offset, err := f.parse(x.Span, x.edits)
	if err != nil {
		return x.edits, false
	}
	changes := choose(tree, written(x.edits, offset))
	slices.SortFunc(changes, func(a, b Change) int { return b.Start - a.Start })
	text := tree.Source()
	for _, c := range changes {
		x.edits, text = f.amend(x.edits, offset, text, c), text[:c.Start]+c.text+text[c.End:]
	}
	return x.edits, len(changes) > 0
}

// widthAt is the limit for the lines that an edit writes. One that its author has let be too long may grow a little.
func (f *File) widthAt(e audit.Edit) int {
	const slack = 20
	addsLines := e.Start == e.End && e.Start == f.LineStart(e.Start) || e.Start == len(f.Src)
	if had := columns(f.Src[f.LineStart(e.Start):f.LineEnd(e.Start)]); !addsLines && had > f.habits().width {
		return had + slack
	}
	return f.habits().width
}

// written gives the span that each of some sorted edits has in the patched text, which starts at an offset of the file.
func written(edits []audit.Edit, offset int) (spans []audit.Span) {
	shift := -offset
	for _, e := range edits {
		spans = append(spans, Span(e.Start+shift, e.Start+shift+len(e.Text)))
		shift += len(e.Text) - (e.End - e.Start)
	}
	return spans
}

// amend adds a change of the patched text to the sorted edits that produce that text. It joins those that the change touches.
func (f *File) amend(edits []audit.Edit, offset int, text string, c Change) []audit.Edit {
	spans, first := written(edits, offset), 0
	for ; first < len(spans) && spans[first].End < c.Start; first++ {
		offset = edits[first].End - spans[first].End
	}
	whole, start, end, last := c.Span, c.Start+offset, c.End+offset, first
	for ; last < len(spans) && spans[last].Start <= c.End; last++ {
		whole = Span(min(whole.Start, spans[last].Start), max(whole.End, spans[last].End))
		start, end = min(start, edits[last].Start), edits[last].End+whole.End-spans[last].End
	}
	return slices.Replace(edits, first, last, f.Edits(Change{Span(start, end), text[whole.Start:c.Start] + c.text + text[c.End:whole.End]})...)
}

// OneLine gives an expression's text, with changes made within it, on one line. It reports false if
// a comment or a string spans its lines, or its author has put a comma after a last item.
func OneLine(n syntax.Node, changes ...Change) (string, bool) {
	if len(n.Tree().CommentsIn(n.Span())) > 0 || slices.ContainsFunc(slices.Collect(n.Find(syntax.String)), func(s syntax.Node) bool { return s.Line() != s.EndLine() }) {
		return "", false
	}
	joined := ""
	for line := range strings.Lines(Splice(n, changes)) {
		line = strings.TrimSpace(strings.TrimSuffix(strings.TrimSpace(line), `\`))
		switch closes := line != "" && strings.Contains(")]}", line[:1]); {
		case closes && strings.HasSuffix(joined, ","):
			return "", false
		case joined != "" && line != "" && !closes && line[0] != '.' && !strings.Contains("([{", joined[len(joined)-1:]):
			joined += " "
		}
		joined += line
	}
	return joined, true
}
