package sql

import (
	"slices"
	"strings"

	"sentinel/fixer/codemod/fix"
	"sentinel/internal/python/index"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/rewrite"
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
	case naming.Among(top, "psycopg psycopg2 psycopg_pool aiopg"):
		return postgres
	case naming.Among(top, "mysql mysqldb pymysql aiomysql asyncmy flask_mysqldb flaskext"):
		return mysql
	case strings.HasPrefix(module+".", "django.db.") || module == "django":
		return django
	case top == "asyncpg":
		return asyncpg
	case naming.Among(top, "sqlalchemy flask_sqlalchemy sqlmodel"):
		return sqlalchemy
	case naming.Among(top, "pg8000 oracledb cx_oracle pymssql mariadb snowflake peewee databases clickhouse_driver cassandra trino pyhive cs50"):
		return unknownSQL
	}
	return ""
}

// IsDriver reports whether a module is a database's client.
func IsDriver(module string) bool { return driverOf(module) != "" }

// usesPercent reports whether placeholders are written %s.
func (d driver) usesPercent() bool { return d == postgres || d == mysql || d == django }

// driverAt finds the driver behind a call: from the detector, from what made the
// receiver, or as the only one that the file, the finding's files or the repository import.
func driverAt(x *fix.Context, call syntax.Node) (driver, error) {
	if naming.Among(call.Name(), "raw extra RawSQL") {
		return django, nil
	}
	found := []driver{driverOf(origin(x, call))}
	if found[0] == "" {
		found[0] = driverOf(x.Finding.Facts.Library)
	}
	for _, within := range []func(*index.Module) bool{
		func(m *index.Module) bool { return m == x.FileOf(call).Module },
		func(m *index.Module) bool { return x.MayEdit(m.Path) },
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
		return "", fix.Decline("the code does not show which database driver runs this query, and drivers differ in their placeholders")
	}
	return found[0], nil
}

// goesThrough reports whether the query may be run by one library of its driver's family, given its top module.
func (q *query) goesThrough(library string) bool {
	if origin := origin(q.x, q.call); origin != "" {
		return strings.HasPrefix(origin+".", library+".") || strings.HasPrefix(origin, library+"_pool.")
	}
	return slices.ContainsFunc(q.x.Index.Modules(), func(m *index.Module) bool {
		return slices.ContainsFunc(m.Imports(), func(i *index.Import) bool { return strings.HasPrefix(i.Module+".", library+".") })
	})
}

// isStrict reports whether the driver refuses text for a column of another type. Under
// SQLAlchemy, psycopg 3 does so for bindparams, whose values are cast by their Python type.
func (q *query) isStrict() bool {
	return q.driver == asyncpg || q.driver == sqlalchemy && (engines(q.x)["asyncpg"] || q.clause && engines(q.x)["psycopg"])
}

// isPrepared reports whether the parameters reach Postgres apart from the query, and are not written into it by the driver.
func (q *query) isPrepared() bool {
	return q.isStrict() || q.driver == postgres && q.goesThrough("psycopg") || q.driver == sqlalchemy && engines(q.x)["psycopg"]
}

// engines names what SQLAlchemy may run on: the drivers in the repository's URLs, and its dependencies.
func engines(x *fix.Context) map[string]bool {
	type key struct{}
	return rewrite.Once(x.Workspace, key{}, func() map[string]bool {
		engines := map[string]bool{}
		for n := range x.Nodes(syntax.String) {
			for _, part := range n.Literals()[0].Parts {
				if rest, ok := strings.CutPrefix(part.Text, "postgresql+"); ok {
					name, _, _ := strings.Cut(rest, ":")
					engines[name] = true
				}
			}
		}
		for _, d := range x.Manifests().Dependencies() {
			engines[d.Name] = true
		}
		return engines
	})
}

// origin gives the imported name at the start of the chain of calls that made a value.
func origin(x *fix.Context, n syntax.Node) string {
	for range 2 * rewrite.MaxDepth {
		if name := x.Resolve(n); driverOf(name) != "" {
			return name
		}
		bindings := x.Reaching(n)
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
