package flow

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"sentinel/internal/python/syntax"
)

func (f *frame) call(n syntax.Node) *Value {
	c := &call{node: n, receiver: piece{value: unknown}}
	var callee *Value
	if function := n.First(); function.Kind() == syntax.Attribute {
		c.receiver = piece{f.eval(function.First()), function.First()}
		callee = f.attribute(c.receiver.value, function.Name(), function)
	} else {
		callee = f.eval(function)
	}
	f.arguments(c)
	f.noteSaved(c)
	f.noteTried(c)
	f.registerByHand(callee, c)
	if !c.receiver.value.IsInstance() {
		return f.callValue(callee, c)
	}
	if n.Name() == "start" && !callee.isCallable() && c.receiver.value.Tainted() { // of a thread or a process
		callee = cmp.Or(f.method(c.receiver.value, "run"), callee)
	}
	targets := f.dispatch(callee, n.Name(), c)
	return f.anyOf(len(targets), func(i int) *Value { return f.callValue(targets[i], c) })
}

func (f *frame) callValue(callee *Value, c *call) *Value {
	if c.receiver.node.OK() && oneOf(c.node.Name(), "create update get_or_create update_or_create") && c.carries() {
		f.storeKeywords(recordOf(c.receiver.node), c)
	}
	if first := c.arg(0); oneOf(c.node.Name(), "get get_or_404 query") && len(first.refs) == 1 && first.refs[0].is == isClass && isRecord(first.refs[0].place) {
		return f.fromRecord(unknown, c.node)
	}
	if refs := c.receiver.value.refs; c.node.Name() == "__subclasses__" && len(refs) > 0 && refs[0].is == isClass {
		return listOf(some(f.classesBelow(refs[0].place)))
	}
	if f.mayExpose(c) {
		if f.noteCallees(callee); callee.refs == nil && c.receiver.node.OK() && c.receiver.value.refs == nil && c.receiver.value.form == other {
			f.noteCallees(f.guessMethod(unknown, c.node.Name(), c))
		}
		for _, a := range c.args {
			f.noteCallees(a.value)
		}
	}
	if len(callee.refs) > 0 {
		return f.apply(callee, c)
	}
	if c.node.Name() == "apply_async" && c.receiver.value.isCallable() { // of a task
		f.callBack(withTask(c))
		return unknown
	}
	if oneOf(c.node.Name(), "model_validate model_validate_json parse_obj parse_raw") && f.instanceOf(c.receiver.value).IsInstance() {
		return join(f.instanceOf(c.receiver.value), blend(c.arg(0)))
	}
	if c.receiver.node.OK() {
		return f.unknownMethod(c.node.Name(), c)
	}
	f.callBack(c)
	f.reachByName(c)
	if len(c.args) == 1 && c.arg(0).isCallable() {
		return c.arg(0) // taken for a decorator
	}
	return blend(callee, f.unmodelled(c))
}

func (f *frame) arguments(c *call) {
	c.args = slices.Grow(c.args, c.node.ArgumentCount())
	for _, a := range c.node.EachArgument {
		p := piece{f.eval(a.Value), a.Value}
		if a.Keyword != "" {
			p.value = f.given(a.Keyword, c.node, p)
		}
		c.add(argument{p, a.Keyword, a.Stars})
	}
}

// add gives a call an argument, or each item of a starred one whose items are known.
func (c *call) add(a argument) {
	if a.stars == 1 && a.value.closed && a.value.form == sequence {
		c.args = append(c.args, spread(a.value)...)
	} else {
		c.args = append(c.args, a)
	}
}

func spread(v *Value) []argument {
	var args []argument
	for _, item := range v.items {
		args = append(args, argument{piece: piece{value: item}})
	}
	return args
}

