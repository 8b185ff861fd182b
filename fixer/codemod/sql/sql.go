// Package sql is the codemod that moves values from a query's text into bound
// parameters, with what it knows of SQL, schemas and drivers. It touches no database.
package sql

import (
	"strings"

	"sentinel/fixer/codemod/fix"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/rewrite"
	"sentinel/internal/python/syntax"
)

// query is a call that takes SQL, and the way in which it takes parameters.
type query struct {
	*rewrite.Text
	x        *fix.Context
	tokens   []*token
	driver   driver
	call     syntax.Node
	position int    // of the parameters among the arguments, or -1
	keyword  string // of the parameters, or ""
	clause   bool   // the call is SQLAlchemy's text(), which takes them by bindparams

	names    *fix.Names // nil when parameters go by position
	old      []int      // the indexes of the placeholders that the query had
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

// Codemod binds values. That is right where the driver is known, each untrusted piece
// stands where SQL takes a value, and the parameter can carry what the text meant. A table, a
// column, a sort order or a list cannot be bound: a placeholder there may run and do something else.
func Codemod() fix.Codemod { return fix.Codemod{Rule: "sql-injection", Run: bindValues} }

func bindValues(x *fix.Context) error {
	q, sql, err := queryAt(x, x.Site, x.Operand, 0)
	if err != nil {
		return err
	}
	x.Describe("Bind SQL parameters", "The values now reach the database as "+string(q.driver)+
		" parameters, apart from the query's text, so that nothing in them is read as SQL.")
	if err := q.layOut(sql); err != nil {
		return err
	}
	if sharing := q.sharing(); len(sharing) > 1 {
		return bindShared(x, sharing)
	}
	if err := q.bind(); err != nil {
		return err
	}
	return q.passParameters()
}

// queryAt works out how a call takes parameters, and returns the expression of its SQL.
func queryAt(x *fix.Context, call, sql syntax.Node, depth int) (*query, syntax.Node, error) {
	if helper := x.Helper(call); helper != nil && depth < rewrite.MaxDepth {
		q, err := queryThrough(x, helper, call, sql, depth)
		return q, sql, err
	}
	if inner := x.Value(sql); inner.Kind() == syntax.Call && inner.Name() == "text" {
		call, sql = inner, inner.Argument(0, "text")
	}
	q := &query{x: x, call: call, position: 1}
	if call.Name() == "text" {
		q.driver, q.clause = sqlalchemy, true
		if outer := call.Parent().Parent(); naming.Among(outer.Name(), "execute scalar scalars") && outer.Argument(0, "") == call {
			q.call, q.clause = outer, false
		}
		return q, sql, nil
	}
	var err error
	if q.driver, err = driverAt(x, call); err != nil {
		return nil, sql, err
	}
	switch name := call.Name(); {
	case name == "extra" && sql.Kind() == syntax.List && sql.Parent().Name() == "where" && len(sql.Children()) == 1:
		q.position, q.keyword, sql = -1, "params", sql.First()
	case naming.Among(name, "read_sql read_sql_query") && q.driver != sqlalchemy:
		q.position, q.keyword = -1, "params"
	case naming.Among(name, "raw RawSQL"):
		q.keyword = "params"
	case q.driver == sqlalchemy && (name != "execute" || !naming.Mentions(call.First(), "session")):
		err = fix.Decline("SQLAlchemy hands this text to a driver that the code does not name")
	case !naming.Among(name, "execute executemany fetch fetchrow fetchval execute_fetchall"):
		err = fix.Decline("%s takes no parameters", name)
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

// isFragment tells a piece of SQL from a value that happens to be built from text.
func isFragment(before, literal string) bool {
	if strings.Count(before, "'")%2 == 1 || strings.Count(before, `"`)%2 == 1 {
		return false
	}
	tokens := scan(before + string(rewrite.HoleMark))
	last := tokens[len(tokens)-1]
	if last.isList() {
		return naming.SpeaksOf(literal, "select")
	}
	return !last.isValue(false) || strings.Contains(literal, "'")
}

func (q *query) layOut(sql syntax.Node) error {
	if q.Text = q.x.ReadText(sql, isFragment); q.IsBare() {
		if q.x.Value(sql).Kind() == syntax.Call {
			return fix.Decline("the query is not built in a way that the codemod can follow")
		}
		return fix.Decline("the whole query comes from outside, so there is no value to bind")
	}
	return nil
}

// bind rewrites the query's text, and records the values that leave it.
func (q *query) bind() error {
	if q.driver != sqlite && q.driver != postgres && q.driver != asyncpg && strings.Contains(q.Content, `\'`) {
		return fix.Decline("the query has a backslash before a quote, which databases read in different ways")
	}
	q.tokens = scan(q.Content)
	q.findPlaceholders()
	for _, t := range q.tokens {
		if err := q.bindToken(t); err != nil {
			return err
		}
	}
	if len(q.bindings) == 0 {
		return fix.Decline("the query is not built in a way that the codemod can follow")
	}
	if err := q.protectPercents(); err != nil {
		return err
	}
	return q.RewriteAlone()
}

// protectPercents doubles the percent signs that the driver will now read.
// MySQL Connector is the exception: it replaces %s and sends all else as written.
func (q *query) protectPercents() error {
	if !q.driver.usesPercent() || q.formatted() {
		return nil
	}
	connector := q.driver == mysql && q.goesThrough("mysql")
	for i, c := range q.Cells {
		if connector && !c.Dropped && strings.HasPrefix(q.Content[i:], "%s") {
			return fix.Decline("MySQL Connector would take the query's own %%s for a placeholder")
		}
		c.Doubled = !connector
	}
	return nil
}

// formatted reports whether the driver already reads percent signs in the query as placeholders.
func (q *query) formatted() bool {
	return q.driver.usesPercent() && (q.parameters().OK() || naming.Among(q.call.Name(), "raw extra RawSQL"))
}

func (q *query) findPlaceholders() {
	var named []string
	for _, t := range q.tokens {
		written := q.Content[t.from:t.to]
		switch {
		case written == "?" && (q.driver == sqlite || q.driver == odbc), written == "%s" && q.formatted(), written[0] == '$' && q.driver == asyncpg:
			q.old = append(q.old, t.from)
		case len(written) > 1 && written[0] == ':' && written != "::" && (q.driver == sqlite || q.driver == sqlalchemy):
			named = append(named, written[1:])
		case strings.HasPrefix(written, "%(") && q.formatted():
			named = append(named, written[2:len(written)-2])
		}
	}
	if dict := q.x.Value(q.parameters()); len(named) > 0 || q.driver == sqlalchemy || dict.Kind() == syntax.Dict {
		for pair := range dict.Each() {
			key, _ := pair.First().StringValue()
			named = append(named, key)
		}
		q.names = fix.NewNames(named...)
	}
}
