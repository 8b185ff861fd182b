package flow

import (
	"slices"
	"strings"

	"sentinel/internal/python/semantic"
	"sentinel/internal/python/syntax"
)

func (f *frame) binary(operator string, left, right piece) *Value {
	a, b := left.value, right.value
	_, isInt := a.constant.(int64)
	_, addsInt := b.constant.(int64)
	if isInt && addsInt {
		return folded(semantic.Fold(operator, a.constant, b.constant))
	}
	switch {
	case operator == "+" && (isInt || addsInt) && a.refs == nil && b.refs == nil && a.Tainted() != b.Tainted(): // no text can be added to a number
		return f.harmless(blend(a, b))
	case operator == "+" && (a.form == sequence || b.form == sequence):
		return a.extended(b)
	case operator == "+" && (a.form == str || b.form == str || a.Tainted() || b.Tainted()):
		return f.concat(left, right)
	case operator == "%" && (a.form == str || a.Tainted() || b.Tainted()):
		return f.percent(left, right)
	case operator == "/" && (a.refs != nil || b.Tainted() || a.Tainted()):
		f.noteBuilt(right.node)
		if a.refs == nil && (b.Tainted() || b.form == str) { // only a path is divided by text
			return some(joinPath(a, b), libraryRef(f.model.Find("pathlib.Path")))
		}
		return some(joinPath(a, b), refer(a.refs...))
	case operator == "|" && (a.form == mapping || b.form == mapping):
		return a.updated(b)
	case operator == "-" && a.form != sequence, a.fixed && b.fixed:
		return number
	}
	return blend(a, b)
}

// joinPath joins paths. Unlike in a text, what stands before a tainted part is no help: an absolute part discards it.
// Of parts that are tainted alike, the last one's trail is kept, since a check on an earlier one does not confine it.
func joinPath(parts ...*Value) *Value {
	var texts []string
	v := &Value{form: str, fixed: true}
	for i, part := range parts {
		if i > 0 {
			part = part.marked(inFolder|joined, 0)
		}
		v.taints, v.fixed = mergeAll(part.allTaints(), v.taints), v.fixed && part.fixed
		texts = append(texts, part.Text())
	}
	v.text = clip(strings.Join(texts, "/"))
	return v.sealed().marked(0, normalised|parsed|upload)
}

// compare folds a comparison of two values.
func compare(operator string, a, b *Value) *Value {
	if positive, negated := semantic.Negation(operator); negated {
		return not(compare(positive, a, b))
	}
	switch {
	case a.constant == nil:
		return number
	case b.constant != nil:
		return folded(semantic.Fold(operator, a.constant, b.constant))
	case operator == "in":
		return contains(b, a)
	}
	return number
}

func contains(whole, part *Value) *Value {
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
