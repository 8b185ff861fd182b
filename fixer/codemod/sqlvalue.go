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
	case t.isList() && q.x.value(cells[len(cells)/2].hole.node).Name() == "join":
		return decline("the list after IN is built in a way that its parameters cannot follow")
	case !isValue:
		return decline("%s is not a value in this query, but a name, a list or a keyword, which cannot be bound: check it against a list of allowed ones",
			naming.Label(q.cells[untrusted[0]].hole.node))
	case q.driver == sqlalchemy && t.next.text == "::":
		return decline("SQLAlchemy does not read a parameter before a cast")
	case q.isPrepared() && (t.clause == "GROUP" || t.next.text == "IS" || naming.Among(t.function, takeAnyType)):
		return decline("Postgres plans this query before it has the parameters, and needs the value itself in this place")
	}
	h := cells[slices.IndexFunc(cells, func(c *cell) bool { return c.hole != nil })].hole
	value, err := q.parameter(t, h)
	if err == nil {
		q.put(t.from, t.to, q.placeholder(t, h, value))
	}
	return err
}

// takeAnyType lists the functions of Postgres from which it cannot tell a parameter's type.
const takeAnyType = "CONCAT CONCAT_WS FORMAT JSON_BUILD_OBJECT JSONB_BUILD_OBJECT JSON_BUILD_ARRAY JSONB_BUILD_ARRAY"

// parameter writes what a token meant as a Python expression.
func (q *query) parameter(t *sqlToken, first *hole) (string, error) {
	if t.isQuoted() {
		return q.quoted(t, q.cells[t.from+1:t.to-1])
	}
	return q.unquoted(t, first)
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
	return worth && !q.isStrict() && !slices.ContainsFunc(q.cells[t.from:t.to], func(c *cell) bool { return c.dropped })
}

// placeholder records a binding and gives what stands for it in the query.
func (q *query) placeholder(t *sqlToken, h *hole, value string) string {
	b, mark, isNew := binding{at: t.from, node: h.node, value: value}, "?", true
	if q.names != nil {
		place := h.node.Statement().Span().Start
		if q.isPrepared() {
			place = t.from // Postgres gives each parameter one type, wherever it is used
		}
		b.name, isNew = q.names.of(h.node, value+"@"+strconv.Itoa(place))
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
