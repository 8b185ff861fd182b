package rewrite

import (
	"strings"

	"sentinel/audit"
	"sentinel/internal/python/syntax"
)

// layout says where black would break the lines of a patched excerpt. Its changes are of that excerpt's text.
type layout struct {
	file  *File
	tree  *syntax.Tree
	width int
}

// longLine is a line that is being split.
type longLine struct {
	layout
	audit.Span
	indent string
	nodes  []syntax.Node // the outermost that lie on it
}

func isBracketed(n syntax.Node) bool {
	return n.First().OK() && n.Is(syntax.ArgumentList, syntax.Parameters, syntax.Generator, syntax.Parenthesized, syntax.List, syntax.Dict, syntax.Set, syntax.Tuple,
		syntax.ListComprehension, syntax.SetComprehension, syntax.DictComprehension)
}

func (l layout) fits(text string) bool { return columns(text) <= l.width }

// split gives the changes that break a line once, if it is too long.
func (l layout) split(number int) []Change {
	s := l.tree.LineSpan(number)
	text := l.tree.Source()[s.Start:s.End]
	code, _, _ := strings.Cut(text, "  # noqa") // which would no longer stand on the line that it is meant for
	if code, _, _ = strings.Cut(code, "  # type:"); l.fits(code) {
		return nil
	}
	line := longLine{layout: l, Span: s, indent: indentOf(text)}
	l.tree.Root().Walk(func(n syntax.Node) bool {
		within := n.Span().Start >= s.Start && n.Span().End <= s.End && !n.Is(syntax.Module, syntax.Block)
		if within {
			line.nodes = append(line.nodes, n)
		}
		return !within && Overlap(n.Span(), s) && n.Kind() != syntax.String
	})
	if len(line.nodes) == 0 {
		return nil
	}
	switch first := line.nodes[0]; {
	case first.Kind() == syntax.ImportFrom && !strings.Contains(first.Text(), "("):
		names := first.Fields(syntax.FieldName)
		return line.onePerLine(names, Span(names[0].Span().Start, names[0].Span().Start), "(", Span(first.Span().End, first.Span().End), ")")
	case first.Span().Start == s.Start+len(line.indent) && isBracketed(first.Parent()):
		return line.withinBrackets()
	case line.wantsParentheses(line.value()):
		value := line.value().Span()
		return []Change{Insertion(value.Start, "("+line.deeper()), Insertion(value.End, line.level()+")")}
	}
	return line.atLastBracket()
}

// level and deeper start a new line, at the line's own indentation or at one more.
func (l longLine) level() string  { return l.file.habits().eol + l.indent }
func (l longLine) deeper() string { return l.level() + l.file.unit(l.indent) }

// value is the expression that the line's statement tests, assigns or returns.
func (l longLine) value() syntax.Node {
	switch first := l.nodes[0]; {
	case first.Role() == syntax.FieldCondition && first.Parent().Is(syntax.If, syntax.Elif, syntax.While):
		return first
	case first.Kind() == syntax.Return:
		return first.First()
	case first.Kind() == syntax.ExpressionStatement && first.First().Is(syntax.Assignment, syntax.AugmentedAssignment):
		return first.First().Field(syntax.FieldRight)
	}
	return syntax.Node{}
}

// wantsParentheses reports whether a statement's value moves to lines of its own, rather than break at its last bracket.
func (l longLine) wantsParentheses(value syntax.Node) bool {
	if !value.OK() || value.Is(syntax.Assignment, syntax.ExpressionList) || isBracketed(value) {
		return false
	}
	last, cuts := l.lastBracket(), l.operators(value)
	opens := last.OK() && value.Contains(last) && l.fits(l.tree.Source()[l.Start:last.Span().Start+1])
	if len(cuts) > 0 {
		return len(cuts) > 1 || !opens || last.Span().End != value.Span().End
	}
	return !opens && l.fits(l.deeper()[len(l.file.habits().eol):]+value.Text())
}

