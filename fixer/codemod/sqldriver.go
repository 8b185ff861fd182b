package codemod

import (
	"slices"
	"strings"

	"sentinel/internal/python/index"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/syntax"
)

// driver is a family of database libraries that take parameters in one way.
type driver string

const (
	sqlite     driver = "sqlite3"
	odbc       driver = "pyodbc"
	postgres   driver = "psycopg"
	mysql      driver = "MySQL"
	django     driver = "Django"
	asyncpg    driver = "asyncpg"
	sqlalchemy driver = "SQLAlchemy"
	unknownSQL driver = "another driver"
)

// driverOf tells the driver from a module's or a library model's name.
func driverOf(module string) driver {
	top, _, _ := strings.Cut(strings.ToLower(module), ".")
	switch {
	case naming.Among(top, "sqlite sqlite3 aiosqlite pysqlite3 apsw"):
		return sqlite
	case naming.Among(top, "pyodbc aioodbc duckdb"):
		return odbc
	case naming.Among(top, "psycopg psycopg2 psycopg_pool aiopg pg8000"):
		return postgres
	case naming.Among(top, "mysql mysqldb pymysql aiomysql asyncmy flask_mysqldb flaskext"):
		return mysql
	case strings.HasPrefix(module+".", "django.db.") || module == "django":
		return django
	case top == "asyncpg":
		return asyncpg
	case naming.Among(top, "sqlalchemy flask_sqlalchemy sqlmodel"):
		return sqlalchemy
	case naming.Among(top, "oracledb cx_oracle pymssql mariadb snowflake peewee databases clickhouse_driver cassandra trino pyhive cs50"):
		return unknownSQL
	}
	return ""
}

// usesPercent reports whether placeholders are written %s.
func (d driver) usesPercent() bool { return d == postgres || d == mysql || d == django }

// driver finds the driver behind a call: from the detector, from what made the
// receiver, or as the only one that the file, the finding's files or the repository import.
func (x *fix) driver(call syntax.Node) (driver, error) {
	if naming.Among(call.Name(), "raw extra RawSQL") {
		return django, nil
	}
	found := []driver{driverOf(x.origin(call))}
	if found[0] == "" {
		found[0] = driverOf(x.finding.Facts.Library)
	}
	for _, within := range []func(*index.Module) bool{
		func(m *index.Module) bool { return m == x.fileOf(call).Module },
		func(m *index.Module) bool { return x.mayEdit(m.Path) },
		func(*index.Module) bool { return true },
	} {
		if found = slices.DeleteFunc(found, func(d driver) bool { return d == "" }); len(found) > 0 {
			break
		}
		for _, m := range x.Index.Modules() {
			if within(m) {
				for _, i := range m.Imports() {
					found = append(found, driverOf(i.Target()))
				}
			}
		}
	}
	slices.Sort(found)
	found = slices.DeleteFunc(slices.Compact(found), func(d driver) bool { return d == "" })
	if len(found) != 1 || found[0] == unknownSQL {
		return "", decline("the code does not show which database driver runs this query, and drivers differ in their placeholders")
	}
	return found[0], nil
}

// usesConnector reports whether a call to MySQL goes through mysql.connector.
func (x *fix) usesConnector(call syntax.Node) bool {
	if origin := x.origin(call); origin != "" {
		return strings.HasPrefix(origin+".", "mysql.")
	}
	return slices.ContainsFunc(x.Index.Modules(), func(m *index.Module) bool {
		return slices.ContainsFunc(m.Imports(), func(i *index.Import) bool { return strings.HasPrefix(i.Module+".", "mysql.") })
	})
}

// origin gives the imported name at the start of the chain of calls that made a value.
func (x *fix) origin(n syntax.Node) string {
	for range 2 * maxDepth {
		if name := x.resolve(n); driverOf(name) != "" {
			return name
		}
		bindings := x.reaching(n)
		switch {
		case n.Is(syntax.Call, syntax.Attribute, syntax.Await, syntax.Parenthesized):
			n = n.First()
		case len(bindings) != 1:
			return ""
		case bindings[0].Kind == index.Parameter:
			n = bindings[0].Name.Parent().Field(syntax.FieldType)
		case bindings[0].Name.Parent().Kind() == syntax.AsTarget:
			n = bindings[0].Name.Parent().Parent().First()
		default:
			n = bindings[0].Value
		}
	}
	return ""
}

var (
	tableDefinition = pattern(`(?is)CREATE\s+TABLE\s+(?:IF\s+NOT\s+EXISTS\s+)?\W?(\w+)\W?\s*(\([^;]*?\)\s*(?:;|["']))`)
	untypedColumn   = pattern(`(?i)[(,]\s*\w+\s*(?:[,)]|PRIMARY|NOT|UNIQUE|DEFAULT)`)
	keyColumns      = pattern(`(?i)(KEY|UNIQUE|CHECK|REFERENCES\s+\w+|CHAR|DECIMAL|NUMERIC)\s*\([^)]*\)`)
)

// hasUntypedTable reports whether the repository creates one of a query's tables
// with a column that has no type. SQLite compares such a column's 1 and '1' as different.
func (w *workspace) hasUntypedTable(query string) bool {
	for _, content := range w.texts(".py", ".sql") {
		if !strings.Contains(content, "TABLE") && !strings.Contains(content, "create table") {
			continue
		}
		for _, table := range tableDefinition().FindAllStringSubmatch(content, -1) {
			if naming.SpeaksOf(strings.ReplaceAll(strings.ToLower(query), "_", ""), strings.ReplaceAll(strings.ToLower(table[1]), "_", "")) &&
				untypedColumn().MatchString(keyColumns().ReplaceAllString(table[2], " x")) {
				return true
			}
		}
	}
	return false
}
