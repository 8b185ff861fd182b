package codemod

import (
	"slices"
	"strings"

	"sentinel/internal/python/naming"
)

// column is a column of a table that the repository creates, in upper case.
type column struct {
	name     string
	declared string // its type and constraints
}

var (
	tableDefinition = pattern(`(?is)CREATE\s+(?:TEMP\w*\s+)?TABLE\s+(?:IF\s+NOT\s+EXISTS\s+)?(?:\w+\.)?\W?(\w+)\W?\s*\(((?:[^();]|\((?:[^();]|\([^();]*\))*\))*)\)`)
	// columnDefinition passes over the quotes of the Python literals that a definition may be spread across.
	columnDefinition = pattern(`(?:\\[nt]|\W)*(\w+)((?:[^(,]|\((?:[^()]|\([^()]*\))*\))*)`)
	sqlComment       = pattern(`--.*`)
)

// readTables finds the CREATE TABLE statements in the repository's code and scripts.
func (w *workspace) readTables() map[string][]column {
	tables := map[string][]column{}
	for _, content := range w.texts(".py", ".sql") {
		if !strings.Contains(content, "TABLE") && !strings.Contains(content, "create table") {
			continue
		}
		for _, table := range tableDefinition().FindAllStringSubmatch(sqlComment().ReplaceAllString(content, ""), -1) {
			var columns []column
			for _, c := range columnDefinition().FindAllStringSubmatch(strings.ToUpper(table[2]), -1) {
				columns = append(columns, column{c[1], strings.Trim(c[2], " \t\r\n\"'`]\\")})
			}
			tables[strings.ToUpper(table[1])] = columns
		}
	}
	return tables
}

// columnAt returns the column that a value is compared with or stored in, and
// reports whether the repository defines it. One that it does not has at most a name.
func (q *query) columnAt(t *sqlToken) (column, bool) {
	name := t.column()
	for _, word := range scanSQL(q.content) {
		columns := q.x.tables()[word.name()]
		if name == "" && t.isInserted() && word.previous.text == "INTO" && t.position < len(columns) {
			return columns[t.position], true
		}
		if i := slices.IndexFunc(columns, func(c column) bool { return c.name == name }); i >= 0 {
			return columns[i], true
		}
	}
	return column{name: name}, false
}

// isUntyped reports whether SQLite stores and compares a defined column's values as they come, so that 1 is not '1'.
func (c column) isUntyped() bool {
	kind, _, _ := strings.Cut(c.declared, " ")
	return kind == "" || naming.Among(kind, "BLOB ANY PRIMARY NOT NULL UNIQUE DEFAULT CHECK REFERENCES COLLATE")
}

func (c column) isInteger() bool {
	return naming.SpeaksOf(c.declared, "int integer smallint bigint serial bigserial")
}

func (c column) isText() bool {
	return naming.SpeaksOf(c.declared, "text varchar char character citext uuid json jsonb") && !strings.Contains(c.declared, "[")
}

// mayBeFlag reports whether a column may be given TRUE and FALSE.
func (c column) mayBeFlag() bool {
	return naming.SpeaksOf(c.declared, "bool boolean tinyint bit true false") || !c.isText() && !naming.SpeaksOf(c.name, "id") &&
		(strings.HasSuffix(c.name, "ED") || naming.SpeaksOf(c.name, "is has can active done complete public private visible hidden admin paid read flag available"))
}
