package policy

import (
	"cmp"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// invalid is the value of an operation on which Python would raise.
type invalid struct{}

func truthy(value any) bool {
	switch v := reflect.ValueOf(value); v.Kind() {
	case reflect.Invalid:
		return false
	case reflect.Slice, reflect.Map:
		return v.Len() > 0
	default:
		return !v.IsZero()
	}
}

func apply(operator string, a, b any) any {
	_, badA := a.(invalid)
	_, badB := b.(invalid)
	switch {
	case badA, operator == "or" && truthy(a), operator == "and" && !truthy(a):
		return a
	case badB, operator == "or", operator == "and":
		return b
	}
	switch operator {
	case "not":
		return !truthy(a)
	case "==", "is":
		return Same(a, b)
	case "!=", "is not":
		return !Same(a, b)
	case "in":
		return contains(b, a)
	case "not in":
		return apply("not", contains(b, a), nil)
	case "[":
		return index(a, b)
	}
	return calculate(operator, a, b)
}

// Same compares two values. OpenAI's metadata holds only strings, so "3" and
// "true" are the same as 3 and true.
func Same(a, b any) bool {
	x, xOK := number(a)
	y, yOK := number(b)
	_, aText := a.(string)
	_, bText := b.(string)
	switch {
	case aText && bText, a == nil, b == nil:
		return a == b
	case xOK && yOK:
		return x == y
	}
	return strings.EqualFold(fmt.Sprint(a), fmt.Sprint(b))
}

func number(value any) (float64, bool) {
	n, err := strconv.ParseFloat(fmt.Sprint(value), 64)
	return n, err == nil && !math.IsNaN(n)
}

func contains(whole, part any) any {
	switch whole := whole.(type) {
	case []any:
		return slices.ContainsFunc(whole, func(item any) bool { return Same(item, part) })
	case map[string]any:
		_, ok := whole[fmt.Sprint(part)]
		return ok
	case string:
		return strings.Contains(whole, fmt.Sprint(part))
	}
	return invalid{}
}

func index(whole, key any) any {
	switch whole := whole.(type) {
	case map[string]any:
		if value, ok := whole[fmt.Sprint(key)]; ok {
			if text, _ := value.(string); strings.EqualFold(text, "false") {
				return false
			}
			return value
		}
	case []any:
		if i, ok := key.(float64); ok && -float64(len(whole)) <= i && i < float64(len(whole)) {
			return whole[(int(i)+len(whole))%len(whole)]
		}
	}
	return invalid{}
}

func calculate(operator string, a, b any) any {
	x, xOK := number(a)
	y, yOK := number(b)
	s, sOK := a.(string)
	t, tOK := b.(string)
	order, results := cmp.Compare(x, y), map[string]any{"+": x + y, "-": x - y, "*": x * y}
	switch {
	case xOK && yOK && y != 0:
		results["/"], results["%"] = x/y, x-y*math.Floor(x/y)
	case xOK && yOK:
	case sOK && tOK:
		order, results = cmp.Compare(s, t), map[string]any{"+": s + t}
	default:
		return invalid{}
	}
	results["<"], results["<="], results[">"], results[">="] = order < 0, order <= 0, order > 0, order >= 0
	if result, ok := results[operator]; ok {
		return result
	}
	return invalid{}
}
