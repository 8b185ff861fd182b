package codemod

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"sentinel/audit"
	"sentinel/internal/python/syntax"
)

const defaultWidth = 88

var widthSetting = pattern(`(?m)^\s*(?:max[-_])?line[-_]length\s*=\s*(\d+)`)

// width gives the line length that the repository sets for a file, or else one
// that the file keeps to.
func (w *workspace) width(f *file) int {
	for dir := path.Dir(f.Path); ; dir = path.Dir(dir) {
		for _, name := range []string{".ruff.toml", "ruff.toml", "pyproject.toml", "setup.cfg", ".flake8", "tox.ini"} {
			content, _ := w.Snapshot.Read(path.Join(dir, name))
			if match := widthSetting().FindSubmatch(content); match != nil {
				width, _ := strconv.Atoi(string(match[1]))
				return width
			}
		}
		if dir == "." {
			break
		}
	}
	return max(defaultWidth, longest(f.src))
}

func longest(src string) (width int) {
	for line := range strings.Lines(src) {
		width = max(width, columns(line))
	}
	return width
}

func columns(line string) int { return utf8.RuneCountInString(strings.TrimRight(line, "\r\n")) }

// fit breaks the lines that edits make too long, at their outermost brackets, as black does.
func (w *workspace) fit(f *file, edits []audit.Edit) []audit.Edit {
	width := w.width(f)
	if src, _ := audit.Apply([]byte(f.src), edits); len(edits) == 0 || longest(string(src)) <= width {
		return edits
	}
	tree, err := f.patched(edits)
	if err != nil {
		return edits
	}
	edits = slices.Clone(edits)
	slices.SortFunc(edits, func(a, b audit.Edit) int {
		return cmp.Or(a.Start-b.Start, a.End-b.End, slices.Compare(a.Text, b.Text))
	})
	edits = slices.CompactFunc(edits, func(a, b audit.Edit) bool { return sameAs(a)(b) })
	shift, done := 0, 0
	var breaks []change
	for _, e := range edits {
		start := e.Start + shift
		shift += len(e.Text) - (e.End - e.Start)
		if columns(f.src[f.lineStart(e.Start):f.lineEnd(e.Start)]) > width {
			continue
		}
		for line := max(tree.Line(start), done+1); line <= tree.Line(start+max(len(e.Text)-1, 0)); line++ {
			breaks, done = append(breaks, f.breaks(tree, line, width)...), line
		}
	}
	for _, b := range slices.Backward(breaks) {
		edits = f.insertInto(edits, b)
	}
	return edits
}

// breaks gives the insertions that split one line of a patched tree.
func (f *file) breaks(tree *syntax.Tree, line, width int) []change {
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
		return !splits && overlap(n.Span(), s) && n.Kind() != syntax.String
	})
	if !list.OK() {
		return nil
	}
	outer := f.eol + indentOf(text)
	inner, end := outer+f.unit(indentOf(text)), list.Span().End-1
	changes := []change{insertion(list.Span().Start+1, inner)}
	if items := list.Children(); columns(inner[len(f.eol):]+list.Text())-2 > width && len(items) > 1 &&
		list.Kind() != syntax.Generator && strings.HasSuffix(inner, " ") {
		for _, item := range items[1:] {
			// The space after the comma becomes the last of the indentation.
			if at := item.Span().Start; tree.Source()[at-2:at] == ", " {
				changes = append(changes, insertion(at-1, inner[:len(inner)-1]))
			}
		}
		if items[len(items)-1].Span().End == end {
			outer = "," + outer
		}
	}
	return append(changes, insertion(end, outer))
}

// insertInto adds an insertion into the patched text to the sorted edits that produce that text.
func (f *file) insertInto(edits []audit.Edit, c change) []audit.Edit {
	at := c.Start
	for i, e := range edits {
		switch {
		case at < e.Start:
			return slices.Insert(edits, i, f.edits(insertion(at, c.text))...)
		case at <= e.Start+len(e.Text):
			edits[i].Text = slices.Concat(e.Text[:at-e.Start], []byte(c.text), e.Text[at-e.Start:])
			return edits
		}
		at -= len(e.Text) - (e.End - e.Start)
	}
	return append(edits, f.edits(insertion(at, c.text))...)
}
