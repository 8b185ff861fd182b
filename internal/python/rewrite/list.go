package rewrite

import (
	"errors"
	"slices"
	"strings"

	"sentinel/internal/python/syntax"
)

// Without gives the changes that take items out of a comma-separated list.
func (f *File) Without(items []syntax.Node, gone func(syntax.Node) bool) []Change {
	var changes []Change
	for i := 0; i < len(items); i++ {
		end := i
		for end < len(items) && gone(items[end]) {
			end++
		}
		if end > i {
			changes = append(changes, f.withoutRun(items, i, end)...)
			i = end
		}
	}
	return changes
}

// withoutRun removes items[from:to] with the separator that keeps the lines as they are.
func (f *File) withoutRun(items []syntax.Node, from, to int) []Change {
	run, last := items[from:to], items[to-1]
	whole := Span(run[0].Span().Start, last.Span().End)
	continued := strings.HasSuffix(strings.TrimRight(f.Src[:whole.Start], " \t\r\n"), `\`)
	if f.Alone(whole) && !continued && (len(run) == 1 || !f.Commented(whole)) {
		return []Change{{Span: f.Lines(whole)}}
	}
	if from > 0 && (to == len(items) || items[to].Line() > last.EndLine()) {
		if s := Span(items[from-1].Span().End, whole.End); !f.Commented(s) {
			return []Change{{Span: s}}
		}
	}
	if to < len(items) {
		if s := Span(whole.Start, items[to].Span().Start); !f.Commented(s) {
			return []Change{{Span: s}}
		}
	}
	var changes []Change
	for _, item := range run {
		s := item.Span()
		if f.Alone(s) {
			s = f.Lines(s)
		} else if rest, comma := strings.CutPrefix(strings.TrimLeft(f.Src[s.End:], " "), ","); comma {
			s.End = len(f.Src) - len(strings.TrimLeft(rest, " "))
		}
		changes = append(changes, Change{Span: s})
	}
	return changes
}

// Behind gives the changes that put new items after an item of a list, on lines
// Of their own if that item ends one.
func (f *File) Behind(item syntax.Node, texts ...string) []Change {
	s := item.Span()
	if !f.Alone(s) {
		return []Change{{Span(s.End, s.End), ", " + strings.Join(texts, ", ")}}
	}
	end := f.LineEnd(s.End)
	lines := f.Indent(item) + strings.Join(texts, ","+f.habits().eol+f.Indent(item))
	if strings.HasPrefix(strings.TrimLeft(f.Src[s.End:], " "), ",") {
		return []Change{{Span(end, end), lines + "," + f.habits().eol}}
	}
	if isBracketed(item.Parent()) && item.Parent().Line() < item.Parent().First().Line() { // as formatters do
		lines += ","
	}
	return []Change{{Span(s.End, s.End), ","}, {Span(end, end), lines + f.habits().eol}}
}

// Ahead gives the change that puts new items before an item of a list.
func (f *File) Ahead(item syntax.Node, texts ...string) Change {
	separator := ", "
	if f.Alone(item.Span()) {
		separator = "," + f.habits().eol + f.Indent(item)
	}
	return Change{Span(item.Span().Start, item.Span().Start), strings.Join(texts, separator) + separator}
}

// Add appends items to an argument list, a list or a dictionary.
func (x *Editor) Add(list syntax.Node, texts ...string) {
	f, items := x.FileOf(list), list.Children()
	switch {
	case list.Kind() == syntax.Generator:
		x.Fail(errors.New("the call takes a bare generator"))
	case len(items) == 0:
		x.Change(f, Change{Span(list.Span().End-1, list.Span().End-1), strings.Join(texts, ", ")})
	default:
		x.Change(f, f.Behind(items[len(items)-1], texts...)...)
	}
}

// Pass adds arguments to a call, before any **mapping.
func (x *Editor) Pass(call syntax.Node, texts ...string) {
	list := call.Field(syntax.FieldArguments)
	if rest := list.Child(syntax.DictSplat); rest.OK() {
		x.Change(x.FileOf(call), x.FileOf(call).Ahead(rest, texts...))
		return
	}
	x.Add(list, texts...)
}

// Drop removes arguments or dictionary entries of one list, given their values.
func (x *Editor) Drop(values ...syntax.Node) {
	var items []syntax.Node
	for _, value := range values {
		if value.Parent().Is(syntax.KeywordArgument, syntax.Pair) {
			value = value.Parent()
		}
		items = append(items, value)
	}
	f := x.FileOf(items[0])
	gone := func(n syntax.Node) bool { return slices.Contains(items, n) }
	for _, c := range f.Without(items[0].Parent().Children(), gone) {
		if comment := f.comments(c.Span); comment != "" {
			c.text = f.Indent(items[0]) + comment + f.habits().eol
		}
		x.Change(f, c)
	}
}

// Spreads reports whether a call passes *args or **kwargs, which may hold any argument.
func Spreads(call syntax.Node) bool {
	return slices.ContainsFunc(call.Arguments(), func(a syntax.Argument) bool { return a.Stars > 0 })
}

// Entry returns the value of a dictionary display for a string key.
func Entry(dict syntax.Node, key string) syntax.Node {
	for pair := range dict.Each() {
		if text, ok := pair.Field(syntax.FieldKey).StringValue(); ok && text == key {
			return pair.Field(syntax.FieldValue)
		}
	}
	return syntax.Node{}
}

// Tuple writes a tuple display.
func Tuple(items []string) string {
	if len(items) == 1 {
		return "(" + items[0] + ",)"
	}
	return "(" + strings.Join(items, ", ") + ")"
}
