package codemod

import (
	"slices"
	"strings"

	"sentinel/internal/python/syntax"
)

// without gives the changes that take items out of a comma-separated list.
func (f *file) without(items []syntax.Node, gone func(syntax.Node) bool) []change {
	var changes []change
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
func (f *file) withoutRun(items []syntax.Node, from, to int) []change {
	run, last := items[from:to], items[to-1]
	whole := span(run[0].Span().Start, last.Span().End)
	continued := strings.HasSuffix(strings.TrimRight(f.src[:whole.Start], " \t\r\n"), `\`)
	if f.alone(whole) && !continued && (len(run) == 1 || !f.commented(whole)) {
		return []change{{Span: f.lines(whole)}}
	}
	if from > 0 && (to == len(items) || items[to].Line() > last.EndLine()) {
		if s := span(items[from-1].Span().End, whole.End); !f.commented(s) {
			return []change{{Span: s}}
		}
	}
	if to < len(items) {
		if s := span(whole.Start, items[to].Span().Start); !f.commented(s) {
			return []change{{Span: s}}
		}
	}
	var changes []change
	for _, item := range run {
		s := item.Span()
		if f.alone(s) {
			s = f.lines(s)
		} else if rest, comma := strings.CutPrefix(strings.TrimLeft(f.src[s.End:], " "), ","); comma {
			s.End = len(f.src) - len(strings.TrimLeft(rest, " "))
		}
		changes = append(changes, change{Span: s})
	}
	return changes
}

// behind gives the changes that put new items after an item of a list, on lines
// of their own if that item ends one.
func (f *file) behind(item syntax.Node, texts ...string) []change {
	s := item.Span()
	if !f.alone(s) {
		return []change{{span(s.End, s.End), ", " + strings.Join(texts, ", ")}}
	}
	end := f.lineEnd(s.End)
	lines := f.indent(item) + strings.Join(texts, ","+f.eol+f.indent(item))
	if strings.HasPrefix(strings.TrimLeft(f.src[s.End:], " "), ",") {
		return []change{{span(end, end), lines + "," + f.eol}}
	}
	return []change{{span(s.End, s.End), ","}, {span(end, end), lines + f.eol}}
}

// ahead gives the change that puts new items before an item of a list.
func (f *file) ahead(item syntax.Node, texts ...string) change {
	separator := ", "
	if f.alone(item.Span()) {
		separator = "," + f.eol + f.indent(item)
	}
	return change{span(item.Span().Start, item.Span().Start), strings.Join(texts, separator) + separator}
}

// add appends items to an argument list, a list or a dictionary.
func (x *fix) add(list syntax.Node, texts ...string) {
	f, items := x.fileOf(list), list.Children()
	switch {
	case list.Kind() == syntax.Generator:
		x.fail(decline("the call takes a bare generator"))
	case len(items) == 0:
		x.change(f, change{span(list.Span().End-1, list.Span().End-1), strings.Join(texts, ", ")})
	default:
		x.change(f, f.behind(items[len(items)-1], texts...)...)
	}
}

// pass adds arguments to a call, before any **mapping.
func (x *fix) pass(call syntax.Node, texts ...string) {
	list := call.Field(syntax.FieldArguments)
	if rest := list.Child(syntax.DictSplat); rest.OK() {
		x.change(x.fileOf(call), x.fileOf(call).ahead(rest, texts...))
		return
	}
	x.add(list, texts...)
}

// drop removes arguments or dictionary entries of one list, given their values.
func (x *fix) drop(values ...syntax.Node) {
	var items []syntax.Node
	for _, value := range values {
		if value.Parent().Is(syntax.KeywordArgument, syntax.Pair) {
			value = value.Parent()
		}
		items = append(items, value)
	}
	f := x.fileOf(items[0])
	gone := func(n syntax.Node) bool { return slices.Contains(items, n) }
	for _, c := range f.without(items[0].Parent().Children(), gone) {
		if comment := f.comments(c.Span); comment != "" {
			c.text = f.indent(items[0]) + comment + f.eol
		}
		x.change(f, c)
	}
}

// spreads reports whether a call passes *args or **kwargs, which may hold any argument.
func spreads(call syntax.Node) bool {
	return slices.ContainsFunc(call.Arguments(), func(a syntax.Argument) bool { return a.Stars > 0 })
}

// entry returns the value of a dictionary display for a string key.
func entry(dict syntax.Node, key string) syntax.Node {
	for pair := range dict.Each() {
		if text, ok := pair.Field(syntax.FieldKey).StringValue(); ok && text == key {
			return pair.Field(syntax.FieldValue)
		}
	}
	return syntax.Node{}
}

// tuple writes a tuple display.
func tuple(items []string) string {
	if len(items) == 1 {
		return "(" + items[0] + ",)"
	}
	return "(" + strings.Join(items, ", ") + ")"
}
