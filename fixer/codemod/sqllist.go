package codemod

import (
	"strings"

	"sentinel/internal/python/naming"
	"sentinel/internal/python/syntax"
)

const quotedHole = "'" + string(holeMark) + "'"

// isList reports whether the token is all that stands in the brackets after IN.
func (t *sqlToken) isList() bool {
	return (t.text == string(holeMark) || t.text == quotedHole) && t.previous.text == "(" && t.previous.previous.text == "IN" && (t.next.text == ")" || t.next.text == "")
}

// bindList makes `", ".join(values)` join as many placeholders, and reports whether it could.
func (q *query) bindList(t *sqlToken) bool {
	h, between := q.cells[(t.from+t.to)/2].hole, ","
	if t.isQuoted() {
		between = "','"
	}
	join := q.x.value(h.node)
	separator := join.First().First()
	if text, _ := separator.StringValue(); join.Kind() != syntax.Call || join.Name() != "join" || strings.ReplaceAll(text, " ", "") != between ||
		q.names != nil || q.isStrict() || h.format != "" || !q.x.supports(q.x.fileOf(join), 5) {
		return false
	}
	values, quoted := q.joined(join.Argument(0, ""))
	if variable := target(join); !q.isSequence(values) || variable.OK() && (len(q.x.readers(variable)) != 1 || !q.x.isSameAt(values, h.node)) {
		return false
	}
	sequence, counted := values.Text(), values.Text()
	if t.isQuoted() {
		if q.driver != sqlite && q.x.value(values).Name() != "split" { // no items gave IN (''), and only SQLite takes IN ()
			counted = sequence + " or [" + strings.Repeat(q.x.fileOf(join).quote, 2) + "]"
			sequence = "(" + counted + ")"
		}
		q.put(t.from, t.from+1, "")
		q.put(t.to-1, t.to, "")
	}
	mark := "?"
	if q.driver.usesPercent() {
		mark = "%s"
	}
	quote := separator.Literals()[0].Quote
	comma, _ := separator.StringValue()
	marks := quote + strings.ReplaceAll(comma, "'", "") + quote + ".join([" + quote + mark + quote + "] * len(" + counted + "))"
	if join == h.node {
		h.text = marks
	} else {
		q.x.replace(join, marks)
	}
	if !t.isQuoted() {
		sequence = q.converted(t, values, quoted)
	}
	q.bindings = append(q.bindings, binding{at: t.from, node: h.node, value: "*" + sequence})
	return true
}

// isSequence reports whether an expression has a length, and gives the same items each time.
func (q *query) isSequence(n syntax.Node) bool {
	if n.Kind() == syntax.Call {
		return naming.Among(n.Name(), "split getlist") && isPure(n.First()) && isPure(n.Field(syntax.FieldArguments))
	}
	value := q.x.value(n)
	return n.Is(syntax.Identifier, syntax.Attribute, syntax.Subscript) && isPure(n) &&
		value.Kind() != syntax.Generator && !naming.Among(value.Name(), "map filter")
}

// joined returns the sequence whose items are written one by one, bare or in quotes.
func (q *query) joined(items syntax.Node) (values syntax.Node, quoted bool) {
	switch {
	case q.x.callee(items) == "builtins.map" && items.Argument(0, "").Text() == "str":
		return items.Argument(1, ""), false
	case !items.Is(syntax.Generator, syntax.ListComprehension):
		if q.holdsQuotes(items) {
			return syntax.Node{}, false
		}
		return items, false
	case len(items.Children()) != 2:
		return syntax.Node{}, false
	}
	loop, item := items.Child(syntax.ForIn), items.First()
	if q.x.callee(item) == "builtins.str" {
		item = item.Argument(0, "")
	}
	t := q.x.readText(item, func(string, string) bool { return false })
	if quoted = t.content == "'\x00'"; quoted || t.content == "\x00" {
		if h := t.cells[len(t.cells)/2].hole; h.format == "" && h.node.Text() == loop.First().Text() {
			return loop.Field(syntax.FieldRight), quoted
		}
	}
	return syntax.Node{}, false
}
