package flow

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"sentinel/internal/python/flow/model"
)

// callLibrary applies what the model says of a call.
func (f *frame) callLibrary(at *model.Member, callee *Value, c *call) *Value {
	if c.receiver.node.OK() && !at.Acts() && at.Members == nil {
		return f.unknownMethod(c.node.Name(), c)
	}
	f.noteSinks(at, c)
	var broken ruleSet
	if !slices.ContainsFunc(callee.fields, isSetting) { // else it is an object, which only goes by the name of its maker
		broken = f.reach(at, c)
	}
	if at.Router != nil && (at.Library() != "" || strings.HasPrefix(c.arg(0).Text(), "/") || strings.HasPrefix(c.node.Name(), "add_") || f.connectsControls(c, at.Router)) {
		f.register(at.Router, c)
	}
	if at.Validator != nil {
		f.validate(at.Validator, c)
	}
	result := f.effect(at, c)
	if result == nil {
		result = f.typed(at, c, f.propagate(at, callee, c))
	}
	if at.Does == model.Regex {
		result = f.regexCall(at, c, result)
	}
	if at.Does == model.Arguments {
		result = f.parsedArguments(c.receiver.node, result)
	}
	if at.Does == model.Fetch && broken != 0 { // whoever chooses the host chooses its answer
		result = join(result, blend(c.arg(0)).safeFor(allRules&^f.programs))
	}
	if at.Does == model.Contents && f.outsider { // a caller's file may be a stranger's document
		return result.marked(0, inFolder|joined|built).derived().readUnder(f.at(c.node), readAsAttribute, "")
	}
	if at.Cleans == allRules {
		return f.harmless(result)
	}
	if broken|at.Cleans != 0 {
		result = result.safeFor(broken | at.Cleans)
	}
	if at.Cleans != 0 {
		result = result.marked(escaped, 0)
	}
	return result
}

// harmless keeps, of a number or a digest, the taint that is about where it came from and not what it spells.
func (f *frame) harmless(v *Value) *Value {
	if v = v.without(f.model.Outside | 1<<unseen); v.Tainted() {
		return v.retaint(func(t taint) taint { t.safe |= f.injections; return t })
	}
	return v.safeFor(allRules)
}

func (f *frame) validate(v *model.CompiledValidator, c *call) {
	for _, p := range c.pick(strings.Fields(cmp.Or(v.Arg, "0"))) {
		rules := v.Rules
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
func (f *frame) propagate(at *model.Member, callee *Value, c *call) *Value {
	values := []*Value{f.sourced(at, tainted(callee.taints), c.node)}
	if at.Sinks == nil || at.Propagator != nil {
		values = append(values, tainted(c.receiver.value.taints))
	}
	if at.Source != nil && len(c.args) > 0 {
		if key, ok := c.arg(0).constant.(string); ok {
			values[0] = f.sourced(f.named(key), values[0], c.node)
		}
	}
	p := at.Propagator
	if p == nil && at.Cleans == 0 {
		if at.Sinks == nil && at.Router == nil {
			f.callBack(c)
		}
		if !at.Acts() {
			f.reachByName(c)
			values = append(values, f.unmodelled(c))
		}
		return blend(values...)
	}
	if p == nil {
		p = &model.Propagator{As: model.Text}
	}
	picked := c.pick(strings.Fields(cmp.Or(p.Args, "*")))
	if p.As == model.Text && len(picked) == 1 && picked[0].value.form == str {
		return picked[0].value.orNone().marked(0, parsed)
	}
	if at.Name == "builtins.str" && isSentFile(c.arg(0)) { // which is its name
		return f.ofFile(blend(c.arg(0)), c.arg(0), "name")
	}
	for _, a := range picked {
		switch {
		case !c.isCriterion(a.value):
			values = append(values, a.value)
		case at.Does == model.Regex: // it makes each replacement
			values = append(values, a.value.doubted(UnmodelledCall, f.at(c.node), calleeName(c.node)))
		}
	}
	return f.propagateAs(p.As, values, c)
}

func (f *frame) propagateAs(as model.Shape, values []*Value, c *call) *Value {
	v := blend(values...)
	switch first := c.arg(0); as {
	case "":
		if oneOf(c.node.Name(), "urlunparse urlunsplit") {
			return f.assembled(v, first)
		}
	case model.Same:
		return first.another()
	case model.Copied:
		return first.copied()
	case model.Text:
		return v.marked(0, parsed)
	case model.Parsed:
		return v.marked(parsed, 0)
	case model.Normalised:
		if first.Lead() == "/" {
			return v.marked(normalised|noDots, 0)
		}
		return v.marked(normalised, 0)
	case model.Joined:
		var parts []*Value
		if c.receiver.value.Name() == "pathlib.Path" || c.node.Name() == "joinpath" {
			parts = append(parts, c.receiver.value)
		}
		for _, a := range c.args {
			if parts = append(parts, a.value); a.value.Tainted() {
				f.noteBuilt(a.node)
			}
		}
		return joinPath(parts...)
	case model.URL:
		if reference, _ := c.find("1"); FixesHost(reference.value.Lead()) || oneOf(f.origin(reference.node).Name(), rootedPaths) {
			return blend(first, reference.value.safeFor(f.urls))
		}
	case model.Decoded:
		return v.retaint(func(t taint) taint { t.safe, t.traits = t.safe&^f.injections, t.traits&built; return t })
	}
	return v
}

// typed gives a result its type, and keeps the untainted arguments that made it.
func (f *frame) typed(at *model.Member, c *call, result *Value) *Value {
	made := at.Returns
	if made == nil && at.Members != nil {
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
