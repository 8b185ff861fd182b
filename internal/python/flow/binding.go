package flow

import (
	"slices"

	"sentinel/internal/python/flow/model"
	"sentinel/internal/python/syntax"
)

// binding stands between a call and the summary that serves it. The summary is computed for shapes,
// whose taints have slots in place of trails, so that it serves every call of that shape.
type binding struct {
	shapes  []input
	actuals [][]actual // by slot
	key     string     // of the shapes
	// coarse says that the shapes leave out all that is known of the inputs but one taint each.
	coarse    bool
	inputOnly bool // as in mode

	call   place
	callee string
	given  []input // as in summary
}

// actual is a caller's taint that stands behind a slot.
type actual struct {
	taint
	node syntax.Node
	// hidden are the rules for which it is safe, where its shape does not say so.
	hidden ruleSet
}

// A query follows calls in detail, with their constants, texts and fields, only within a budget, which
// shrinks with its depth. So its work has a bound, however the code calls itself. Past that it uses
// coarse summaries, of which a function has one for each input and class of taint.
const (
	maxDepth = 10   // of calls
	maxSpent = 4000 // steps on the calls that a query of depth 0 makes, with theirs
	// bytesPerStep estimates a function's steps from its length.
	bytesPerStep = 16
)

func (f *frame) callQuery(fn *function, b binding) query {
	q := query{about: aCall, place: fn.place, name: b.key, mode: mode{depth: maxDepth + 1, outsider: f.outsider, inputOnly: b.inputOnly}}
	if !b.inputOnly {
		q.fixedPath = f.situation().fixedPath
	}
	if !b.coarse {
		q.depth = f.depth + 1
	}
	return q
}

// affords reports whether a call is within the budget. Data that no outsider chooses gets a smaller one, and recursion none.
func (f *frame) affords(fn *function, inputs []input) bool {
	var kinds kindSet
	for _, in := range inputs {
		kinds |= some(in.value).kinds
	}
	depth := int(f.situation().depth)
	if kinds&(f.model.Outside|yieldsTaint) == 0 {
		depth *= 3
	}
	span := fn.node.Span()
	return depth < maxDepth && (depth == 0 || fn.place != f.place) && f.spent+min(depth, 1)*(span.End-span.Start)/bytesPerStep < maxSpent/(depth+1)
}

// keepsChanging reports whether a call within a cycle has yet another shape after the first rounds. Each would add a member to the cycle.
func (f *frame) keepsChanging(fn *function, b binding) bool {
	return (f.runs >= exactVersions || f.depth > 0) && !slices.Contains(f.cyclic, f.callQuery(fn, b)) &&
		slices.ContainsFunc(f.cyclic, func(q query) bool { return q.place == fn.place })
}

// slot puts taints behind a new slot, and returns its bit. The last slot takes all that are left.
func (b *binding) slot(behind ...actual) slotSet {
	if len(b.actuals) < maxSlots {
		b.actuals = append(b.actuals, nil)
	}
	last := len(b.actuals) - 1
	b.actuals[last] = append(b.actuals[last], behind...)
	return 1 << last
}

func (b binding) keyed() binding {
	key := make([]byte, 0, 256)
	for _, in := range b.shapes {
		if key = append(append(key, in.name...), '='); in.value != nil {
			key = in.value.shape(key)
		}
	}
	b.key = string(key)
	return b
}

// detailed keeps all that is known of the inputs.
func (e *Engine) detailed(inputs []input) (b binding) {
	b.shapes = make([]input, 0, len(inputs))
	for _, in := range inputs {
		v := in.value
		if v != nil {
			v = v.trimmed(2).retaint(func(t taint) taint {
				return taint{kind: e.standIns[t.kind], traits: t.traits &^ (built | inFolder), safe: t.safe, slots: b.slot(actual{taint: t, node: in.node})}
			})
		}
		b.shapes = append(b.shapes, input{in.name, piece{value: v}})
	}
	return b.keyed()
}

// trimmed drops what makes large objects differ without bearing on taint: their
// untainted attributes that are not objects themselves, and their deep structure.
func (v *Value) trimmed(depth int) *Value {
	if v.size <= maxHops {
		return v
	}
	if depth == 0 {
		return v.flat()
	}
	next := v.mapParts(func(part *Value) *Value { return part.trimmed(depth - 1) })
	next.fields = slices.DeleteFunc(next.fields, func(f field) bool {
		return f.key[0] == '.' && f.value.kinds == 0 && f.value.refs == nil && len(v.taints) == 0
	})
	return next.sealed()
}

