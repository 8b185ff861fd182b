package flow

import (
	"slices"
	"strings"

	"sentinel/internal/python/flow/model"
	"sentinel/internal/python/semantic"
	"sentinel/internal/python/syntax"
)

// control is what a page gives a function for one parameter. The freest comes first.
type control uint8

const (
	freeControl   control = iota // any text
	choiceControl                // one of some choices, which only some versions and settings enforce
	fileControl                  // an upload, at a path that the server chose
	inertControl                 // a value that the server checks or makes, or nothing
)

// controls has two bits for each parameter's control. Parameters past the last are free.
type controls uint64

const maxControls = 32

func (all controls) at(i int) control { return control(all >> (2 * i) & 3) }

// after moves the controls past the parameters that a partial function has been given already.
func (all controls) after(function *Value) controls {
	given, _ := function.field(partialField)
	for range some(given.value).items {
		all = all<<2 | controls(inertControl)
	}
	return all
}

// controls reads them from the call that registers a function.
func (c *call) controls(router *model.CompiledRouter) (all controls) {
	if router.Inputs == "" {
		return 0
	}
	inputs := list()
	if picked := c.pick(strings.Fields(router.Inputs)); len(picked) > 0 && picked[0].value != none {
		if inputs = picked[0].value; !inputs.IsSequence() && inputs.Name() != "" {
			inputs = list(inputs)
		}
	}
	if inputs.closed {
		all = ^controls(0) << (2 * len(inputs.items))
	}
	for i, input := range inputs.items {
		all |= controls(controlOf(input)) << (2 * i)
	}
	return all
}

// connectsControls reports whether a call on an object of unknown type is given a function and its inputs: a list, or in a module of Gradio's anything.
func (f *frame) connectsControls(c *call, router *model.CompiledRouter) bool {
	picked := c.pick(strings.Fields(router.Inputs))
	return len(picked) > 0 && c.args[0].value.isCallable() && (picked[0].node.Kind() == syntax.List || semantic.Imports(f.module, "gradio"))
}

func controlOf(input *Value) control {
	switch {
	case input.Name() == "<file-control>":
		return fileControl
	case input.Name() == "<choice-control>":
		return choiceControl
	case input.fixed && input.form != str:
		return inertControl
	}
	return freeControl
}

// controlled is a parameter's value, as far as its control lets a visitor choose it.
func (f *frame) controlled(v *Value, fn *function, p syntax.Parameter, all controls) *Value {
	i := slices.IndexFunc(fn.parameters, func(other syntax.Parameter) bool { return other.Name == p.Name })
	if fn.hasSelf() {
		i = max(i-1, 0)
	}
	freest := all.at(i)
	for ; p.Stars > 0 && i < maxControls; i++ {
		freest = min(freest, all.at(i))
	}
	switch freest {
	case choiceControl:
		return v.doubted(UnknownValidator, f.at(p.Name), "its list of choices")
	case fileControl:
		return v.safeFor(f.paths | f.urls)
	case inertControl:
		return number
	}
	return v
}