// operators lists the gaps before those operators of an expression that bind least.
func (l layout) operators(n syntax.Node) (gaps []audit.Span) {
	gap := func(after syntax.Node) audit.Span {
		rest := l.tree.Source()[after.Span().End:]
		return Span(after.Span().End, after.Span().End+len(indentOf(rest)))
	}
	level := func(n syntax.Node) string {
		return strings.NewReplacer("-", "+", "//", "*", "/", "*", "%", "*").Replace(n.Operator())
	}
	switch n.Kind() {
	case syntax.KeywordArgument, syntax.Pair:
		return l.operators(n.Field(syntax.FieldValue))
	case syntax.Not:
		return l.operators(n.First())
	case syntax.Conditional:
		return []audit.Span{gap(n.First()), gap(n.First().Next())}
	case syntax.Call, syntax.Attribute, syntax.Subscript: // a chain of calls breaks before its dots
		for link := n; link.Is(syntax.Call, syntax.Attribute, syntax.Subscript); link = link.First() {
			if link.Kind() == syntax.Attribute && link.First().Is(syntax.Call, syntax.Subscript) {
				gaps = append(gaps, gap(link.First()))
			}
		}
		if len(gaps) < 2 {
			return nil
		}
	case syntax.Comparison:
		return []audit.Span{gap(n.First())}
	case syntax.Binary, syntax.Boolean:
		for link := n; link.Kind() == n.Kind() && level(link) == level(n); link = link.First() {
			gaps = append(gaps, gap(link.First()))
		}
	}
	return gaps
}

// withinBrackets breaks a line that continues a statement: between its items, else at its operators, else at its last bracket.
func (l longLine) withinBrackets() (changes []Change) {
	list, last := l.nodes[0].Parent(), l.nodes[len(l.nodes)-1]
	if len(l.nodes) > 1 && last.Parent() == list {
		changes = l.between(l.nodes, l.level())
		closesAlone := !last.Next().OK() && list.EndLine() > last.EndLine() && !strings.HasPrefix(l.tree.Source()[last.Span().End:], ",")
		if closesAlone && !list.Child(syntax.ForIn).OK() {
			changes = append(changes, Insertion(last.Span().End, ","))
		}
		return changes
	}
	if whole := hangingFrom(list); whole.OK() {
		if text, ok := OneLine(whole); ok {
			return []Change{{whole.Span(), text}} // to be broken anew, further left
		}
	}
	for _, gap := range l.operators(l.nodes[0]) {
		changes = append(changes, Change{gap, l.level()})
	}
	if len(changes) == 0 {
		return l.atLastBracket()
	}
	return changes
}

// hangingFrom gives the outermost of the brackets around a node whose items are lined up behind the opening one, if the node's are.
func hangingFrom(list syntax.Node) (whole syntax.Node) {
	for n := list; n.OK() && (!isBracketed(n) || n.Line() == n.First().Line()); n = n.Parent() {
		if isBracketed(n) {
			whole = n
		}
	}
	return whole
}

// between puts a line break before each item but the first.
func (l longLine) between(items []syntax.Node, lineBreak string) (changes []Change) {
	for _, item := range items[1:] {
		at := item.Span().Start
		changes = append(changes, Change{Span(len(strings.TrimRight(l.tree.Source()[:at], " ")), at), lineBreak})
	}
	return changes
}

// onePerLine writes the gaps before and after some items anew, and gives each item a line and a comma.
func (l longLine) onePerLine(items []syntax.Node, before audit.Span, opening string, after audit.Span, closing string) []Change {
	return append(l.between(items, l.deeper()), Change{before, opening + l.deeper()}, Change{after, "," + l.level() + closing})
}

// lastBracket gives the last of the line's outermost brackets that opens within the limit, or else the first.
func (l longLine) lastBracket() (chosen syntax.Node) {
	for _, n := range l.nodes {
		n.Walk(func(part syntax.Node) bool {
			if isBracketed(part) && (!chosen.OK() || l.fits(l.tree.Source()[l.Start:part.Span().Start+1])) {
				chosen = part
			}
			return !isBracketed(part) && part.Kind() != syntax.String
		})
	}
	return chosen
}

func (l longLine) atLastBracket() []Change {
	list := l.lastBracket()
	if !list.OK() {
		return nil
	}
	items := list.Children()
	before, after := Span(list.Span().Start+1, items[0].Span().Start), Span(items[len(items)-1].Span().End, list.Span().End-1)
	if list.Is(syntax.List, syntax.Dict, syntax.Set, syntax.Tuple) && len(items) > 1 || strings.Contains(l.tree.Source()[after.Start:after.End], ",") {
		return l.onePerLine(items, before, "", after, "")
	}
	return []Change{{before, l.deeper()}, {after, l.level()}}
}
