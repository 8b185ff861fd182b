package semantic

import (
	"cmp"
	"strconv"
	"strings"

	"sentinel/internal/python/syntax"
)

// None is Python's None. A constant is a string (also for bytes), an int64, a bool or None, and nil stands for an unknown value.
type None struct{}

// Literal gives the constant that a node spells out, or nil.
func Literal(n syntax.Node) any {
	switch n.Kind() {
	case syntax.True, syntax.False:
		return n.Kind() == syntax.True
	case syntax.None:
		return None{}
	case syntax.Integer:
		if i, err := strconv.ParseInt(strings.TrimRight(n.Text(), "lL"), 0, 64); err == nil {
			return i
		}
	case syntax.String, syntax.ConcatenatedString:
		if text, ok := n.StringValue(); ok {
			return text
		}
	}
	return nil
}

// Truth gives a constant as a condition, if it is known.
func Truth(constant any) (truth, known bool) {
	switch c := constant.(type) {
	case bool:
		return c, true
	case int64:
		return c != 0, true
	case string:
		return c != "", true
	case None:
		return false, true
	}
	return false, false
}

// Fold applies a binary or comparison operator to two constants. It gives nil for what it cannot work out.
func Fold(operator string, a, b any) any {
	if positive, negated := Negation(operator); negated {
		if truth, known := Truth(Fold(positive, a, b)); known {
			return !truth
		}
		return nil
	}
	switch x := a.(type) {
	case int64:
		if y, ok := b.(int64); ok {
			return cmp.Or(foldOrder(operator, cmp.Compare(x, y)), foldIntegers(operator, x, y))
		}
	case string:
		if y, ok := b.(string); ok {
			return cmp.Or(foldOrder(operator, cmp.Compare(x, y)), foldStrings(operator, x, y))
		}
	}
	_, aIsFlag := a.(bool)
	_, bIsFlag := b.(bool)
	if (operator == "==" || operator == "is") && a != nil && b != nil && aIsFlag == bIsFlag { // True == 1, but True is not 1
		return a == b
	}
	return nil
}

// Negation gives the operator that "!=", "not in" or "is not" denies.
func Negation(operator string) (positive string, negated bool) {
	switch operator {
	case "!=", "<>":
		return "==", true
	case "not in":
		return "in", true
	case "is not":
		return "is", true
	}
	return operator, false
}

func foldOrder(operator string, order int) any {
	switch operator {
	case "==", "is":
		return order == 0
	case "<", "<=", ">", ">=":
		return order < 0 && operator[0] == '<' || order > 0 && operator[0] == '>' || order == 0 && len(operator) == 2
	}
	return nil
}

// foldIntegers folds integers that are small enough not to overflow.
func foldIntegers(operator string, x, y int64) any {
	const limit = 1 << 31
	switch {
	case max(x, y, -x, -y) >= limit:
	case operator == "+":
		return x + y
	case operator == "-":
		return x - y
	case operator == "*":
		return x * y
	case operator == "|":
		return x | y
	case operator == "&":
		return x & y
	case operator == "//" && x >= 0 && y > 0:
		return x / y
	case operator == "%" && x >= 0 && y > 0:
		return x % y
	}
	return nil
}

// maxText bounds a folded string, which a few assignments could double without end.
const maxText = 1 << 16

func foldStrings(operator, x, y string) any {
	switch {
	case operator == "+" && len(x)+len(y) <= maxText:
		return x + y
	case operator == "in":
		return strings.Contains(y, x)
	}
	return nil
}
