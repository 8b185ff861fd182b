package codemod

import (
	"cmp"
	"slices"
	"strings"

	"sentinel/internal/python/naming"
	"sentinel/internal/python/syntax"
)

const untold = "this driver needs a value of the column's own type, which the code does not show"

// quoted gives the parameter for what stood between quotes, which was text whatever the value's type.
func (q *query) quoted(t *sqlToken, cells []*cell) (string, error) {
	var kept []*cell
	for i, c := range cells {
		if c.char == '\\' || c.char == t.text[0] || c.hole != nil && q.holdsQuotes(c.hole.node) {
			return "", decline("the value is escaped or has quotes of its own, so it may not be one plain value")
		}
		if c.char != '%' || !q.formatted() || i == 0 || len(kept) == 0 || kept[len(kept)-1] != cells[i-1] || cells[i-1].char != '%' {
			kept = append(kept, c)
		}
	}
	if q.isStrict() && !q.takesText(t) {
		return "", decline(untold)
	}
	// None was written as 'None' and is bound as NULL. Only a search for an equal finds nothing with either.
	if h := kept[0].hole; len(kept) == 1 && h.format == "" && t.previous.text == "=" && t.clause != "SET" && q.x.isTextOrNone(h.node) {
		return h.node.Text(), nil
	}
	return q.expression(kept), nil
}

// takesText reports whether the database expects text in a token's place.
func (q *query) takesText(t *sqlToken) bool {
	c, defined := q.columnAt(t)
	switch {
	case t.next.text == "::":
		return false
	case naming.Among(t.previous.text, "LIKE ILIKE || ~") || naming.Among(t.function, "LOWER UPPER"):
		return true
	case defined:
		return c.isText()
	}
	return naming.Among(naming.LastWord(c.name), "name username email password hash title text body content comment message description slug token status role city country category")
}

// unquoted gives the parameter for a hole that stood bare, and so was read as a number or a truth value.
func (q *query) unquoted(t *sqlToken, h *hole) (string, error) {
	n := h.node
	if q.x.callee(n) == "builtins.str" && len(n.Arguments()) == 1 {
		n = n.Argument(0, "")
	}
	switch c, defined := q.columnAt(t); {
	case q.holdsQuotes(n) || q.x.value(n).Name() == "join" || naming.Among(q.x.value(n).Name(), "repr escape quote literal") || h.format != "" && !naming.Among(h.format, "!r :d"):
		return "", decline("%s is formatted or given quotes before it goes into the query", naming.Label(n))
	case q.mayBeWord(n):
		return "", decline("%s may be a column or a keyword such as NULL, which cannot be bound", naming.Label(n))
	case h.format == "!r" || q.isTyped(n):
		return n.Text(), nil
	case h.format == ":d" || t.isCount() || q.isStrict() && (c.isInteger() && !t.isBound() || (c.isInteger() || !defined) && naming.LastWord(c.name) == "id"):
		return "int(" + n.Text() + ")", nil
	case q.isStrict():
		return "", decline(untold)
	case q.convertsText(t):
		if q.driver == sqlite && q.x.isDecimal(n) {
			return "str(" + n.Text() + ")", nil
		}
		return n.Text(), nil
	case t.isComputed() && !t.isCalculated() && t.operand() != "" && !strings.HasPrefix(t.operand(), "JSON"):
		return "float(" + n.Text() + ")", nil
	}
	return q.parsed(n, n.Text(), q.x.isText(n) && !q.mayBeFlag(t)), nil
}

// parsed writes the expression that reads a value as SQL read its literal: 7, 2.0 and true each keep their type.
func (q *query) parsed(at syntax.Node, value string, isNumeral bool) string {
	const why = " A value that stood without quotes is parsed by json.loads, so that it stays a number or a truth value."
	if !strings.HasSuffix(q.x.Summary, why) {
		q.x.Summary += why
	}
	if !isNumeral {
		value = "str(" + value + ").lower()"
	}
	return q.x.use(at, "json", "loads") + "(" + value + ")"
}

// convertsText reports whether the database, given text in a token's place, makes of it what it made of the bare literal.
// Django and SQLAlchemy may run on any database.
func (q *query) convertsText(t *sqlToken) bool {
	c, defined := q.columnAt(t)
	switch {
	case t.isCalculated():
		return q.driver == sqlite || q.driver == mysql
	case t.isBound() && (c.isInteger() || t.isComputed()) && q.driver != sqlite && q.driver != mysql:
		return false // Postgres compares an integer with 2.5, but not with '2.5'
	case q.driver == postgres:
		return true
	case q.mayBeFlag(t):
		return false
	case q.driver == mysql || q.driver == odbc:
		return true
	}
	return !t.isComputed() && (!defined || !c.isUntyped())
}

func (q *query) mayBeFlag(t *sqlToken) bool {
	c, _ := q.columnAt(t)
	return naming.Among(t.previous.text, "= != <> ( ,") && (c.mayBeFlag() || t.isComputed() && t.operand() == "")
}

// converted gives the parameters for a list after IN, whose items stood in quotes or bare.
func (q *query) converted(t *sqlToken, values syntax.Node, quoted bool) string {
	isText := naming.Among(q.x.value(values).Name(), "split getlist")
	switch {
	case quoted && !isText:
		return "map(str, " + values.Text() + ")"
	case !quoted && !q.convertsText(t):
		return "[" + q.parsed(values, "item", isText) + " for item in " + values.Text() + "]"
	}
	return values.Text()
}

// holdsQuotes reports whether the code that makes a value handles SQL's quotes itself.
func (q *query) holdsQuotes(n syntax.Node) bool {
	return slices.ContainsFunc(q.x.makers(n), func(part syntax.Node) bool {
		if part.Kind() == syntax.String {
			text, _ := part.StringValue()
			return strings.Contains(text, "'")
		}
		helper := q.x.Index.Definition(q.x.fileOf(part).Module, part.First())
		return naming.Among(part.Name(), "escape_string quote_ident") || helper != nil && !helper.IsClass() && escapesQuotes(helper.Node)
	})
}

func escapesQuotes(function syntax.Node) bool {
	return slices.ContainsFunc(slices.Collect(function.Find(syntax.String)), func(literal syntax.Node) bool {
		text, _ := literal.StringValue()
		return text == "''" || text == `\'`
	})
}

// mayBeWord reports whether a value that stands bare may be a column or a keyword, which a parameter would turn into text.
func (q *query) mayBeWord(n syntax.Node) bool {
	return !q.isTyped(n) && (naming.Among(naming.LastWord(naming.Label(n)), "column col expr expression sql") ||
		slices.ContainsFunc(q.x.makers(n), func(part syntax.Node) bool {
			text, _ := part.StringValue()
			return !isKey(part) && naming.Among(strings.ToUpper(text), "NULL DEFAULT TRUE FALSE ALL CURRENT_TIMESTAMP CURRENT_DATE NOW()")
		}))
}

func (q *query) isTyped(n syntax.Node) bool {
	return q.x.isNumber(n) || naming.Among(q.x.annotation(n), "int float bool")
}

// isDecimal reports whether a value is a Decimal, which sqlite3 refuses to bind.
func (w *workspace) isDecimal(n syntax.Node) bool {
	return naming.SpeaksOf(cmp.Or(w.annotation(n), w.callee(w.value(n))), "decimal")
}
