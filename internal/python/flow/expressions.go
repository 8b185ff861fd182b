package flow

import (
	"cmp"
	"strings"

	"sentinel/internal/python/semantic"
	"sentinel/internal/python/syntax"
)

// eval never returns nil.
func (f *frame) eval(n syntax.Node) *Value {
	v := unknown
	if f.enter() {
		v = f.expression(n)
	}
	f.nesting--
	return v
}

// enter takes a step into nested code, and reports whether the limits allow it.
func (r *run) enter() bool {
	if r.nesting++; r.nesting > maxNesting || r.stopped.Load() {
		r.steps = maxSteps
	}
	r.steps++
	return r.steps < maxSteps
}

func (f *frame) expression(n syntax.Node) *Value {
	switch n.Kind() {
	case syntax.Identifier:
		return f.variable(n)
	case syntax.Attribute:
		return f.attribute(f.eval(n.First()), n.Name(), n)
	case syntax.Call:
		return f.call(n)
	case syntax.Subscript:
		return f.subscript(n)
	case syntax.String, syntax.ConcatenatedString:
		return f.literal(n)
	case syntax.Integer, syntax.Float, syntax.True, syntax.False, syntax.None:
		return scalar(n)
	case syntax.Assignment, syntax.AugmentedAssignment:
		return f.assignment(n)
	case syntax.Binary:
		left, right := n.First(), n.Field(syntax.FieldRight)
		return f.binary(n.Operator(), piece{f.eval(left), left}, piece{f.eval(right), right})
	case syntax.Unary:
		return f.unary(n)
	case syntax.Boolean, syntax.Not, syntax.Comparison:
		v, whenTrue, whenFalse := f.test(n)
		f.env = joinEnvs(whenTrue, whenFalse)
		return v
	case syntax.Conditional:
		return f.conditional(n)
	case syntax.Walrus:
		v := f.eval(n.Field(syntax.FieldValue))
		f.assign(n.First(), piece{v, n.Field(syntax.FieldValue)})
		return v
	case syntax.Parenthesized, syntax.Await, syntax.Type:
		return f.eval(n.First())
	case syntax.List, syntax.Tuple, syntax.Set, syntax.ExpressionList:
		return f.sequence(n)
	case syntax.Dict:
		return f.dictionary(n)
	case syntax.ListComprehension, syntax.SetComprehension, syntax.DictComprehension, syntax.Generator:
		return f.comprehension(n)
	case syntax.Lambda:
		return f.closure(n)
	case syntax.Yield:
		f.yields = join(f.yields, f.eval(n.First()))
		return unknown
	}
	f.evalChildren(n)
	return unknown
}

func (f *frame) evalChildren(n syntax.Node) {
	for child := n.First(); child.OK(); child = child.Next() {
		f.eval(child)
	}
}

func scalar(n syntax.Node) *Value { return folded(semantic.Literal(n)) }

// folded is a constant that was worked out, or else some number or truth value.
func folded(c any) *Value {
	if c == nil {
		return number
	}
	return constant(c)
}

func (f *frame) unary(n syntax.Node) *Value {
	if i, ok := f.eval(n.Field(syntax.FieldArgument)).constant.(int64); ok && n.Operator() == "-" {
		return constant(-i)
	}
	return number
}

func (f *frame) subscript(n syntax.Node) *Value {
	object, index := f.eval(n.First()), n.Field(syntax.FieldSubscript)
	if index.Kind() == syntax.Slice {
		return f.slice(object, index)
	}
	key := f.eval(index)
	if n.First().Name() == "Annotated" {
		return f.annotatedAlias(n, key)
	}
	if method := f.method(object, "__getitem__"); method != nil && object.Tainted() {
		return f.apply(method, &call{node: n, receiver: piece{object, n.First()}, args: []argument{{piece: piece{key, index}}}})
	}
	if n.Role() != syntax.FieldLeft {
		defer f.learnKey(object, key, n)
	}
	return f.withoutSeparator(f.lookUp(object, key, n), n.First(), key)
}

// lookUp is `object[key]`, where the model may know the key.
func (f *frame) lookUp(object, key *Value, n syntax.Node) *Value {
	v := object.entry(key)
	name, isText := key.constant.(string)
	if known, found := object.field("[" + name); found && isText && !known.maybe {
		return v
	}
	for _, r := range object.refs {
		if r.lib == nil {
			continue
		}
		family, _, _ := strings.Cut(name, "_")
		if at := cmp.Or(r.lib.Members["["+strings.ReplaceAll(name, ".", "_")+"]"], r.lib.Members["["+family+"_*]"]); at != nil {
			if r.lib.Source != nil && at.Source != nil {
				return f.libraryValue(at, n) // the model knows more of this entry than of the whole
			}
			v = join(v, f.libraryValue(at, n))
		}
		f.reach(r.lib.Members["__getitem__"], &call{node: n, receiver: piece{value: object}, args: []argument{{piece: piece{value: key}}}})
	}
	if isText && len(object.taints) > 0 {
		v = v.readUnder(f.at(n), readAs, name)
	}
	if isText {
		v = f.sourced(f.named(name), v, n)
	}
	return v
}
