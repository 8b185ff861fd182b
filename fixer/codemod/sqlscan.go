package codemod

import (
	"cmp"
	"strings"

	"sentinel/internal/python/naming"
)

// sqlToken is a word, an operator, a quoted run, a placeholder or a hole, with what surrounds it.
type sqlToken struct {
	text     string // in upper case
	from, to int
	verb     string // the statement's first word
	clause   string // the last keyword that opens a clause
	depth    int    // of brackets within that clause
	function string // the word before the innermost bracket
	position int    // among the items in that bracket
	previous *sqlToken
	next     *sqlToken
}

var sqlLexeme = pattern(`(?s)--[^\n\x01]*|/\*.*?\*/|'(?:[^'\x01]|'')*'|"(?:[^"\x01]|"")*"|` + "`[^`\x01]*`" +
	`|%\(\w+\)s|%%|%s|::|[:$]\w+|[\w\x00\x02.[:^ascii:]]+|[<>!]=|<>|->>?|\|\||\S`)

const sqlClauses = "SELECT FROM JOIN ON WHERE GROUP HAVING ORDER LIMIT OFFSET INTO UPDATE SET VALUES RETURNING CALL"

// scanSQL splits a query into tokens, without its comments.
func scanSQL(content string) []*sqlToken {
	var tokens []*sqlToken
	var outer []sqlToken
	state := sqlToken{previous: &sqlToken{}}
	for _, at := range sqlLexeme().FindAllStringIndex(content, -1) {
		text := strings.ToUpper(content[at[0]:at[1]])
		if text[0] == branchMark {
			state, outer = sqlToken{previous: &sqlToken{}}, nil
			continue
		}
		if (strings.HasPrefix(text, "--") || strings.HasPrefix(text, "/*")) && !strings.ContainsRune(text, holeMark) {
			continue
		}
		state.verb = cmp.Or(state.verb, strings.TrimPrefix(text, "("))
		token := state
		token.text, token.from, token.to, token.next = text, at[0], at[1], &sqlToken{}
		token.previous.next, state.previous = &token, &token
		tokens = append(tokens, &token)
		switch {
		case text == "(":
			outer = append(outer, state)
			state.depth, state.function, state.position = state.depth+1, token.previous.text, 0
		case text == ",":
			state.position++
		case text == ")" && len(outer) > 0:
			state, outer = outer[len(outer)-1], outer[:len(outer)-1]
			state.previous = &token
		case naming.Among(text, sqlClauses):
			state.clause, state.depth = text, 0
		}
	}
	return tokens
}

func (t *sqlToken) isQuoted() bool { return len(t.text) > 1 && (t.text[0] == '\'' || t.text[0] == '"') }

func (t *sqlToken) isCompared() bool {
	p := t.previous
	return naming.Among(p.text, "= < > <= >= <> != LIKE ILIKE GLOB REGEXP RLIKE MATCH BETWEEN") ||
		p.text == "AND" && p.previous.previous != nil && p.previous.previous.text == "BETWEEN"
}

// isBound reports whether the token is an upper or a lower limit in a comparison.
func (t *sqlToken) isBound() bool {
	return t.isCompared() && naming.Among(t.previous.text, "< > <= >= BETWEEN AND")
}

func (t *sqlToken) isCount() bool {
	return naming.Among(t.previous.text, "LIMIT OFFSET") || t.clause == "LIMIT" && t.previous.text == ","
}

// isValue reports whether a placeholder in the token's place would stand for the same thing.
func (t *sqlToken) isValue(doubleQuotedText bool) bool {
	before, listed := t.previous.text, naming.Among(t.previous.text, "( ,") && t.depth > 0
	filters := naming.Among(t.clause, "WHERE ON HAVING SET VALUES CALL") || t.clause == ""
	switch {
	case t.text[0] == '\'':
		return t.isCompared() || t.isCount() || naming.Among(before, "|| + - ~ -> ->> THEN ELSE WHEN") || listed && t.clause != "INTO" ||
			(filters || t.clause == "SELECT") && naming.Among(before, "WHERE AND OR NOT SELECT ,")
	case t.text[0] == '"':
		return doubleQuotedText && t.next.text != "." && !strings.HasPrefix(t.next.text, ".") && (t.isCompared() || listed && t.clause == "VALUES")
	case t.text != string(holeMark) || t.next.text == "(" || t.next.isQuoted():
		return false
	case listed:
		return t.isInserted() && (before == "," || t.next.text == "," || t.hasOneColumn())
	}
	return t.isCompared() || t.isCount() || filters && naming.Among(before, "+ - * /")
}

// hasOneColumn reports whether the token follows `(column) VALUES (`.
func (t *sqlToken) hasOneColumn() bool {
	for _, want := range []string{"(", "VALUES", ")", "", "("} {
		if t = t.previous; t == nil || want != "" && t.text != want {
			return false
		}
	}
	return true
}

func (t *sqlToken) isInserted() bool { return t.clause == "VALUES" && t.depth == 1 }

const arithmetic = "+ - * / % %%"

// isCalculated reports whether the token is an operand of arithmetic.
func (t *sqlToken) isCalculated() bool {
	return naming.Among(t.previous.text, arithmetic) || naming.Among(t.next.text, arithmetic)
}

// name gives a word without its table and quotes.
func (t *sqlToken) name() string {
	return strings.Trim(t.text[strings.LastIndexByte(t.text, '.')+1:], "\"`")
}

// left returns the last token of what a value is compared with or assigned to, or nil.
func (t *sqlToken) left() *sqlToken {
	operator := t.previous
	switch {
	case t.isList():
		operator = operator.previous
	case operator.text == "AND" && t.isCompared():
		operator = operator.previous.previous
	case !t.isCompared():
		return nil
	}
	left := operator.previous
	if left != nil && left.text == "NOT" {
		left = left.previous
	}
	if left == nil || left.previous == nil {
		return nil
	}
	return left
}

// operand gives the function whose result a value is compared with, or else the last word
// on the left. It is empty for a condition in brackets.
func (t *sqlToken) operand() string {
	left := t.left()
	if left == nil {
		return ""
	}
	if left.text != ")" {
		return left.text
	}
	if naming.Among(left.function, sqlClauses+" AND OR NOT (") {
		return ""
	}
	return left.function
}

// isComputed reports whether a value is compared with an expression or its alias, to which SQLite gives no type.
func (t *sqlToken) isComputed() bool {
	left := t.left()
	if left == nil {
		return false
	}
	for earlier := left; earlier.previous != nil; earlier = earlier.previous {
		if earlier.previous.text == "AS" && earlier.name() == left.name() {
			return true
		}
	}
	return left.text == ")" && left.function != "CAST" || naming.Among(left.previous.text, arithmetic+" || ->>")
}

// column gives the column that the token is compared with or stored in, or "" if the query names none.
func (t *sqlToken) column() string {
	if left := t.left(); left != nil && left.text != ")" && !t.isComputed() {
		return left.name()
	}
	for listed := t; t.isInserted() && listed.previous != nil; listed = listed.previous {
		if listed.clause == "INTO" && listed.depth == 1 && listed.position == t.position && !naming.Among(listed.text, ", )") {
			return listed.name()
		}
	}
	return ""
}
