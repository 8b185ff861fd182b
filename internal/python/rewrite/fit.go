package rewrite

import (
	"slices"
	"strings"

	"sentinel/audit"
	"sentinel/internal/python/syntax"
)

// fit breaks the lines that edits make too long, at their outermost brackets, as black does.
func (f *File) fit(edits []audit.Edit) (fitted []audit.Edit) {
	for _, x := range f.excerpts(edits) {
		fitted = append(fitted, f.fitExcerpt(x)...)
	}
	return fitted
}

func (f *File) fitExcerpt(x excerpt) []audit.Edit {
	tree, offset, err := f.parse(x.Span, x.edits)
	if err != nil {
		return x.edits
	}
	width, shift, done := f.habits().width, -offset, 0
	var breaks []Change
	for _, e := range x.edits {
		start := e.Start + shift
		shift += len(e.Text) - (e.End - e.Start)
		if columns(f.Src[f.LineStart(e.Start):f.LineEnd(e.Start)]) > width {
			continue
		}
		for line := max(tree.Line(start), done+1); line <= tree.Line(start+max(len(e.Text)-1, 0)); line++ {
			breaks, done = append(breaks, f.breaks(tree, line, width)...), line
		}
	}
	for _, b := range slices.Backward(breaks) {
		x.edits = f.insertInto(x.edits, Insertion(b.Start+offset, b.text))
	}
	return x.edits
}

// breaks gives the insertions that split one line of a patched tree.
func (f *File) breaks(tree *syntax.Tree, line, width int) []Change {
	s := tree.LineSpan(line)
	text := tree.Source()[s.Start:s.End]
	if columns(text) <= width {
		return nil
	}
	var list syntax.Node
	tree.Root().Walk(func(n syntax.Node) bool {
		within := n.Span().Start >= s.Start && n.Span().End <= s.End
		splits := within && n.Is(syntax.ArgumentList, syntax.Generator, syntax.List, syntax.Dict, syntax.Parenthesized) && n.First().OK()
		if splits && len(n.Text()) > len(list.Text()) {
			list = n
		}
		return !splits && Overlap(n.Span(), s) && n.Kind() != syntax.String
	})
	if !list.OK() {
		return nil
	}
	outer := f.habits().eol + indentOf(text)
	inner, end := outer+f.unit(indentOf(text)), list.Span().End-1
	changes := []Change{Insertion(list.Span().Start+1, inner)}
	if items := list.Children(); columns(inner[len(f.habits().eol):]+list.Text())-2 > width && len(items) > 1 &&
		list.Kind() != syntax.Generator && strings.HasSuffix(inner, " ") {
		for _, item := range items[1:] {
			// The space after the comma becomes the last of the indentation.
			if at := item.Span().Start; tree.Source()[at-2:at] == ", " {
				changes = append(changes, Insertion(at-1, inner[:len(inner)-1]))
			}
		}
		if items[len(items)-1].Span().End == end {
			outer = "," + outer
		}
	}
	return append(changes, Insertion(end, outer))
}

// insertInto adds an insertion into the patched text to the sorted edits that produce that text.
func (f *File) insertInto(edits []audit.Edit, c Change) []audit.Edit {
	at := c.Start
	for i, e := range edits {
		switch {
		case at < e.Start:
			return slices.Insert(edits, i, f.Edits(Insertion(at, c.text))...)
		case at <= e.Start+len(e.Text):
			edits[i].Text = slices.Concat(e.Text[:at-e.Start], []byte(c.text), e.Text[at-e.Start:])
			return edits
		}
		at -= len(e.Text) - (e.End - e.Start)
	}
	return append(edits, f.Edits(Insertion(at, c.text))...)
}
