package sql

import (
	"slices"
	"strconv"
	"strings"

	"sentinel/fixer/codemod/fix"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/rewrite"
	"sentinel/internal/python/syntax"
)

// bindToken replaces a token by a placeholder, if it has a value that must or should be bound.
func (q *query) bindToken(t *token) error {
	cells := q.Cells[t.from:t.to]
	untrusted := q.x.Untrusted(q.Text, t.from, t.to)
	isValue := t.isValue(q.driver == sqlite || q.driver == mysql) && (t.previous.to < t.from || !isWord(t.previous.text))
	switch {
	case t.text == "'" || t.text == `"` || t.text == ";" && t.next.text != "":
		return fix.Decline("the query has an open quote or several statements, and so takes no parameters as it stands")
	case len(untrusted) == 0 && (!isValue || !q.worthBinding(t)):
		return nil
	case !q.takesParameters(t):
		return fix.Decline("a statement that starts with %s takes no parameters", strings.ReplaceAll(t.verb, "\x00", "a value"))
	case t.isList() && q.x.Value(cells[len(cells)/2].Hole.Node).Name() == "join":
		return q.bindList(t)
	case !isValue:
		return fix.Decline("%s is not a value in this query, but a name, a list or a keyword, which cannot be bound: check it against a list of allowed ones",
			fix.Label(q.Cells[untrusted[0]].Hole.Node))
	case q.driver == sqlalchemy && t.next.text == "::":
		return fix.Decline("SQLAlchemy does not read a parameter before a cast")
	case q.isPrepared() && (t.clause == "GROUP" || t.next.text == "IS" || naming.Among(t.function, takeAnyType)):
		return fix.Decline("Postgres plans this query before it has the parameters, and needs the value itself in this place")
	}
	h := cells[slices.IndexFunc(cells, func(c *rewrite.Cell) bool { return c.Hole != nil })].Hole
	value, err := q.parameter(t, h)
	if err == nil {
		q.Put(t.from, t.to, q.placeholder(t, h, value))
	}
	return err
}

// takesParameters reports whether a token's statement is of a kind that takes parameters, or is a piece of one.
func (q *query) takesParameters(t *token) bool {
	isPiece := q.clause || naming.Among(q.call.Name(), "extra RawSQL")
	return naming.Among(t.verb, "SELECT INSERT UPDATE DELETE REPLACE MERGE WITH VALUES CALL EXEC") ||
		isPiece && !naming.Among(t.verb, "CREATE ALTER DROP PRAGMA SET GRANT REVOKE ATTACH COPY SHOW USE NOTIFY TRUNCATE COMMENT VACUUM DO")
}

// takeAnyType lists the functions of Postgres from which it cannot tell a parameter's type.
const takeAnyType = "CONCAT CONCAT_WS FORMAT JSON_BUILD_OBJECT JSONB_BUILD_OBJECT JSON_BUILD_ARRAY JSONB_BUILD_ARRAY"

// parameter writes what a token meant as a Python expression.
func (q *query) parameter(t *token, first *rewrite.Hole) (string, error) {
	if t.isQuoted() {
		return q.quoted(t, q.Cells[t.from+1:t.to-1])
	}
	return q.unquoted(t, first)
}

func isWord(token string) bool {
	return token != "" && 'A' <= token[0] && token[0] <= 'Z' && !naming.Among(token, "LIKE AND OR")
}

// worthBinding reports whether a trusted value should move too, so that the query
// needs no formatting. A literal is written into the query instead.
func (q *query) worthBinding(t *token) bool {
	worth := false
	for i := t.from; i < t.to; i++ {
		h := q.Cells[i].Hole
		if h == nil {
			continue
		}
		text, isString := h.Node.StringValue()
		switch {
		case h.Node.Kind() == syntax.Integer && (h.Format == "" || h.Format == ":d") && strings.Trim(h.Node.Text(), "0123456789") == "":
			q.Put(i, i+1, h.Node.Text())
		case isString && h.Format == "" && len(naming.Words(text)) <= 1 && strings.Join(naming.Words(text), "") == text:
			q.Put(i, i+1, text)
		case !q.x.IsConstant(h.Node) && rewrite.Unconditional(h.Node) && !strings.HasPrefix(h.Format, "%"):
			worth = worth || t.isQuoted() && q.isPlainText(h.Node, t.text[:1]) || q.x.IsNumber(h.Node)
		}
	}
	return worth && !q.isStrict() && !slices.ContainsFunc(q.Cells[t.from:t.to], func(c *rewrite.Cell) bool { return c.Dropped })
}

// placeholder records a binding and gives what stands for it in the query.
func (q *query) placeholder(t *token, h *rewrite.Hole, value string) string {
	b, mark, isNew := binding{at: t.from, node: h.Node, value: value}, "?", true
	if q.names != nil {
		place := h.Node.Statement().Span().Start
		if q.isPrepared() {
			place = t.from // Postgres gives each parameter one type, wherever it is used
		}
		b.name, isNew = q.names.Of(h.Node, value+"@"+strconv.Itoa(place))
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
