package flow

import (
	"strings"

	"sentinel/internal/python/flow/model"
)

// effect runs the behaviours that the engine implements. It returns nil for any other call.
func (f *frame) effect(at *model.Member, c *call) *Value {
	switch first := c.arg(0); at.Does {
	case model.Exit:
		f.env = nil
		return unknown
	case model.List:
		return f.typed(at, &call{node: c.node}, listFrom(c))
	case model.Buffer:
		return buffer(at, c)
	case model.Dict:
		return f.typed(at, &call{node: c.node}, mappingFrom(c))
	case model.Set, model.Get:
		return f.keyed(at.Does, c)
	case model.Enumerate:
		return listOf(list(number, first.element()))
	case model.Zip:
		var elements []*Value
		for _, a := range c.args {
			elements = append(elements, a.value.element())
		}
		return listOf(list(elements...))
	case model.Map:
		if first.refs == nil {
			return listOf(blend(surplus(c.args, 1)))
		}
		return listOf(f.apply(first, &call{node: c.node, receiver: piece{value: unknown}, args: []argument{{piece: piece{value: c.arg(1).element()}}}}))
	case model.Partial:
		f.callBack(c)
		return first.with(partialField, surplus(c.args, 1)).with(partialField+"**", surplusKeywords(c.args, nil))
	case model.SplitPath:
		return list(first.derived(), first.derived().safeFor(f.paths))
	case model.Words:
		return splitUnknown(first, true)
	case model.Verify:
		f.vouchForSigned(c)
		return number
	case model.Next:
		return first.element()
	case model.Len:
		if text, ok := first.constant.(string); ok && isASCII(text) {
			return constant(int64(len(text)))
		}
		return number
	}
	return f.reflect(at.Does, c)
}

// buffer is a file in memory. It is kept as the text that has been written to it.
func buffer(at *model.Member, c *call) *Value {
	content := constant("")
	if len(c.args) > 0 {
		content = c.arg(0)
	}
	return refer(ref{lib: at}).with(contentField, content)
}

func listFrom(c *call) *Value {
	switch first := c.arg(0); {
	case len(c.args) == 0:
		return list()
	case first.closed && first.form == sequence && oneOf(c.node.Name(), "list tuple"):
		return first
	default:
		return listOf(first.element())
	}
}

func mappingFrom(c *call) *Value {
	v := surplusKeywords(c.args, nil)
	if first, ok := c.find("0"); ok && !first.value.isCallable() {
		if first.value.form != mapping && first.value.Tainted() {
			return blend(first.value, v)
		}
		return first.value.asMapping().updated(v).another()
	}
	return v
}

func (v *Value) asMapping() *Value {
	if v.form == mapping {
		return v
	}
	return emptyMapping().withEntry(unknown, unknown)
}

// keyed reads or writes the entry that a call's leading arguments name.
func (f *frame) keyed(does model.Behaviour, c *call) *Value {
	var names []string
	last := len(c.args) - 1
	for i, a := range c.args {
		name, known := keyOf(a.value)
		switch {
		case a.keyword != "" || does == model.Set && i == last:
		case !known:
			names = append(names, Hole)
		default:
			names = append(names, name[1:])
		}
	}
	key := constant(strings.Join(names, " "))
	if strings.Contains(key.text, Hole) {
		key = unknown
	}
	if does == model.Get {
		return c.receiver.value.entry(key)
	}
	if last >= 0 {
		f.replace(c.receiver.node, c.receiver.value.withEntry(key, c.args[last].value))
	}
	return unknown
}
