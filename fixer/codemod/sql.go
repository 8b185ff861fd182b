package codemod

import (
	"strings"

	"sentinel/internal/python/naming"
	"sentinel/internal/python/syntax"
)

// query is a call that takes SQL, and the way in which it takes parameters.
type query struct {
	*text
	driver   driver
	call     syntax.Node
	position int    // of the parameters among the arguments, or -1
	keyword  string // of the parameters, or ""
	clause   bool   // the call is SQLAlchemy's text(), which takes them by bindparams

	names    *names // nil when parameters go by position
	old      []int  // the indexes of the placeholders that the query had
	bindings []binding
	// collected names the new variable that gathers the values, if there is one.
	collected string
}

// binding is a value that moves from the query to its parameters.
type binding struct {
	at    int // in the query's content
	node  syntax.Node
	name  string
	value string
}

// bindSQL moves values from a query's text into bound parameters. It is safe
// where the driver is known and each untrusted piece stands where SQL takes a
// value. A table, a column, a sort order or a list cannot be bound: a placeholder
// there may run without error and do something else.
func bindSQL(x *fix) error {
	q, sql, err := x.queryAt(x.site, x.operand, 0)
	if err != nil {
		return err
	}
	x.describe("Bind SQL parameters", "The values now reach the database as "+string(q.driver)+
		" parameters, apart from the query's text, so that nothing in them is read as SQL.")
	if err := q.layOut(x, sql); err != nil {
		return err
	}
	if sharing := q.sharing(); len(sharing) > 1 {
		return x.bindShared(sharing)
	}
	if err := q.bind(); err != nil {
		return err
	}
	return q.passParameters()
}

// queryAt works out how a call takes parameters, and returns the expression of its SQL.
func (x *fix) queryAt(call, sql syntax.Node, depth int) (*query, syntax.Node, error) {
	if helper := x.Index.Definition(x.fileOf(call).Module, call.First()); helper != nil && !helper.IsClass() && depth < maxDepth {
		q, err := x.queryThrough(helper, call, sql, depth)
		return q, sql, err
	}
	if inner := x.value(sql); inner.Kind() == syntax.Call && inner.Name() == "text" {
		call, sql = inner, inner.Argument(0, "text")
	}
	q := &query{call: call, position: 1}
	if call.Name() == "text" {
		q.driver, q.clause = sqlalchemy, true
		if outer := call.Parent().Parent(); naming.Among(outer.Name(), "execute scalar scalars") && outer.Argument(0, "") == call {
			q.call, q.clause = outer, false
		}
		return q, sql, nil
	}
	var err error
	if q.driver, err = x.driver(call); err != nil {
		return nil, sql, err
	}
	switch name := call.Name(); {
	case name == "extra" && sql.Kind() == syntax.List && sql.Parent().Name() == "where" && len(sql.Children()) == 1:
		q.position, q.keyword, sql = -1, "params", sql.First()
	case naming.Among(name, "read_sql read_sql_query") && q.driver != sqlalchemy:
		q.position, q.keyword = -1, "params"
	case naming.Among(name, "raw RawSQL"):
		q.keyword = "params"
	case q.driver == sqlalchemy && (name != "execute" || !naming.SpeaksOf(call.First().Text(), "session")):
		err = decline("SQLAlchemy hands this text to a driver that the code does not name")
	case !naming.Among(name, "execute executemany fetch fetchrow fetchval execute_fetchall"):
		err = decline("%s takes no parameters", name)
	}
	return q, sql, err
}

// parameters returns the argument that already holds parameters.
func (q *query) parameters() syntax.Node {
	if q.clause {
		return syntax.Node{}
	}
	for _, keyword := range []string{q.keyword, "params", "parameters", "vars", "args"} {
		if found := q.call.Argument(q.position, keyword); found.OK() {
			return found
		}
	}
	return syntax.Node{}
}

// isSQLFragment tells a piece of SQL from a value that happens to be built from text.
func isSQLFragment(before, literal string) bool {
	if strings.Count(before, "'")%2 == 1 || strings.Count(before, `"`)%2 == 1 {
		return false
	}
	tokens := scanSQL(before + string(holeMark))
	last := tokens[len(tokens)-1]
	if last.isList() {
		return naming.SpeaksOf(literal, "select")
	}
	return !last.isValue(false) || strings.Contains(literal, "'")
}

func (q *query) layOut(x *fix, sql syntax.Node) error {
	if q.text = x.readText(sql, isSQLFragment); q.isBare() {
		if x.value(sql).Kind() == syntax.Call {
			return decline("the query is not built in a way that the codemod can follow")
		}
		return decline("the whole query comes from outside, so there is no value to bind")
	}
	return nil
}

// bind rewrites the query's text, and records the values that leave it.
func (q *query) bind() error {
	tokens := scanSQL(q.content)
	q.findPlaceholders(tokens)
	for _, token := range tokens {
		if err := q.bindToken(token); err != nil {
			return err
		}
	}
	if len(q.bindings) == 0 {
		return decline("the query is not built in a way that the codemod can follow")
	}
	if err := q.protectPercents(); err != nil {
		return err
	}
	return q.rewriteAlone()
}

// protectPercents doubles the percent signs that the driver will now read.
// MySQL Connector is the exception: it replaces %s and sends all else as written.
func (q *query) protectPercents() error {
	if !q.driver.usesPercent() || q.formatted() {
		return nil
	}
	connector := q.driver == mysql && q.goesThrough("mysql")
	for i, c := range q.cells {
		if connector && !c.dropped && strings.HasPrefix(q.content[i:], "%s") {
			return decline("MySQL Connector would take the query's own %%s for a placeholder")
		}
		c.doubled = !connector
	}
	return nil
}

// formatted reports whether the driver already reads percent signs in the query as placeholders.
func (q *query) formatted() bool {
	return q.driver.usesPercent() && (q.parameters().OK() || naming.Among(q.call.Name(), "raw extra RawSQL"))
}

func (q *query) findPlaceholders(tokens []*sqlToken) {
	var named []string
	for _, t := range tokens {
		written := q.content[t.from:t.to]
		switch {
		case written == "?" && (q.driver == sqlite || q.driver == odbc), written == "%s" && q.formatted(), written[0] == '$' && q.driver == asyncpg:
			q.old = append(q.old, t.from)
		case len(written) > 1 && written[0] == ':' && written != "::" && (q.driver == sqlite || q.driver == sqlalchemy):
			named = append(named, written[1:])
		case strings.HasPrefix(written, "%(") && q.formatted():
			named = append(named, written[2:len(written)-2])
		}
	}
	if dict := q.x.value(q.parameters()); len(named) > 0 || q.driver == sqlalchemy || dict.Kind() == syntax.Dict {
		for pair := range dict.Each() {
			key, _ := pair.First().StringValue()
			named = append(named, key)
		}
		q.names = newNames(named...)
	}
}
