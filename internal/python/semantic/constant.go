package semantic

import (
	"slices"
	"strconv"
	"strings"

	"sentinel/internal/python/index"
	"sentinel/internal/python/syntax"
)

// maxSteps bounds the expressions that one question evaluates.
const maxSteps = 256

// Constant gives the value that an expression always has, or nil. See None.
// It follows imports and the variables of classes.
func (r Reader) Constant(m *index.Module, n syntax.Node) any {
	if c := Literal(n); c != nil || !n.OK() {
		return c
	}
	return (&evaluation{Reader: r}).constant(Expr{m, n})
}

// Text gives the string that an expression always is.
func (r Reader) Text(m *index.Module, n syntax.Node) (string, bool) {
	text, ok := r.Constant(m, n).(string)
	return text, ok
}

// IsFixed reports whether the source alone fixes an expression's value, even if
// not to one Constant: a choice between constants, a list of them, a float.
func (r Reader) IsFixed(m *index.Module, n syntax.Node) bool {
	return (&evaluation{Reader: r}).fixed(Expr{m, n})
}

type evaluation struct {
	Reader
	steps int
}

func (v *evaluation) constant(e Expr) any {
	if v.steps++; v.steps > maxSteps {
		return nil
	}
	e = v.Follow(e.Module, e.Node)
	if c := Literal(e.Node); c != nil {
		return c
	}
	part := func(n syntax.Node) any { return v.constant(e.At(n)) }
	switch first := e.First(); e.Kind() {
	case syntax.String, syntax.ConcatenatedString:
		return v.interpolated(e)
	case syntax.Binary:
		return Fold(e.Operator(), part(first), part(e.Field(syntax.FieldRight)))
	case syntax.Comparison:
		if right := first.Next().Next(); !right.Next().OK() {
			return Fold(e.Operator(), part(first), part(right))
		}
	case syntax.Unary:
		if e.Operator() == "-" {
			return Fold("-", int64(0), part(e.Field(syntax.FieldArgument)))
		}
	case syntax.Not:
		if truth, known := Truth(part(e.Field(syntax.FieldArgument))); known {
			return !truth
		}
	case syntax.Boolean:
		left := part(first)
		if truth, known := Truth(left); known && truth == (e.Operator() == "or") {
			return left
		} else if known {
			return part(e.Field(syntax.FieldRight))
		}
	case syntax.Conditional:
		if truth, known := Truth(part(first.Next())); known && truth {
			return part(first)
		} else if known {
			return part(first.Next().Next())
		}
	case syntax.Identifier, syntax.Attribute:
		return permissionBits(v.Name(e.Module, e.Node))
	}
	return nil
}

func (v *evaluation) interpolated(e Expr) any {
	var text any = ""
	for _, literal := range e.Literals() {
		for _, part := range literal.Parts {
			var next any = part.Text
			if part.Expression.OK() {
				if next = v.constant(e.At(part.Expression)); part.Conversion+part.Format != "" {
					return nil
				} else if i, ok := next.(int64); ok {
					next = strconv.FormatInt(i, 10)
				}
			}
			text = Fold("+", text, next)
		}
	}
	return text
}

// permissionBits knows the modes of the stat module, such as S_IWOTH and S_IRWXU.
func permissionBits(name string) any {
	mode, ok := strings.CutPrefix(name, "stat.S_I")
	if !ok {
		return nil
	} else if mode == "SVTX" {
		return int64(0o1000)
	}
	for shift, who := range []string{"OTH", "GRP", "USR"} {
		if bit := slices.Index([]string{"X" + who, "W" + who, "R" + who}, mode); bit >= 0 {
			return int64(1) << (3*shift + bit)
		} else if mode == "RWX"+who[:1] {
			return int64(7) << (3 * shift)
		}
	}
	return nil
}

func (v *evaluation) fixed(e Expr) bool {
	if v.steps++; v.steps > maxSteps {
		return false
	}
	e = v.Follow(e.Module, e.Node)
	all := func(parts ...syntax.Node) bool {
		return !slices.ContainsFunc(parts, func(part syntax.Node) bool { return !v.fixed(e.At(part)) })
	}
	switch e.Kind() {
	case syntax.Integer, syntax.Float, syntax.True, syntax.False, syntax.None, syntax.Token:
		return true
	case syntax.String, syntax.ConcatenatedString, syntax.Binary, syntax.Unary, syntax.Boolean,
		syntax.Tuple, syntax.ExpressionList, syntax.List, syntax.Set, syntax.Dict, syntax.Pair:
		return all(e.Children()...)
	case syntax.Interpolation:
		return all(e.First()) && all(slices.Collect(e.Find(syntax.FormatExpression))...)
	case syntax.FormatExpression:
		return all(e.First())
	case syntax.Conditional:
		return all(e.First(), e.First().Next().Next())
	case syntax.Identifier:
		bindings := Reaching(e.Module, e.Node)
		return e.Text() == "__file__" || len(bindings) > 0 && !slices.ContainsFunc(bindings, func(b index.Binding) bool { return !all(b.Value) })
	}
	return false
}
