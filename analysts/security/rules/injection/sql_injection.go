package injection

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"sentinel/analysts/security/rule"
	"sentinel/audit"
	"sentinel/internal/python/flow"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/syntax"
)

func sqlInjection() rule.Rule {
	return rule.Rule{
		Rule: audit.Rule{
			ID: "sql-injection", Title: "SQL injection", CWE: []int{89}, Severity: audit.High,
			Doc: "Request data becomes part of the text of an SQL statement, so whoever sends it can read or change other " +
				"rows. A function that puts its parameter into a statement as a value is reported too, at medium " +
				"severity, unless every call in the repository passes a constant or a number.",
			Advice: "Pass values as bound parameters. Check names of tables and columns against a fixed list.",
		},
		Watch:   rule.WatchSQL,
		Aliases: "608 610 611 sql sqli sqlalchemy raw extra rawsql",
		Reaches: "the text of an SQL statement",
		Flow:    flow.Rule{Context: flow.SQL, Forms: []string{"fragments", "if-clause", "if-condition", "if-database", "if-handle", "if-sql"}, Kinds: []string{flow.Untrusted, rule.Typed, rule.Stored, flow.Unseen}, Narrow: narrowSQL, Suspect: mentionsSQL, AtBuilder: true},
		// A function that runs its caller's whole statement is there to do that.
		Meant: func(found flow.Flow, _ syntax.Node) bool {
			return found.Entry.Kind == flow.Public && found.Text == flow.TaintedHole
		},
		Doubt: func(app *rule.Application, f *audit.Finding) string { return app.Unrouted(f, flow.Public) },
		Evident: func(found flow.Flow, _ syntax.Node) bool {
			return isInterpolated(found, flow.Public, ownTool) && quotesAsValue(found)
		},
	}
}

var (
	sqlStatement = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?is)^[\s(\x00]*(select\s.*\bfrom\b|select\s+[\w*\x00\x01]|(insert|replace)\s+(or\s+\w+\s+)?into\s|update\s.*\bset\b|delete\s+from\s|with\s.*\bas\b|(drop|create|alter)\s+table\s|(match|merge)\s*\(\w*[:)\s])`)
	})
	// sqlValue matches a statement in which a tainted part stands where a value does.
	sqlValue = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?is)\b(where|set|having)\b.*([=<>]|\blike)\s*['"]?%?\x01|\bvalues\s*\(.*['"]\x01`)
	})
	// sqlClause matches a statement or a part of one in which a tainted part stands between quotes.
	sqlClause = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?s)\b(WHERE\b.*[=<>]|I?LIKE|VALUES\b.*[(,])\s*'%?\x01`)
	})
	sqlQuery  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)^[\s(]*(select|insert|update|delete|with)\s`) })
	sqlHandle = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)^(c|cu|cr|cx|tx)$|cur|conn?($|n|ection|_|\d)|cnx|db|database|session|engine|sql|pool`)
	})
)

// quotesAsValue reports whether data stands in a string of a query, or of a condition that is made into part of one.
func quotesAsValue(found flow.Flow) bool {
	isPart := found.Facts.Library == "sqlalchemy" && strings.Contains(found.Text, "=") || sqlValue().MatchString("where "+found.Text)
	inString := slices.ContainsFunc(leadsOf(found.Text), func(lead string) bool {
		return strings.Count(lead, "'")%2 == 1 || strings.HasSuffix(lead, `"`) && strings.HasSuffix(strings.TrimRight(lead, `" `), "=")
	})
	return inString && (isPart || sqlQuery().MatchString(found.Text))
}

func narrowSQL(u flow.Use) *flow.Value {
	text := u.Operand.Text()
	switch {
	case u.Form == "if-clause":
		if u.Kind != flow.Unseen || !sqlClause().MatchString(text) {
			return nil
		}
	case u.Form == "if-database" && (!sqlStatement().MatchString(text) || !namesDatabase(u.Site.First().First())):
		return nil
	case (u.Kind == rule.Stored || u.Kind == flow.Untraced && !u.InLibrary) && !strings.Contains(text, "'"+flow.TaintedHole):
		return nil
	case u.Kind == rule.Stored || u.Kind == flow.Unseen || u.Kind == flow.Untraced:
		if !sqlStatement().MatchString(text) || !sqlValue().MatchString(text) {
			return nil
		}
	case u.Form == "if-condition":
		if !sqlValue().MatchString("where " + text) {
			return nil
		}
	case u.Form == "fragments":
	case u.Operand.IsSequence() || u.Operand.IsMapping() || u.Operand.IsInstance():
		return nil
	case sqlStatement().MatchString(text), u.Site.Name() == "raw" && u.Site.First().First().Name() == "objects":
	case u.Form == "if-sql" && !u.Public && naming.LastWord(naming.Label(u.Site.Argument(0, "sql"))) == "sql":
	case u.Form == "if-sql", u.Form == "if-handle" && !sqlHandle().MatchString(u.Site.First().First().Name()):
		return nil
	}
	return u.Operand
}

func namesDatabase(object syntax.Node) bool {
	name := naming.LastWord(object.Name())
	return naming.Among(name, "database conn connection cursor cur client") || strings.HasSuffix(name, "db")
}

func mentionsSQL(source string) bool {
	for _, word := range []string{"WHERE ", "where ", "LIKE ", "VALUES", "values(", "values (", "execute"} {
		if strings.Contains(source, word) {
			return true
		}
	}
	return false
}
