package policy

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	escapeSyntax = `\\(?:x[[:xdigit:]]{2}|u[[:xdigit:]]{4}|U[[:xdigit:]]{8}|.)`
	// tokenSyntax finds a class, an escape, the start of a group, a count with no minimum, or a character past ASCII.
	tokenSyntax  = `\[\^?\]?(?:\\.|[^\]\\])*\]|` + escapeSyntax + `|\((?:\?(?:#[^)]*\)|P<[^>]+>|(?:P=|\()[^)?]+\))?)?|\{,\d*\}|[^\x00-\x7f]`
	memberSyntax = `(` + escapeSyntax + `|.)(?:-(` + escapeSyntax + `|.))?`

	// Python's \w takes every kind of number, and no combining mark, such as the one that ends many an emoji.
	wordMembers    = `_\p{L}\p{N}`
	nonWordMembers = `\p{M}\p{S}\p{Z}\p{C}\p{Pd}\p{Ps}\p{Pe}\p{Pi}\p{Pf}\p{Po}‿⁀⁔︳︴﹍﹎﹏＿`
	word           = `[` + wordMembers + `]`

	// oddLetters fold to a letter that the engines do not all count as their other case.
	oddLetters = "µİıſςϐϑϕϖϰϱϵẛ"
)

// translator rewrites a pattern of Python's for one of the two engines.
type translator struct {
	folded bool // the text will be folded
	wide   bool // the engine is the backtracking one, which gets text that is not ASCII

	groups  []string // the names of those met so far
	classes bool     // \w, \d, \s or \b was met
}

func (t *translator) pattern(source string) string {
	tokens := tokenSyntax
	if regexp.MustCompile(`^\(\?\w*x\w*\)`).MatchString(source) {
		tokens += `|#[^\n]*`
	}
	return regexp.MustCompile(`(?s)`+tokens).ReplaceAllStringFunc(source, t.token)
}

func (t *translator) token(token string) string {
	if r, ok := character(token); ok && r >= utf8.RuneSelf && t.folded && utf8.ValidRune(r) {
		return fold(string(r))
	}
	switch token[0] {
	case '[':
		return t.class(token)
	case '(':
		return t.group(token)
	case '#':
		return ""
	case '{':
		return "{0" + token[1:]
	}
	switch {
	case token == `\Z`:
		return `\z`
	case t.wide && (token == `\w` || token == `\W`):
		return "[" + t.member(token) + "]"
	case t.wide && token == `\b`:
		return `(?:(?<=` + word + `)(?!` + word + `)|(?<!` + word + `)(?=` + word + `))`
	case t.wide && token == `\B`:
		return `(?:(?<=` + word + `)(?=` + word + `)|(?<!` + word + `)(?!` + word + `))`
	}
	return t.member(token)
}

// group replaces names by numbers, since the backtracking engine would count named groups last.
func (t *translator) group(token string) string {
	number := func(name string) string {
		if i := slices.Index(t.groups, name); i >= 0 {
			return strconv.Itoa(i + 1)
		}
		return name
	}
	switch {
	case token == "(" || strings.HasPrefix(token, "(?P<"):
		t.groups = append(t.groups, strings.TrimSuffix(strings.TrimPrefix(token, "(?P<"), ">"))
		return "("
	case strings.HasPrefix(token, "(?P="):
		return `\k<` + number(token[4:len(token)-1]) + ">"
	case strings.HasPrefix(token, "(?("):
		return "(?(" + number(token[3:len(token)-1]) + ")"
	}
	return token
}

// class rewrites a [...], and adds what its odd letters fold to.
func (t *translator) class(token string) string {
	members, negated := strings.CutPrefix(token[1:len(token)-1], "^")
	var out strings.Builder
	if out.WriteByte('['); negated {
		out.WriteByte('^')
	}
	for _, m := range regexp.MustCompile(`(?s)`+memberSyntax).FindAllStringSubmatch(members, -1) {
		out.WriteString(t.member(m[1]))
		low, _ := character(m[1])
		high := low
		if m[2] != "" {
			out.WriteString("-" + t.member(m[2]))
			high, _ = character(m[2])
		}
		for _, r := range oddLetters {
			if t.folded && low <= r && r <= high {
				out.WriteString(fold(string(r)))
			}
		}
	}
	return out.String() + "]"
}

// member rewrites a character or an escape, as it would stand in a class.
func (t *translator) member(token string) string {
	t.classes = t.classes || len(token) == 2 && token[0] == '\\' && strings.Contains("wWdDsSbB", token[1:])
	switch r, ok := character(token); {
	case ok:
		return fmt.Sprintf(`\x{%x}`, r)
	case t.wide && token == `\w`:
		return wordMembers
	case t.wide && token == `\W`:
		return nonWordMembers
	}
	return token
}

// character returns the one character that a token stands for, unless that is by an escape such as \n or \0.
func character(token string) (rune, bool) {
	rest, escaped := strings.CutPrefix(token, `\`)
	if r, size := utf8.DecodeRuneInString(rest); size == len(rest) {
		return r, !escaped || r >= utf8.RuneSelf || !unicode.In(r, unicode.Letter, unicode.Digit)
	}
	code, err := strconv.ParseInt(rest[1:], 16, 32)
	return rune(code), escaped && err == nil
}