// blank is a coarse binding in which nothing is known of any input.
func (f *frame) blank(fn *function, inputs []input) binding {
	b := binding{coarse: true, shapes: make([]input, 0, len(inputs))}
	for i, in := range inputs {
		v := unknown
		if i == 0 && fn.binding == classMethod {
			v = refer(ref{is: isClass, place: fn.class})
		} else if i == 0 && fn.hasSelf() {
			v = f.self(fn.class)
		}
		b.shapes = append(b.shapes, input{in.name, piece{value: v}})
	}
	return b
}

// callCoarsely follows each taint of a call on its own, and joins the outcomes.
func (f *frame) callCoarsely(fn *function, c *call, inputs []input) *Value {
	var bindings []binding
	sourcesDone := f.inputOnly
	for i, in := range inputs {
		if in.value == nil || !in.value.carries() {
			continue
		}
		bindings = append(bindings, f.coarse(fn, inputs, i, c)...)
		if holder := in.value.sourceHolder(); holder != nil && !f.inputOnly && (i > 0 || !fn.hasSelf()) {
			b := f.blank(fn, inputs)
			b.shapes[i].value = holder
			bindings, sourcesDone = append(bindings, b.keyed()), true
		}
	}
	if bindings == nil {
		return f.callAlone(fn, c, inputs)
	}
	result := f.anyOf(len(bindings), func(i int) *Value { return f.instantiate(fn, bindings[i], c, inputs) })
	if sourcesDone || f.env == nil {
		return result
	}
	for i, in := range inputs {
		if slices.Contains(fn.changes, in.name) && isPath(in.node) {
			inputs[i].value = f.eval(in.node)
		}
	}
	if own := f.applyOwn(fn, inputs).returns; own != nil && own.Tainted() {
		return join(result, own)
	}
	return result
}

// coarse makes a binding for each class of taint in one input. An object is taken to be tainted as a
// whole, which reaches far and proves little, so that is done only for outside data.
func (f *frame) coarse(fn *function, inputs []input, i int, c *call) (bindings []binding) {
	v, classes := inputs[i].value, make([]taint, 0, maxTaints) // one for each binding
	isObject := len(v.taints) == 0 && v.form == other
	for _, t := range v.allTaints() {
		if isObject && f.model.Outside&(1<<t.kind) == 0 || f.inputOnly && t.slots == 0 {
			continue
		}
		if inAttribute := v.form == other && !isCovered(t, v.taints); inAttribute || v.form == str && v.Lead() != "" && !isStatement(v.Lead()) {
			t = t.doubted(Approximated, f.at(c.node), fn.node.Name())
			t.traits &^= segment // of the part, and not of the whole
		}
		class := taint{kind: f.standIns[t.kind], traits: t.traits & (parsed | upload | segment), slots: 1}
		if t.traits&escaped != 0 { // decoding would undo it
			class.safe = t.safe
		}
		if !slices.Contains(classes, class) {
			b := f.coarseBinding(fn, inputs, coarseShape{input: i, class: class, form: v.outline()})
			b.actuals = make([][]actual, 1)
			classes, bindings = append(classes, class), append(bindings, b)
		}
		behind := &bindings[slices.Index(classes, class)].actuals[0]
		*behind = append(*behind, actual{t, inputs[i].node, t.safe &^ class.safe})
	}
	return bindings
}

// coarseShape is all that tells apart the coarse bindings of a function that captures nothing.
type coarseShape struct {
	input int
	class taint
	form  form          // of the container that holds the taint
	base  *model.Member // as in self
}

// coarseBinding has no actuals yet. Large frameworks make each many thousands of times, so the function keeps it.
func (f *frame) coarseBinding(fn *function, inputs []input, shape coarseShape) binding {
	build := func() binding {
		b := f.blank(fn, inputs)
		v := join(b.shapes[shape.input].value, tainted([]taint{shape.class}))
		switch shape.form {
		case sequence:
			v = listOf(v)
		case mapping:
			v = mappingOf(v)
		}
		b.inputOnly, b.shapes[shape.input].value = true, v
		return b.keyed()
	}
	if len(inputs) > len(fn.parameters) {
		return build()
	}
	if fn.hasSelf() && fn.binding != classMethod {
		shape.base = f.handlerOf(fn.class)
	}
	return fn.coarse.get(shape, build)
}

