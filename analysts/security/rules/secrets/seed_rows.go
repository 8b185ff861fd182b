package secrets

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"sentinel/analysts/security/rule"

	"sentinel/internal/python/syntax"
)

var (
	insertion = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?is)\binsert\s+(?:or\s+\w+\s+|ignore\s+)?into\s+\W?(\w+)\W?\s*(?:\(([^)]*)\))?\s*values\s*\(([^)]*)\)`)
	})
	creation = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)\bcreate\s+table\s+(?:if\s+not\s+exists\s+)?\W?(\w+)\W?\s*\(((?:[^()]|\([^()]*\))*)\)`)
	})
)

// checkSeedRows finds an INSERT whose password column gets a literal, in the SQL or among its parameters.
func checkSeedRows(p *rule.Pass, call syntax.Node) {
	if !strings.HasPrefix(call.Name(), "execute") {
		return
	}
	query := p.Origin(call.Argument(0, ""))
	sql, _ := query.StringValue()
	match := insertion().FindStringSubmatch(sql)
	if match == nil {
		return
	}
	values, column := strings.Split(match[3], ","), passwordColumn(p, match[1], match[2])
	if column < 0 || column >= len(values) {
		return
	}
	r := rule.Report{Subject: "seeded account", Explanation: "An account is created with a password that is written in the source."}
	if value := strings.TrimSpace(values[column]); strings.HasPrefix(value, "'") || strings.HasPrefix(value, `"`) {
		if r.Site, r.Operand, r.NoFix = query, query, "the password is part of an SQL statement"; mayBeSecret(strings.Trim(value, `'"`)) {
			p.ReportHabit(p.Module.Root(), r)
		}
		return
	}
	before := strings.Join(values[:column], ",")
	for _, literal := range boundAt(p, call, strings.Count(before, "?")+strings.Count(before, "%s")) {
		r.Site, r.Operand = literal, literal
		p.ReportHabit(p.Module.Root(), r)
	}
}

// passwordColumn gives the password's place among an INSERT's columns, or those with which the module creates the table.
func passwordColumn(p *rule.Pass, table, columns string) int {
	if columns == "" {
		for literal := range p.Scan(p.Module.Root()).Find(syntax.String, syntax.ConcatenatedString) {
			sql, _ := literal.StringValue()
			for _, match := range creation().FindAllStringSubmatch(sql, -1) {
				if strings.EqualFold(match[1], table) {
					columns = match[2]
				}
			}
		}
	}
	return slices.IndexFunc(strings.Split(columns, ","), func(column string) bool {
		name, _, _ := strings.Cut(strings.Trim(column, " \t\r\n\"'`"), " ")
		return rule.NamesPassword(name)
	})
}

// boundAt lists the literals that execute or executemany binds to one placeholder.
func boundAt(p *rule.Pass, call syntax.Node, place int) (literals []syntax.Node) {
	rows := []syntax.Node{p.Origin(call.Argument(1, ""))}
	if call.Name() == "executemany" {
		rows = rows[0].Children()
	}
	for _, row := range rows {
		if cells := row.Children(); row.Is(syntax.Tuple, syntax.List) && place < len(cells) {
			if literal, _ := secretLiteral(p, cells[place]); literal.OK() {
				literals = append(literals, literal)
			}
		}
	}
	return literals
}
