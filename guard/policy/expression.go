package policy

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const maxExpression = 2000

// Expression is a transition's guard: Python's comparisons, logic and
// arithmetic over literals, lists and the names in a request's metadata.
type Expression struct{ eval term }

// term computes a JSON value, or invalid{} where Python would raise.
type term func(names map[string]any) any

// Holds evaluates the expression. One that Python would raise on does not hold.
func (e *Expression) Holds(names map[string]any) bool { return truthy(e.eval(names)) }

// UnmarshalText parses an expression.
func (e *Expression) UnmarshalText(text []byte) error {
	if len(text) > maxExpression {
		return fmt.Errorf("it is longer than %d characters", maxExpression)
	}
	token := regexp.MustCompile(`'[^'\\]*'|"[^"\\]*"|\d+\.\d+|\w+|[=!<>]=|\S`)
	p := parser{tokens: token.FindAllString(string(text), -1)}
	if e.eval = p.or(); len(p.tokens) > 0 {
		p.fail()
	}
	return p.err
}

type parser struct {
	tokens []string
	err    error
}

func (p *parser) fail() {
	if p.err == nil && len(p.tokens) == 0 {
		p.err = errors.New("it ends too early")
	} else if p.err == nil {
		p.err = fmt.Errorf("%.30q is unexpected: a guard has only names, literals, lists, comparisons, arithmetic, and, or, not", p.tokens[0])
	}
	p.tokens = nil
}

// take consumes the first of the operators that comes next, which may be of two words.
func (p *parser) take(operators ...string) string {
	for _, operator := range operators {
		if words := strings.Fields(operator); len(p.tokens) >= len(words) && slices.Equal(p.tokens[:len(words)], words) {
			p.tokens = p.tokens[len(words):]
			return operator
		}
	}
	return ""
}

func (p *parser) chain(operand func() term, operators ...string) term {
	result := operand()
	for operator := p.take(operators...); operator != ""; operator = p.take(operators...) {
		result = binary(operator, result, operand())
	}
	return result
}

func binary(operator string, left, right term) term {
	return func(names map[string]any) any { return apply(operator, left(names), right(names)) }
}

func constant(value any) term { return func(map[string]any) any { return value } }

func (p *parser) or() term      { return p.chain(p.and, "or") }
func (p *parser) and() term     { return p.chain(p.not, "and") }
func (p *parser) sum() term     { return p.chain(p.product, "+", "-") }
func (p *parser) product() term { return p.chain(p.member, "*", "/", "%") }

func (p *parser) not() term {
	if p.take("not") != "" {
		return binary("not", p.not(), constant(nil))
	}
	next := func() string { return p.take("==", "!=", "<=", ">=", "<", ">", "in", "not in", "is not", "is") }
	left, all := p.sum(), term(nil)
	for operator := next(); operator != ""; operator = next() {
		right := p.sum()
		if link := binary(operator, left, right); all == nil {
			all = link
		} else {
			all = binary("and", all, link)
		}
		left = right
	}
	if all == nil {
		return left
	}
	return all
}

func (p *parser) member() term {
	result := p.atom()
	for p.take("[") != "" {
		if result = binary("[", result, p.or()); p.take("]") == "" {
			p.fail()
		}
	}
	return result
}

func (p *parser) atom() term {
	switch opening := p.take("-", "(", "["); {
	case opening == "-":
		return binary("-", constant(0.0), p.member())
	case opening != "":
		return p.list(map[string]string{"(": ")", "[": "]"}[opening])
	case len(p.tokens) == 0 || !isWord(p.tokens[0]):
		p.fail()
		return nil
	}
	word := p.tokens[0]
	p.tokens = p.tokens[1:]
	if value, ok := map[string]any{"True": true, "true": true, "False": false, "false": false, "None": nil}[word]; ok {
		return constant(value)
	}
	if number, err := strconv.ParseFloat(word, 64); err == nil && word[0] <= '9' {
		return constant(number)
	}
	if word[0] == '"' || word[0] == '\'' {
		return constant(word[1 : len(word)-1])
	}
	return func(names map[string]any) any { return apply("[", names, word) }
}

func isWord(token string) bool {
	c := token[0]
	return c == '_' || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z' || len(token) > 1 && (c == '"' || c == '\'')
}

// list reads up to the closing bracket: a list, a tuple or a group.
func (p *parser) list(closing string) term {
	var items []term
	comma := true
	for p.take(closing) == "" {
		if !comma || len(p.tokens) == 0 {
			p.fail()
			return nil
		}
		items = append(items, p.or())
		comma = p.take(",") != ""
	}
	if closing == ")" && len(items) == 1 && !comma {
		return items[0]
	}
	return func(names map[string]any) any {
		values := make([]any, len(items))
		for i, item := range items {
			values[i] = item(names)
		}
		return values
	}
}