// outline gives the form of a container whose keys the program chose, and else other.
func (v *Value) outline() form {
	if len(v.taints) == 0 && (v.form == sequence || v.form == mapping && !v.element().Tainted()) {
		return v.form
	}
	return other
}

func (v *Value) withoutAttributes() *Value {
	next := *v
	next.fields = slices.DeleteFunc(slices.Clone(v.fields), func(f field) bool { return f.key[0] == '.' })
	return next.sealed()
}

// sourceHolder finds an object within the value that has sources among its members, such as a request.
func (v *Value) sourceHolder() *Value {
	if v.kinds&yieldsTaint == 0 {
		return nil
	}
	if i := slices.IndexFunc(v.refs, func(r ref) bool { return r.lib != nil && r.lib.HasSource }); i >= 0 {
		return refer(v.refs[i])
	}
	for _, f := range v.fields {
		if holder := f.value.sourceHolder(); holder != nil && f.key[0] == '.' {
			return unknown.with(f.key, holder)
		}
	}
	for part := range v.parts {
		if holder := part.sourceHolder(); holder != nil {
			return listOf(holder)
		}
	}
	return nil
}

// behind lists the caller's taints that one of a summary stands for.
func (b binding) behind(t taint) (all []actual) {
	for slot, actuals := range b.actuals {
		if t.slots&(1<<slot) != 0 {
			if all == nil {
				all = slices.Clip(actuals)
			} else {
				all = append(all, actuals...)
			}
		}
	}
	return all
}

// resumed is a summary's taint as the caller sees it, but for its trail, which costs more to make.
func (t taint) resumed(a actual) taint {
	t.kind, t.slots, t.safe = a.kind, a.slots, t.safe|a.hidden
	t.traits, t.doubts = t.traits|a.traits&(built|inFolder), t.doubts|a.doubts
	return t
}

// resume gives a summary's taint as the caller sees it.
func (b binding) resume(t taint, a actual) taint {
	if b.call.node.Role() == syntax.FieldName { // no call is in sight
		return t.resumed(a).after(a.taint)
	}
	return t.resumed(a).after(a.through(b.call, passedTo, b.callee))
}

// restore gives a summary's value as the caller sees it.
func (b binding) restore(v *Value) *Value {
	if !v.Tainted() {
		return v
	}
	next := v.mapParts(b.restore)
	next.taints = nil
	for _, t := range v.taints {
		if t.slots == 0 && !isCovered(t, next.taints) {
			next.taints = insert(next.taints, t)
		}
		for _, a := range b.behind(t) {
			if bare := t.resumed(a); bare.safe != allRules && !isCovered(bare, next.taints) {
				next.taints = insert(next.taints, b.resume(t, a))
			}
		}
	}
	return next.sealed()
}

// restoreChanges is restore for an input. The attributes that the function has left as it was given them stay the caller's own.
func (b binding) restoreChanges(before, given, after *Value) *Value {
	switch {
	case before == nil || given == nil || !after.Tainted() || after.form != other:
		return b.restore(after)
	case after == given:
		return before
	}
	bare := *after
	bare.fields = nil
	next := *b.restore(&bare)
	next.fields = slices.Clone(after.fields)
	for i, part := range after.fields {
		own, _ := before.field(part.key)
		shape, _ := given.field(part.key)
		next.fields[i].value = b.restoreChanges(own.value, shape.value, part.value)
	}
	return next.sealed()
}

// changed gives an input after the call. A coarse summary only adds to what the caller knows of it.
func (b binding) changed(i int, before, after *Value) *Value {
	if !b.coarse {
		return b.restoreChanges(before, b.given[i].value, after)
	}
	if own := b.shapes[i].value.allTaints(); own != nil {
		left := tainted(slices.DeleteFunc(slices.Clone(after.taints), func(t taint) bool { return t.slots != own[0].slots }))
		if after.size == 0 {
			return before.checkedAs(left)
		}
		after = after.retaint(func(t taint) taint {
			if t.slots == own[0].slots {
				t.safe = allRules
			}
			return t
		})
	}
	if after = b.restore(after); !after.Tainted() {
		return before
	}
	return join(before.opened(), after)
}
