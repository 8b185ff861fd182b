package ci

import (
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// contexts holds what a workflow's expressions can name, by dotted path in lower case. Every value is
// text, and what is absent is empty, as a secret is for a pull request from a fork.
type contexts map[string]string

var (
	embedded = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?s)\$\{\{(.*?)\}\}`) })
	tokens   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`'(?:[^']|'')*'|[\w.-]+|[=!<>]=|&&|\|\||\S`) })
)

// fill replaces each ${{ }} in a text by its value.
func (c contexts) fill(text string) string {
	room := maxFile
	return embedded().ReplaceAllStringFunc(text, func(whole string) string {
		value := c.value(whole[3 : len(whole)-2])
		if room -= len(value); room < 0 {
			return ""
		}
		return value
	})
}

// holds evaluates an `if`, which may leave its braces out.
func (c contexts) holds(condition string) bool {
	if strings.Contains(condition, "${{") {
		return truthy(strings.TrimSpace(c.fill(condition)))
	}
	return condition == "" || truthy(c.value(condition))
}

func truthy(value string) bool { return value != "" && value != "false" && value != "0" }

func (c contexts) value(source string) string {
	e := expression{c, tokens().FindAllString(source, 200)}
	return e.or()
}

// expression evaluates tokens as it parses them. What it cannot parse is empty.
type expression struct {
	contexts
	rest []string
}

func (e *expression) take(token string) bool {
	found := len(e.rest) > 0 && e.rest[0] == token
	if found {
		e.rest = e.rest[1:]
	}
	return found
}

func (e *expression) or() string {
	left := e.and()
	for e.take("||") {
		if right := e.and(); !truthy(left) {
			left = right
		}
	}
	return left
}

func (e *expression) and() string {
	left := e.comparison()
	for e.take("&&") {
		if right := e.comparison(); truthy(left) {
			left = right
		}
	}
	return left
}

func (e *expression) comparison() string {
	left := e.operand()
	if equal := e.take("=="); equal || e.take("!=") {
		return strconv.FormatBool(strings.EqualFold(left, e.operand()) == equal)
	}
	return left
}

func (e *expression) operand() string {
	switch {
	case len(e.rest) == 0:
		return ""
	case e.take("!"):
		return strconv.FormatBool(!truthy(e.operand()))
	case e.take("("):
		defer e.take(")")
		return e.or()
	}
	token := e.rest[0]
	e.rest = e.rest[1:]
	switch {
	case len(token) > 1 && token[0] == '\'':
		return strings.ReplaceAll(token[1:len(token)-1], "''", "'")
	case token[0] >= '0' && token[0] <= '9' || token == "true" || token == "false":
		return token
	case e.take("("):
		var args []string
		for len(e.rest) > 0 && !e.take(")") {
			args = append(args, e.or())
			e.take(",")
		}
		return call(strings.ToLower(token), append(args, "", ""))
	}
	for e.take("[") {
		token += "." + e.or()
		if e.take("]"); len(e.rest) > 0 && e.rest[0][0] == '.' {
			token, e.rest = token+e.rest[0], e.rest[1:]
		}
	}
	return e.contexts[strings.ToLower(token)]
}

// call gives a function's value in a job that has gone well so far.
func call(function string, args []string) string {
	a, b := strings.ToLower(args[0]), strings.ToLower(args[1])
	switch function {
	case "always", "success":
		return "true"
	case "contains":
		return strconv.FormatBool(strings.Contains(a, b))
	case "startswith":
		return strconv.FormatBool(strings.HasPrefix(a, b))
	case "endswith":
		return strconv.FormatBool(strings.HasSuffix(a, b))
	case "fromjson":
		return args[0]
	}
	return ""
}
