package sql

import (
	"slices"
	"strings"

	"sentinel/fixer/codemod/fix"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/rewrite"
	"sentinel/internal/python/syntax"
)

const untold = "this driver needs a value of the column's own type, which the code does not show"

// quoted gives the parameter for what stood between quotes, which was text whatever the value's type.
func (q *query) quoted(t *token, cells []*rewrite.Cell) (string, error) {
	var kept []*rewrite.Cell
	for i, c := range cells {
		if c.Char == '\\' || c.Char == t.text[0] || c.Hole != nil && !q.isPlainText(c.Hole.Node, t.text[:1]) {
			return "", fix.Decline("the value may be escaped or have quotes of its own, so it may not be one plain value")
		}
		if c.Char != '%' || !q.formatted() || i == 0 || len(kept) == 0 || kept[len(kept)-1] != cells[i-1] || cells[i-1].Char != '%' {
			kept = append(kept, c)
		}
	}
	if q.isStrict() && !q.takesText(t) {
		return "", fix.Decline(untold)
	}
	// None was written as 'None' and is bound as NULL. Only a search for an equal finds nothing with either.
	if h := kept[0].Hole; len(kept) == 1 && h.Format == "" && t.isSought() && q.x.IsTextOrNone(h.Node) {
		return h.Node.Text(), nil
	}
	return q.Expression(kept), nil
}

// isPlainText reports whether a value reaches the query with no quoting or escaping for SQL: the program
// adds no quote or backslash, and each call on the way is of a library that knows nothing of SQL.
func (q *query) isPlainText(n syntax.Node, quote string) bool {
	origin := q.x.OriginOf(n)
	return !origin.Adds(quote+`\`) && !slices.ContainsFunc(origin.Steps, func(call syntax.Node) bool {
		callee := q.x.Callee(call)
		isMethod := call.First().Kind() == syntax.Attribute && naming.Among(call.Name(), "encode read readline isoformat strftime hex zfill")
		return !isMethod && (callee == "" || callee == "builtins.repr" || driverOf(callee) != "" && !strings.Contains(callee, "()") || call.Name() == "escape_string")
	})
}

// takesText reports whether the database expects text in a token's place.
func (q *query) takesText(t *token) bool {
	return t.next.text != "::" && (naming.Among(t.previous.text, "LIKE ILIKE || ~") || naming.Among(t.function, "LOWER UPPER") || q.columnAt(t).kind == text)
}

// unquoted gives the parameter for a hole that stood bare, and so was read as a number, a truth value or NULL.
func (q *query) unquoted(t *token, h *rewrite.Hole) (string, error) {
	n := h.Node
	if q.x.Callee(n) == "builtins.str" && len(n.Arguments()) == 1 {
		n = n.Argument(0, "")
	}
	switch {
	case h.Format != "" && !naming.Among(h.Format, "!r :d"):
		return "", fix.Decline("%s is formatted as it goes into the query", fix.Label(n))
	case h.Format == "!r" && q.isStrict():
		return "", fix.Decline(untold)
	case h.Format == "!r" || q.x.IsNumber(n):
		return n.Text(), nil
	case h.Format == ":d":
		return "int(" + n.Text() + ")", nil
	}
	function, err := q.conversion(t, n, "")
	if function == "" {
		return n.Text(), err
	}
	return function + "(" + n.Text() + ")", err
}

// conversion names the function that makes of a bare value what SQL made of it, or gives "" where the
// database does that itself. The program may put nothing into the value but numerals, NULL, TRUE, FALSE and a separator.
func (q *query) conversion(t *token, n syntax.Node, separator string) (string, error) {
	origin, c, words := q.x.OriginOf(n), q.columnAt(t), false
	for _, literal := range origin.Literals {
		word := strings.ToUpper(strings.TrimSpace(literal))
		words = words || naming.Among(word, "NULL TRUE FALSE")
		if strings.Trim(word, "-0123456789"+separator) != "" && (t.isCount() || !naming.Among(word, "NULL TRUE FALSE") && strings.Trim(word, "-.0123456789") != "") {
			return "", fix.Decline("the program puts SQL of its own into %s, such as quotes, a column or a keyword, which cannot be bound", fix.Label(n))
		}
	}
	switch sought := t.isSought() || t.isList() && !t.isNegated(); {
	case origin.Unknown() != "":
		return "", fix.Decline("%s passes through %s, which may make SQL of it", fix.Label(n), origin.Unknown())
	case t.isCount():
		return "int", nil
	case c.kind == text || c.kind == otherKind || t.left() != nil && t.left().text[0] == '\'' || t.isCompared() && !naming.Among(t.previous.text, comparisons):
		return "", fix.Decline("%s stands without quotes where no number belongs, so it may be a column or bring its own quotes", fix.Label(n))
	case c.isKey() && sought && !words && c.kind == integer && !q.isStrict():
		return "", nil
	case c.isKey() && (sought || t.isBound()) && !words && c.kind != numeric:
		return "int", nil
	case q.isStrict() && (c.kind != integer || t.isBound()):
		return "", fix.Decline(untold)
	}
	return q.literalReader(n), nil
}

// literalReader adds the function that reads a bare literal, and gives its name. Postgres and
// MySQL read 1.1 as an exact number, and SQLite, on which Django and SQLAlchemy may run too, as a float.
func (q *query) literalReader(at syntax.Node) string {
	const name = "sql_literal"
	const why = " A value that stood without quotes goes through " + name + ", so that it stays a number, a truth value or NULL."
	if !strings.HasSuffix(q.x.Summary, why) {
		q.x.Summary += why
	}
	fraction := "float"
	if q.driver == postgres || q.driver == mysql || q.driver == asyncpg {
		fraction = q.x.UseName(at, "decimal", "Decimal")
	}
	f := q.x.FileOf(at)
	q.x.Define(at, name, []string{
		"def " + name + "(value):",
		"\t" + `"""Read a number, TRUE, FALSE or NULL as SQL does, and refuse anything else."""`,
		"\ttext = str(value).strip().lower()",
		"\t" + f.Code(`words = {"true": True, "false": False, "null": None}`),
		"\tif text in words:",
		"\t\treturn words[text]",
		"\t" + f.Code(`return int(text) if text.lstrip("+-").isdigit() else `+fraction+"(text)"),
	}, fraction)
	return name
}
