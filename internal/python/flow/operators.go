package flow

import (
	"cmp"
	"slices"
	"strings"

	"sentinel/internal/python/syntax"
)

func (f *frame) binary(operator string, left, right piece) *Value {
	a, b := left.value, right.value
	x, isInt := a.constant.(int64)
	if y, ok := b.constant.(int64); ok && isInt {
		return arithmetic(operator, x, y)
	}
	switch {
	case operator == "+" && (a.form == sequence || b.form == sequence):
		return a.extended(b)
	case operator == "+" && (a.form == str || b.form == str || a.Tainted() || b.Tainted()):
		return f.concat(left, right)
	case operator == "%" && (a.form == str || a.Tainted() || b.Tainted()):
		return f.percent(left, right)
	case operator == "/" && (a.refs != nil || b.Tainted() || a.Tainted()):
		f.noteBuilt(right.node)
		return some(joinPath(a, b), refer(a.refs...))
	case operator == "|" && (a.form == mapping || b.form == mapping):
		return a.updated(b)
	case operator == "-" && a.form != sequence, a.fixed && b.fixed:
		return number
	}
	return blend(a, b)
}

// arithmetic folds integers that are small enough not to overflow.
func arithmetic(operator string, x, y int64) *Value {
	const limit = 1 << 31
	if max(x, y, -x, -y) >= limit {
		return number
	}
	switch {
	case operator == "+":
		return constant(x + y)
	case operator == "-":
		return constant(x - y)
	case operator == "*":
		return constant(x * y)
	case operator == "//" && x >= 0 && y > 0:
		return constant(x / y)
	case operator == "%" && x >= 0 && y > 0:
		return constant(x % y)
	}
	return number
}

// joinPath joins paths. Unlike in a text, what stands before a tainted part is no help: an absolute part discards it.
func joinPath(parts ...*Value) *Value {
	var texts []string
	v := &Value{form: str, fixed: true}
	for _, part := range parts {
		v.taints, v.fixed = merge(v.taints, part.allTaints()), v.fixed && part.fixed
		texts = append(texts, part.Text())
	}
	v.text = clip(strings.Join(texts, "/"))
	return v.sealed().marked(0, normalised|parsed|upload)
}

// compare folds a comparison of two values.
func compare(operator string, a, b *Value) *Value {
	if positive, negated := negation(operator); negated {
		return not(compare(positive, a, b))
	}
	if a.constant == nil {
		return number
	}
	if operator == "in" {
		return contains(b, a)
	}
	order, ordered := orderOf(a.constant, b.constant)
	switch {
	case b.constant == nil:
	case operator == "==" || operator == "is":
		if ordered || a.constant == b.constant || isFlag(a) == isFlag(b) {
			return constant(a.constant == b.constant)
		}
	case ordered:
		return constant(order < 0 && operator[0] == '<' || order > 0 && operator[0] == '>' || order == 0 && len(operator) == 2)
	}
	return number
}

func isFlag(v *Value) bool {
	_, is := v.constant.(bool)
	return is
}

func negation(operator string) (positive string, negated bool) {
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

func orderOf(a, b any) (order int, ordered bool) {
	switch x := a.(type) {
	case int64:
		y, ok := b.(int64)
		return cmp.Compare(x, y), ok
	case string:
		y, ok := b.(string)
		return cmp.Compare(x, y), ok
	}
	return 0, false
}

func contains(whole, part *Value) *Value {
	text, isText := whole.constant.(string)
	if sub, ok := part.constant.(string); ok && isText {
		return constant(strings.Contains(text, sub))
	}
	if whole.form != sequence || !whole.closed || len(whole.items) == 0 ||
		slices.ContainsFunc(whole.items, func(item *Value) bool { return item.constant == nil }) {
		return number
	}
	return constant(slices.ContainsFunc(whole.items, func(item *Value) bool { return item.constant == part.constant }))
}

func not(v *Value) *Value {
	if truth, known := v.Truth(); known {
		return constant(!truth)
	}
	return number
}

// slice is `v[from:to]`.
func (f *frame) slice(v *Value, n syntax.Node) *Value {
	length := len(v.items)
	text, isText := v.constant.(string)
	if isText {
		length = len(text)
	}
	bounds, known := [2]int{0, length}, strings.Count(n.Text(), ":") == 1 && (v.closed || isText && isASCII(text))
	for bound := range n.Each() {
		i, ok := f.eval(bound).constant.(int64)
		if known = known && ok; i < 0 {
			i += int64(length)
		}
		bounds[min(bound.Span().Start-n.Span().Start, 1)] = min(max(int(i), 0), length)
	}
	from, to := bounds[0], max(bounds[0], bounds[1])
	switch {
	case known && isText:
		return constant(text[from:to])
	case v.form != sequence:
		return v.derived()
	case known:
		return list(v.items[from:to]...)
	}
	return listOf(v.element())
}

func isASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r > 127 })
}
