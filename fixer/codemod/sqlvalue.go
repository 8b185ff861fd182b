package codemod

import (
	"slices"
	"strconv"
	"strings"

	"sentinel/internal/python/naming"
	"sentinel/internal/python/syntax"
)

// bindToken replaces a token by a placeholder, if it has a value that must or should be bound.
func (q *query) bindToken(t *sqlToken) error {
	cells := q.cells[t.from:t.to]
	untrusted := q.untrusted(t.from, t.to)
	isValue := t.isValue(q.driver == sqlite || q.driver == mysql) && (t.previous.to < t.from || !isWord(t.previous.text))
	switch {
	case t.text == "'" || t.text == `"` || t.text == ";" && t.next.text != "":
		return decline("the query has an open quote or several statements, and so takes no parameters as it stands")
	case len(untrusted) == 0 && (!isValue || !q.worthBinding(t)):
		return nil
	case naming.Among(t.verb, "CREATE ALTER DROP PRAGMA SET GRANT REVOKE ATTACH COPY SHOW USE NOTIFY TRUNCATE COMMENT VACUUM"):
		return decline("a %s statement takes no parameters", t.verb)
	case t.isList() && q.bindList(t):
		return nil
	case !isValue:
		return decline("%s is not a value in this query, but a name, a list or a keyword, which cannot be bound: check it against a list of allowed ones",
			naming.Label(q.cells[untrusted[0]].hole.node))
	case q.driver == sqlalchemy && t.next.text == "::":
		return decline("SQLAlchemy does not read a parameter before a cast")
	}
	h := cells[slices.IndexFunc(cells, func(c *cell) bool { return c.hole != nil })].hole
	value, err := q.unquoted(t, h)
	if t.isQuoted() {
		value, err = q.quoted(t, cells[1:len(cells)-1], len(untrusted) > 0)
	}
	if err == nil {
		q.put(t.from, t.to, q.placeholder(t, h, value))
	}
	return err
}

func isWord(token string) bool {
	return token != "" && 'A' <= token[0] && token[0] <= 'Z' && !naming.Among(token, "LIKE AND OR")
}

// worthBinding reports whether a trusted value should move too, so that the query
// needs no formatting. A literal is written into the query instead.
func (q *query) worthBinding(t *sqlToken) bool {
	worth := false
	for i := t.from; i < t.to; i++ {
		h := q.cells[i].hole
		if h == nil {
			continue
		}
		text, isString := h.node.StringValue()
		switch {
		case h.node.Kind() == syntax.Integer && (h.format == "" || h.format == ":d") && strings.Trim(h.node.Text(), "0123456789") == "":
			q.put(i, i+1, h.node.Text())
		case isString && h.format == "" && len(naming.Words(text)) <= 1 && strings.Join(naming.Words(text), "") == text:
			q.put(i, i+1, text)
		case !q.x.isConstant(h.node) && unconditional(h.node) && !strings.HasPrefix(h.format, "%"):
			worth = worth || t.isQuoted() || q.x.isNumber(h.node)
		}
	}
	return worth && q.driver != asyncpg && !slices.ContainsFunc(q.cells[t.from:t.to], func(c *cell) bool { return c.dropped })
}

// quoted gives the parameter for what stood between quotes.
func (q *query) quoted(t *sqlToken, cells []*cell, untrusted bool) (string, error) {
	var kept []*cell
	for i, c := range cells {
		if c.char == '\\' || c.char == t.text[0] || c.hole != nil && q.holdsQuotes(c.hole.node) {
			return "", decline("the value is escaped or has quotes of its own, so it may not be one plain value")
		}
		if c.char != '%' || !q.formatted() || i == 0 || len(kept) == 0 || kept[len(kept)-1] != cells[i-1] || cells[i-1].char != '%' {
			kept = append(kept, c)
		}
	}
	h := kept[0].hole
	if q.driver == asyncpg && (t.column() == "" && t.clause != "VALUES" || naming.SpeaksOf(t.column()+" "+naming.Label(kept[len(kept)/2].nodeOrNone()), notTextWords)) {
		return "", decline("asyncpg needs a value of the column's own type, which the code does not show")
	}
	if len(kept) == 1 && h.format == "" && (untrusted || naming.SpeaksOf(naming.Label(h.node), textWords)) && !q.isObject(h.node) {
		return h.node.Text(), nil
	}
	return q.expression(kept), nil
}