// apply calls whatever a value may be. What the model says of a name outranks the repository's code.
func (f *frame) apply(callee *Value, c *call) *Value {
	if earlier, ok := callee.field(partialField); ok {
		keywords, _ := callee.field(partialField + "**")
		c.args = slices.Concat(spread(earlier.value), c.args, []argument{{piece: piece{value: some(keywords.value)}, stars: 2}})
	}
	modelled := slices.ContainsFunc(callee.refs, func(r ref) bool { return r.lib != nil && r.lib.Acts() })
	local := slices.ContainsFunc(callee.refs, func(r ref) bool { return r.is > isPackage })
	return f.anyOf(len(callee.refs), func(i int) *Value {
		switch r := callee.refs[i]; {
		case r.is == isLibrary && (modelled || !local):
			return f.callLibrary(r.lib, callee, c)
		case r.is == isLibrary && r.lib.Members != nil:
			return refer(r)
		case modelled:
		case r.is == isFunction || r.is == isMethod:
			f.passUntraced(r, callee, c)
			v := f.callFunction(r, callee, c)
			c.check = r.place
			switch fn := f.function(r.place); {
			case !c.carries():
			case fn.isShallow:
				f.getPast(c, fn)
			case fn.refuses && !fn.gives:
				f.mayCheck(c, refusingCallee)
			default:
				f.mayCheck(c, ownCallee)
			}
			return v
		case r.is == isClass:
			return f.construct(r.place, c)
		case r.is == isInstance && c.carries():
			return f.callObject(refer(r), c)
		}
		return nil
	})
}

func (f *frame) callObject(object *Value, c *call) *Value {
	if method := f.method(object, "__call__"); method != nil {
		return f.apply(method, &call{node: c.node, receiver: piece{value: object}, args: c.args})
	}
	return unknown
}

// callBack follows a function that is handed to a library with its arguments, as to a thread or a pool.
func (f *frame) callBack(c *call) {
	i := slices.IndexFunc(c.args, func(a argument) bool { return a.value.isCallable() })
	if i < 0 {
		return
	}
	later := &call{node: c.node, receiver: piece{value: unknown}}
	hasList := slices.ContainsFunc(c.args, func(a argument) bool { return a.keyword == "args" })
	for _, a := range c.args[i+1:] {
		if hasList && a.keyword == "" { // it is the library's own, as a scheduler's trigger is
			continue
		}
		if stars := slices.Index([]string{"args", "kwargs"}, a.keyword); stars >= 0 {
			a.keyword, a.stars = "", stars+1
		}
		later.add(a)
	}
	if later.carries() || c.args[i].value.carries() {
		f.apply(c.args[i].value, later)
	}
}

// withTask turns task.apply_async(args, kwargs) into the call of a library that is given the task.
func withTask(c *call) *call {
	given := &call{node: c.node, args: []argument{{piece: c.receiver}}}
	for i, keyword := range []string{"args", "kwargs"} {
		for _, p := range c.pick([]string{strconv.Itoa(i), keyword}) {
			given.args = append(given.args, argument{piece: p, keyword: keyword})
		}
	}
	return given
}

func (v *Value) isCallable() bool {
	return len(v.refs) > 0 && (v.refs[0].is == isFunction || v.refs[0].is == isMethod || v.refs[0].lib != nil && v.refs[0].lib.Sinks != nil && v.size == 0)
}

// match gives each parameter its argument. One without is nil.
func match(parameters []syntax.Parameter, args []argument) []piece {
	c, matched := &call{args: args}, make([]piece, len(parameters))
	for i, p := range parameters {
		switch p.Stars {
		case 1:
			matched[i].value = surplus(args, i)
		case 2:
			matched[i].value = surplusKeywords(args, parameters)
		default:
			found, ok := c.find(strconv.Itoa(i))
			if !ok || p.KeywordOnly {
				found, ok = c.find(p.Name.Text())
			}
			if ok {
				matched[i] = found
			}
		}
	}
	return matched
}

func surplus(args []argument, from int) *Value {
	v := list()
	for i, a := range args {
		if a.stars == 1 {
			v = v.extended(a.value)
		} else if a.stars == 0 && a.keyword == "" && i >= from {
			v = v.extended(list(a.value))
		}
	}
	return v
}

func surplusKeywords(args []argument, parameters []syntax.Parameter) *Value {
	v := emptyMapping()
	for _, a := range args {
		if a.stars == 2 {
			v = v.updated(a.value)
		} else if a.keyword != "" && !slices.ContainsFunc(parameters, func(p syntax.Parameter) bool { return p.Name.Text() == a.keyword }) {
			v = v.with("["+a.keyword, a.value)
		}
	}
	return v
}

// captured lists the variables that a function value carries with it.
func captured(callee *Value) []field {
	return slices.DeleteFunc(slices.Clone(callee.fields), func(f field) bool { return !strings.HasPrefix(f.key, "^ ") })
}
