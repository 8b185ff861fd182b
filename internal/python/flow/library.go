package flow

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// callLibrary applies what the model says of a call.
func (f *frame) callLibrary(at *member, callee *Value, c *call) *Value {
	if c.receiver.node.OK() && !at.acts() && at.members == nil {
		return f.unknownMethod(c.node.Name(), c)
	}
	var broken ruleSet
	if !slices.ContainsFunc(callee.fields, isSetting) { // else it is an object, which only goes by the name of its maker
		broken = f.reach(at, c)
	}
	if at.router != nil && (at.library() != "" || strings.HasPrefix(c.arg(0).Text(), "/") || strings.HasPrefix(c.node.Name(), "add_")) {
		f.register(at.router, c)
	}
	if at.validator != nil {
		f.validate(at.validator, c)
	}
	result := f.effect(at, c)
	if result == nil {
		result = f.typed(at, c, f.propagate(at, callee, c))
	}
	if at.does == "regex" {
		result = f.regexCall(at, c, result)
	}
	if at.does == "arguments" {
		result = f.parsedArguments(c.receiver.node, result)
	}
	if at.does == "fetch" && broken != 0 { // whoever chooses the host chooses its answer
		result = either(result, blend(c.arg(0)).safeFor(allRules&^f.model.known("unsafe-deserialization", "code-injection")))
	}
	if at.cleans == allRules {
		return f.harmless(result)
	}
	if broken|at.cleans != 0 {
		result = result.safeFor(broken | at.cleans)
	}
	return result
}

// harmless keeps, of a number or a digest, the taint that is about where it came from and not what it spells.
func (f *frame) harmless(v *Value) *Value {
	if v = v.without(untrusted).without(unseen); v.Tainted() {
		return v.retaint(func(t taint) taint { t.safe |= f.injections; return t })
	}
	return v.safeFor(allRules)
}

func (f *frame) validate(v *validator, c *call) {
	for _, p := range c.pick(strings.Fields(cmp.Or(v.Arg, "0"))) {
		rules := v.rules
		fact := func() {
			f.refine(p.node, func(value *Value) *Value {
				if rules == allRules {
					return f.harmless(value)
				}
				return value.safeFor(rules)
			})
		}
		if v.Raises {
			fact()
		} else {
			f.vouch(c.node, fact)
		}
	}
}

// propagate gives a result the taint of the source or object that was called, and of the arguments that the model lists.
func (f *frame) propagate(at *member, callee *Value, c *call) *Value {
	values := []*Value{f.sourced(at, tainted(callee.taints), c.node)}
	if at.sinks == nil || at.propagator != nil {
		values = append(values, tainted(c.receiver.value.taints))
	}
	if at.source != nil && len(c.args) > 0 {
		if key, ok := c.arg(0).constant.(string); ok {
			values[0] = f.sourced(f.named(key), values[0], c.node)
		}
	}
	p := at.propagator
	if p == nil && at.cleans == 0 {
		if at.sinks == nil && at.router == nil {
			f.callBack(c)
		}
		return blend(values...)
	}
	if p == nil {
		p = &Propagator{As: "text"}
	}
	picked := c.pick(strings.Fields(cmp.Or(p.Args, "*")))
	if p.As == "text" && len(picked) == 1 && picked[0].value.form == str {
		return picked[0].value.orNone().marked(0, parsed)
	}
	for _, a := range picked {
		values = append(values, a.value)
	}
	return f.propagateAs(p.As, values, c)
}

func (f *frame) propagateAs(as string, values []*Value, c *call) *Value {
	v := blend(values...)
	switch first := c.arg(0); as {
	case "same":
		return first
	case "text":
		return v.marked(0, parsed)
	case "parsed":
		return v.marked(parsed, 0)
	case "normalised":
		if first.Lead() == "/" {
			return v.marked(normalised|noDots, 0)
		}
		return v.marked(normalised, 0)
	case "joined":
		var parts []*Value
		if c.receiver.value.Name() == "pathlib.Path" {
			parts = append(parts, c.receiver.value)
		}
		for _, a := range c.args {
			if parts = append(parts, a.value); a.value.Tainted() {
				f.noteBuilt(a.node)
			}
		}
		return joinPath(parts...)
	case "url":
		if reference := c.arg(1); FixesHost(reference.Lead()) {
			return blend(first, reference.safeFor(f.urls))
		}
	case "decoded":
		return v.retaint(func(t taint) taint { t.safe, t.traits = t.safe&^f.injections, t.traits&built; return t })
	}
	return v
}

// typed gives a result its type, and keeps the untainted arguments that made it.
func (f *frame) typed(at *member, c *call, result *Value) *Value {
	made := at.returns
	if made == nil && at.members != nil {
		made = at
	}
	if made == nil {
		return result
	}
	v := *f.sourced(made, result, c.node)
	v.refs = []ref{{lib: made}}
	for i, a := range c.args {
		if !a.value.Tainted() && a.value.size == 0 && i < maxHops {
			v.fields = append(v.fields[:len(v.fields):len(v.fields)], field{key: "(" + cmp.Or(a.keyword, strconv.Itoa(i)), value: a.value})
		}
	}
	return v.sealed()
}
