package sql

import (
	"cmp"
	"strings"

	"sentinel/fixer/codemod/fix"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/rewrite"
)

// token is a word, an operator, a quoted run, a placeholder or a hole, with what surrounds it.
type token struct {
	text     string // in upper case
	from, to int
	verb     string // the statement's first word
	clause   string // the last keyword that opens a clause
	depth    int    // of brackets within that clause
	function string // the word before the innermost bracket
	position int    // among the items in that bracket
	previous *token
	next     *token
}

var lexeme = fix.Pattern(`(?s)--[^\n\x01]*|/\*.*?\*/|'(?:[^'\x01]|'')*'|"(?:[^"\x01]|"")*"|` + "`[^`\x01]*`" +
	`|%\(\w+\)s|%%|%s|::|[:$]\w+|[\w\x00\x02.[:^ascii:]]+|[<>!]=|<>|->>?|\|\||\S`)

const clauses = "SELECT FROM JOIN ON WHERE GROUP HAVING ORDER LIMIT OFFSET INTO UPDATE SET VALUES RETURNING CALL"

// scan splits a query into tokens, without its comments.
func scan(content string) []*token {
	var tokens []*token
	var outer []token
	state := token{previous: &token{}}
	for _, at := range lexeme().FindAllStringIndex(content, -1) {
		text := strings.ToUpper(content[at[0]:at[1]])
		if text[0] == rewrite.BranchMark {
			state, outer = token{previous: &token{}}, nil
			continue
		}
		if (strings.HasPrefix(text, "--") || strings.HasPrefix(text, "/*")) && !strings.ContainsRune(text, rewrite.HoleMark) {
			continue
		}
		state.verb = cmp.Or(state.verb, strings.TrimPrefix(text, "("))
		t := state
		t.text, t.from, t.to, t.next = text, at[0], at[1], &token{}
		t.previous.next, state.previous = &t, &t
		tokens = append(tokens, &t)
		switch {
		case text == "(":
			outer = append(outer, state)
			state.depth, state.function, state.position = state.depth+1, t.previous.text, 0
		case text == ",":
			state.position++
		case text == ")" && len(outer) > 0:
			state, outer = outer[len(outer)-1], outer[:len(outer)-1]
			state.previous = &t
		case naming.Among(text, clauses):
			state.clause, state.depth = text, 0
		}
	}
	return tokens
}

func (t *token) isQuoted() bool { return len(t.text) > 1 && (t.text[0] == '\'' || t.text[0] == '"') }

// comparisons are what may stand before a number that is compared.
const comparisons = "= < > <= >= <> != BETWEEN AND"

func (t *token) isCompared() bool {
	p := t.previous
	return naming.Among(p.text, comparisons+" LIKE ILIKE GLOB REGEXP RLIKE MATCH") && p.text != "AND" ||
		p.text == "AND" && p.previous.previous != nil && p.previous.previous.text == "BETWEEN"
}

// isBound reports whether the token is an upper or a lower limit in a comparison.
func (t *token) isBound() bool {
	return t.isCompared() && naming.Among(t.previous.text, "< > <= >= BETWEEN AND")
}

func (t *token) isCount() bool {
	return naming.Among(t.previous.text, "LIMIT OFFSET") || t.clause == "LIMIT" && t.previous.text == ","
}

// isValue reports whether a placeholder in the token's place would stand for the same thing.
func (t *token) isValue(doubleQuotedText bool) bool {
	before, listed := t.previous.text, naming.Among(t.previous.text, "( ,") && t.depth > 0
	filters := naming.Among(t.clause, "WHERE ON HAVING SET VALUES CALL") || t.clause == ""
	switch {
	case t.text[0] == '\'':
		return t.isCompared() || t.isCount() || naming.Among(before, "|| + - ~ -> ->> THEN ELSE WHEN") || listed && t.clause != "INTO" ||
			(filters || t.clause == "SELECT") && naming.Among(before, "WHERE AND OR NOT SELECT ,")
	case t.text[0] == '"':
		return doubleQuotedText && t.next.text != "." && !strings.HasPrefix(t.next.text, ".") && (t.isCompared() || listed && t.clause == "VALUES")
	case t.text != string(rewrite.HoleMark) || t.next.text == "(" || t.next.isQuoted():
		return false
	case listed:
		return t.isInserted() && (before == "," || t.next.text == "," || t.hasOneColumn())
	}
	return t.isCompared() || t.isCount() || filters && naming.Among(before, "+ - * /")
}

// hasOneColumn reports whether the token follows `(column) VALUES (`.
func (t *token) hasOneColumn() bool {
	for _, want := range []string{"(", "VALUES", ")", "", "("} {
		if t = t.previous; t == nil || want != "" && t.text != want {
			return false
		}
	}
	return true
}

func (t *token) isInserted() bool { return t.clause == "VALUES" && t.depth == 1 }

const arithmetic = "+ - * / % %%"

// name gives a word without its table and quotes.
func (t *token) name() string {
	return strings.Trim(t.text[strings.LastIndexByte(t.text, '.')+1:], "\"`")
}

// left returns the last token of what a value is compared with or assigned to, or nil.
func (t *token) left() *token {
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

// isSought reports whether rows are picked for being equal to the token, so that none is for a value that no row has.
func (t *token) isSought() bool {
	return t.previous.text == "=" && naming.Among(t.clause, "WHERE ON") && !t.isNegated() && naming.Among(t.next.text+".", ". AND. OR. ;. ). ORDER. GROUP. LIMIT. RETURNING. FOR.")
}

// isNegated reports whether an earlier word may turn the token's condition round, or make a value of it.
func (t *token) isNegated() bool {
	for earlier := t.previous; earlier.previous != nil; earlier = earlier.previous {
		if earlier.text == "NOT" && earlier.previous.text != "IS" || earlier.text == "CASE" {
			return true
		}
	}
	return false
}

// isTable reports whether the token stands where a statement names a table.
func (t *token) isTable() bool {
	return naming.Among(t.previous.text, "FROM JOIN UPDATE INTO") && t.text != "SET" || t.clause == "FROM" && t.previous.text == "," && t.depth == 0
}

// isAlias reports whether the token gives a name to what is selected, with or without AS.
func (t *token) isAlias() bool {
	return t.previous.text == "AS" || t.clause == "SELECT" && naming.Among(t.next.text, ", FROM") && !naming.Among(t.previous.text, "SELECT DISTINCT , ( "+arithmetic)
}

// column gives the column that the token is compared with or stored in, or "" if the query names none.
func (t *token) column() string {
	if left := t.left(); left != nil && left.text != ")" && !naming.Among(left.previous.text, arithmetic+" || -> ->> ::") {
		return left.name()
	}
	for listed := t; t.isInserted() && listed.previous != nil; listed = listed.previous {
		if listed.clause == "INTO" && listed.depth == 1 && listed.position == t.position && !naming.Among(listed.text, ", )") {
			return listed.name()
		}
	}
	return ""
}