// Names that tell whether a value or a column is text.
const (
	textWords    = "name username email password title text body comment message description"
	notTextWords = "id at on date day time timestamp age count amount price total number year active is has"
)

func (c *cell) nodeOrNone() syntax.Node {
	if c.hole == nil {
		return syntax.Node{}
	}
	return c.hole.node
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
			isKey := part.Parent().Kind() == syntax.Subscript || part.Parent().Parent().Argument(0, "") == part
			return !isKey && naming.Among(strings.ToUpper(text), "NULL DEFAULT TRUE FALSE ALL CURRENT_TIMESTAMP CURRENT_DATE NOW()")
		}))
}

// unquoted gives the parameter for a hole that stood bare, and so was written as a number.
func (q *query) unquoted(t *sqlToken, h *hole) (string, error) {
	n := h.node
	if q.x.callee(n) == "builtins.str" && len(n.Arguments()) == 1 {
		n = n.Argument(0, "")
	}
	switch {
	case q.holdsQuotes(n) || q.x.value(n).Name() == "join" || naming.Among(q.x.value(n).Name(), "repr escape quote literal") || h.format != "" && !naming.Among(h.format, "!r :d"):
		return "", decline("%s is formatted or given quotes before it goes into the query", naming.Label(n))
	case q.mayBeWord(n):
		return "", decline("%s may be a column or a keyword such as NULL, which cannot be bound", naming.Label(n))
	case h.format != "" || q.isTyped(n):
		return n.Text(), nil
	case t.isCount() || q.driver == asyncpg && naming.SpeaksOf(t.column(), "id"):
		return "int(" + n.Text() + ")", nil
	case q.driver == asyncpg:
		return "", decline("asyncpg needs a value of the column's own type, which the code does not show")
	}
	return n.Text(), nil
}

// isObject reports whether a value may be other than the text that quotes made of
// it. A driver may refuse a UUID, and a database may not compare a number with text.
func (q *query) isObject(n syntax.Node) bool {
	if declared := q.x.annotation(n); declared != "" {
		return !naming.SpeaksOf(declared, "str")
	}
	value := q.x.value(n)
	if q.x.isText(n) || isRequestField(value) {
		return false
	}
	module, _, _ := strings.Cut(q.x.callee(value), ".")
	return q.x.isNumber(n) || naming.Among(module, "uuid datetime decimal pathlib ipaddress time") ||
		naming.Among(naming.LastWord(naming.Label(n)), "id pk uuid number year")
}

func (q *query) isTyped(n syntax.Node) bool {
	return q.x.isNumber(n) || naming.Among(q.x.annotation(n), "int float")
}

// placeholder records a binding and gives what stands for it in the query.
func (q *query) placeholder(t *sqlToken, h *hole, value string) string {
	b, mark, isNew := binding{at: t.from, node: h.node, value: value}, "?", true
	if q.names != nil {
		b.name, isNew = q.names.of(h.node, value+"@"+strconv.Itoa(h.node.Statement().Span().Start))
	}
	switch {
	case q.driver == asyncpg:
		mark = "$" + strconv.Itoa(max(len(q.call.Arguments())-q.keywords()-1, 0)+len(q.bindings)+1)
	case q.names != nil && q.driver.usesPercent():
		mark = "%(" + b.name + ")s"
	case q.names != nil:
		mark = ":" + b.name
	case q.driver.usesPercent():
		mark = "%s"
	}
	if isNew {
		q.bindings = append(q.bindings, b)
	}
	// SQLite turns text into a number only on the way to a column with a type.
	if q.driver == sqlite && !t.isQuoted() && !t.isCount() && h.format == "" && !q.isTyped(h.node) &&
		(t.isCompared() && (t.column() == "" || t.clause == "HAVING") || q.x.hasUntypedTable(q.content)) {
		mark = "CAST(" + mark + " AS NUMERIC)"
	}
	if t.previous.to == t.from && 'A' <= t.previous.text[0] && t.previous.text[0] <= 'Z' {
		mark = " " + mark
	}
	if t.next.from == t.to && 'A' <= t.next.text[0] && t.next.text[0] <= 'Z' {
		mark += " "
	}
	return mark
}

func (q *query) keywords() int {
	return len(slices.DeleteFunc(q.call.Arguments(), func(a syntax.Argument) bool { return a.Keyword == "" }))
}
