package flow

import "strings"

// effect runs the behaviours that the engine implements. It returns nil for any other call.
func (f *frame) effect(at *member, c *call) *Value {
	switch first := c.arg(0); at.does {
	case "exit":
		f.env = nil
		return unknown
	case "list":
		return f.typed(at, &call{node: c.node}, listFrom(c))
	case "buffer":
		return buffer(at, c)
	case "dict":
		return f.typed(at, &call{node: c.node}, mappingFrom(c))
	case "set", "get":
		return f.keyed(at.does, c)
	case "enumerate":
		return listOf(list(number, first.element()))
	case "zip":
		var elements []*Value
		for _, a := range c.args {
			elements = append(elements, a.value.element())
		}
		return listOf(list(elements...))
	case "map":
		return listOf(f.apply(first, &call{node: c.node, receiver: piece{value: unknown}, args: []argument{{piece: piece{value: c.arg(1).element()}}}}))
	case "partial":
		f.callBack(c)
		return first.with(partialField, surplus(c.args, 1)).with(partialField+"**", surplusKeywords(c.args, nil))
	case "splitext":
		return list(first.derived(), first.derived().safeFor(f.paths))
	case "words":
		return splitUnknown(first, true)
	case "verify":
		f.vouchForSigned(c)
		return number
	case "next":
		return first.element()
	case "len":
		if text, ok := first.constant.(string); ok && isASCII(text) {
			return constant(int64(len(text)))
		}
		return number
	}
	return f.reflect(at.does, c)
}

// buffer is a file in memory. It is kept as the text that has been written to it.
func buffer(at *member, c *call) *Value {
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
		return first.value.asMapping().updated(v)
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
func (f *frame) keyed(does string, c *call) *Value {
	var names []string
	last := len(c.args) - 1
	for i, a := range c.args {
		name, known := keyOf(a.value)
		switch {
		case a.keyword != "" || does == "set" && i == last:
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
	if does == "get" {
		return c.receiver.value.entry(key)
	}
	if last >= 0 {
		f.replace(c.receiver.node, c.receiver.value.withEntry(key, c.args[last].value))
	}
	return unknown
}
