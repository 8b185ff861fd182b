package rewrite

import (
	"slices"
	"strings"

	"sentinel/audit"
	"sentinel/internal/python/semantic"
	"sentinel/internal/python/syntax"
)

// tidy gives the changes that a formatter would make to what some edits have written, other than to break a line.
func (l layout) tidy(edits []audit.Edit, spans []audit.Span) (changes []Change) {
	l.tree.Root().Walk(func(n syntax.Node) bool {
		touched, saved := false, 0
		for i, s := range spans {
			if touched = touched || n.Span().Start <= s.End && s.Start <= n.Span().End; n.Line() <= l.tree.Line(s.Start) && s.Start < n.Span().End {
				saved += edits[i].End - edits[i].Start - len(edits[i].Text)
			}
		}
		var own []Change
		switch {
		case touched && n.Kind() == syntax.String:
			own = l.requote(n)
		case touched && isBracketed(n) && n.Line() < n.First().Line():
			own = l.join(n, saved, spans)
		}
		changes = append(changes, own...)
		return touched && own == nil && n.Kind() != syntax.String
	})
	return changes
}

// requote puts a string in the file's quotes, if the file uses no others where it could.
func (l layout) requote(n syntax.Node) []Change {
	if h := l.file.habits(); !h.mixesQuotes && canRequote(n, h.quote) {
		return []Change{{n.Span(), strings.NewReplacer(`"`, "'", "'", `"`).Replace(n.Text())}}
	}
	return nil
}

// canRequote reports whether a string is in the other quotes, and means the same when both kinds are swapped throughout.
func canRequote(n syntax.Node, quote string) bool {
	literal := n.Literals()[0]
	return literal.Quote == otherQuote(quote) && !slices.ContainsFunc(slices.Collect(n.Find(syntax.String)), func(s syntax.Node) bool {
		return slices.ContainsFunc(s.Literals()[0].Parts, func(part syntax.Part) bool { return strings.ContainsAny(part.Text+part.Format, `"'`) })
	})
}

// join puts broken brackets back on one line, or at least what they hold, if they were broken only for the bytes that edits save.
func (l layout) join(list syntax.Node, saved int, written []audit.Span) []Change {
	source, s := l.tree.Source(), list.Span()
	text, ok := OneLine(list)
	if !ok {
		return nil
	}
	content := text[1 : len(text)-1]
	if list.Kind() == syntax.Parenthesized && list.Parent().Is(syntax.Assignment, syntax.Return, syntax.If, syntax.Elif) && !list.First().Is(syntax.Walrus, syntax.Yield) &&
		source[s.Start-1] == ' ' {
		text = content
	}
	head, tail := source[l.tree.LineSpan(list.Line()).Start:s.Start], strings.TrimRight(source[s.End:l.tree.LineSpan(list.EndLine()).End], "\r\n")
	newlyFits := func(line string) bool { return l.fits(line) && !l.fits(line+strings.Repeat(" ", max(saved, 0))) }
	call, _, continued := strings.Cut(tail, "(") // a call that an edit has put behind it takes the break
	continued = continued && slices.ContainsFunc(written, func(w audit.Span) bool { return w.Start == s.End && w.End > s.End+len(call) })
	inside := Span(list.First().Span().Start, semantic.LastChild(list).Span().End)
	switch {
	case newlyFits(head + text + tail), continued && l.fits(head+text+call+"("):
		return []Change{{s, text}}
	case strings.Contains(source[inside.Start:inside.End], "\n") && newlyFits(source[l.tree.LineSpan(list.First().Line()).Start:inside.Start]+content):
		return []Change{{inside, content}}
	}
	return nil
}
