package sql

import (
	"strings"

	"sentinel/fixer/codemod/fix"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/rewrite"
	"sentinel/internal/python/semantic"
	"sentinel/internal/python/syntax"
)

const quotedHole = "'" + string(rewrite.HoleMark) + "'"

// isList reports whether the token is all that stands in the brackets after IN.
func (t *token) isList() bool {
	return (t.text == string(rewrite.HoleMark) || t.text == quotedHole) && t.previous.text == "(" && t.previous.previous.text == "IN" && (t.next.text == ")" || t.next.text == "")
}

// bindList makes `", ".join(values)` join as many placeholders.
func (q *query) bindList(t *token) error {
	unfit := fix.Decline("the list after IN is built in a way that its parameters cannot follow")
	h, between := q.Cells[(t.from+t.to)/2].Hole, ","
	if t.isQuoted() {
		between = "','"
	}
	join := q.x.Value(h.Node)
	separator := join.First().First()
	if text, _ := separator.StringValue(); join.Kind() != syntax.Call || join.Name() != "join" || strings.ReplaceAll(text, " ", "") != between ||
		q.names != nil || q.isStrict() || h.Format != "" || !q.x.Supports(q.x.FileOf(join), 5) {
		return unfit
	}
	values, quoted := q.joined(join.Argument(0, ""))
	if variable := semantic.Target(join); !q.isSequence(values) || variable.OK() && (len(q.x.Readers(variable)) != 1 || !q.x.IsSameAt(values, h.Node)) {
		return unfit
	}
	if (quoted || t.isQuoted()) && !q.isPlainText(values, "'") {
		return unfit
	}
	sequence, counted := values.Text(), values.Text()
	if !t.isQuoted() && !quoted && q.driver == sqlite && q.x.Value(values).Name() == "split" { // an empty text splits into one item, and gave IN ()
		sequence = "filter(None, " + sequence + ")"
		counted = "list(" + sequence + ")"
	}
	if t.isQuoted() {
		if q.driver != sqlite && q.x.Value(values).Name() != "split" { // no items gave IN (''), and only SQLite takes IN ()
			counted = sequence + " or [" + strings.Repeat(q.x.FileOf(join).Quote(), 2) + "]"
			sequence = "(" + counted + ")"
		}
		q.Put(t.from, t.from+1, "")
		q.Put(t.to-1, t.to, "")
	}
	mark := "?"
	if q.driver.usesPercent() {
		mark = "%s"
	}
	quote := separator.Literals()[0].Quote
	comma, _ := separator.StringValue()
	marks := quote + strings.ReplaceAll(comma, "'", "") + quote + ".join([" + quote + mark + quote + "] * len(" + counted + "))"
	if join == h.Node {
		h.Text = marks
	} else {
		q.x.Replace(join, marks)
	}
	var err error
	if !t.isQuoted() {
		sequence, err = q.converted(t, values, sequence, quoted)
	}
	q.bindings = append(q.bindings, binding{at: t.from, node: h.Node, value: "*" + sequence})
	return err
}

// converted gives the parameters for a list after IN, whose items stood in quotes or bare.
func (q *query) converted(t *token, values syntax.Node, sequence string, quoted bool) (string, error) {
	function, err := "str", error(nil)
	if !quoted {
		function, err = q.conversion(t, values, ",")
	}
	if function == "" || quoted && naming.Among(q.x.Value(values).Name(), "split getlist") {
		return sequence, err
	}
	return "map(" + function + ", " + sequence + ")", err
}

// isSequence reports whether an expression has a length, and gives the same items each time.
func (q *query) isSequence(n syntax.Node) bool {
	if n.Kind() == syntax.Call {
		return naming.Among(n.Name(), "split getlist") && rewrite.IsPure(n.First()) && rewrite.IsPure(n.Field(syntax.FieldArguments))
	}
	value := q.x.Value(n)
	return n.Is(syntax.Identifier, syntax.Attribute, syntax.Subscript) && rewrite.IsPure(n) &&
		value.Kind() != syntax.Generator && !naming.Among(value.Name(), "map filter")
}

// joined returns the sequence whose items are written one by one, bare or in quotes.
func (q *query) joined(items syntax.Node) (values syntax.Node, quoted bool) {
	switch {
	case q.x.Callee(items) == "builtins.map" && items.Argument(0, "").Text() == "str":
		return items.Argument(1, ""), false
	case !items.Is(syntax.Generator, syntax.ListComprehension):
		return items, false
	case len(items.Children()) != 2:
		return syntax.Node{}, false
	}
	loop, item := items.Child(syntax.ForIn), items.First()
	if q.x.Callee(item) == "builtins.str" {
		item = item.Argument(0, "")
	}
	t := q.x.ReadText(item, func(string, string) bool { return false })
	if quoted = t.Content == "'\x00'"; quoted || t.Content == "\x00" {
		if h := t.Cells[len(t.Cells)/2].Hole; h.Format == "" && h.Node.Text() == loop.First().Text() {
			return loop.Field(syntax.FieldRight), quoted
		}
	}
	return syntax.Node{}, false
}
