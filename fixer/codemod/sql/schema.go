package sql

import (
	"slices"
	"strings"

	"sentinel/fixer/codemod/fix"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/rewrite"
	"sentinel/internal/python/syntax"
)

// kind is what a column holds.
type kind uint8

const (
	unknown   kind = iota // the repository does not define it, or the query computes it
	untyped               // SQLite keeps each value as it comes, so that 1 is not '1'
	integer               // may also hold TRUE and FALSE
	numeric               // with fractions
	flag                  // TRUE or FALSE
	text                  // or something else that is written in quotes and that every driver takes as a str
	otherKind             // such as a date
)

// column is a column of a table that the repository creates, in upper case.
type column struct {
	name string
	kind kind
}

// isKey reports whether a column is named as those are that identify a row.
func (c column) isKey() bool { return c.name == "ID" || strings.HasSuffix(c.name, "_ID") }

func kindOf(declared string) kind {
	switch {
	case naming.Among(declared, "INT INTEGER SMALLINT BIGINT MEDIUMINT TINYINT INT4 INT8 SERIAL BIGSERIAL"):
		return integer
	case naming.Among(declared, "REAL FLOAT DOUBLE NUMERIC DECIMAL"):
		return numeric
	case naming.Among(declared, "BOOL BOOLEAN BIT"):
		return flag
	case naming.Among(declared, "TEXT VARCHAR NVARCHAR CHAR CHARACTER CITEXT LONGTEXT MEDIUMTEXT UUID JSON JSONB"):
		return text
	case naming.Among(declared, ", ) BLOB ANY PRIMARY NOT NULL UNIQUE DEFAULT CHECK REFERENCES COLLATE"):
		return untyped
	}
	return otherKind
}

// tables finds the CREATE TABLE statements in the repository's strings and scripts. A table
// that is defined in two ways, or is also a view, has no columns.
func tables(x *fix.Context) map[string][]column {
	type key struct{}
	return rewrite.Once(x.Workspace, key{}, func() map[string][]column {
		tables := map[string][]column{}
		for _, script := range x.Texts(".sql") {
			readTables(tables, script)
		}
		for n := range x.Nodes(syntax.String, syntax.ConcatenatedString) {
			if script, _ := n.StringValue(); n.Parent().Kind() != syntax.ConcatenatedString {
				readTables(tables, script)
			}
		}
		return tables
	})
}

func readTables(tables map[string][]column, script string) {
	if !strings.Contains(script, "CREATE") && !strings.Contains(script, "create") {
		return
	}
	for _, t := range scan(script) {
		if !naming.Among(t.text, "TABLE VIEW") || !naming.Among(t.previous.text, "CREATE TEMP TEMPORARY UNLOGGED REPLACE MATERIALIZED") {
			continue
		}
		name := t.next
		for naming.Among(name.text, "IF NOT EXISTS") {
			name = name.next
		}
		var columns []column
		if t.text == "TABLE" && name.text != "" && name.next.text == "(" {
			columns = columnsAfter(name.next)
		}
		if earlier, twice := tables[name.name()]; twice && !slices.Equal(earlier, columns) {
			columns = nil
		}
		tables[name.name()] = columns
	}
}

func columnsAfter(open *token) (columns []column) {
	for t, depth := open, 0; t.text != ""; t = t.next {
		if depth += map[string]int{"(": 1, ")": -1}[t.text]; depth == 0 {
			break
		}
		if name := t.next; depth == 1 && naming.Among(t.text, "( ,") && name.text != "" && !naming.Among(name.text, "PRIMARY FOREIGN UNIQUE CHECK CONSTRAINT") {
			c := column{name.name(), kindOf(name.next.text)}
			if name.next.text != "" && name.next.next.text == "[" {
				c.kind = otherKind
			}
			columns = append(columns, c)
		}
	}
	return columns
}

// columnAt returns the column that a value is compared with or stored in. Its kind is known only
// if the query reads nothing but tables that the repository defines, and gives the name no other meaning.
func (q *query) columnAt(t *token) column {
	c := column{name: t.column()}
	var found []kind
	for _, word := range q.tokens {
		columns := tables(q.x)[word.name()]
		switch i := slices.IndexFunc(columns, func(defined column) bool { return defined.name == c.name }); {
		case word.text == "WITH", word.isTable() && columns == nil, word.isAlias() && word.name() == c.name:
			return c
		case !word.isTable():
		case c.name == "" && t.isInserted() && word.previous.text == "INTO" && word.next.text == "VALUES" && t.position < len(columns):
			return columns[t.position]
		case i >= 0:
			found = append(found, columns[i].kind)
		}
	}
	if len(slices.Compact(found)) == 1 {
		c.kind = found[0]
	}
	return c
}
