package flow

import "slices"

// readMethod returns nil unless the method reads a container.
func (f *frame) readMethod(name string, c *call) *Value {
	object := c.receiver.value
	switch name {
	case "get", "getlist", "getone", "getall", "get_all", "getvalue", "getfirst":
		if len(c.args) == 0 {
			return object.anyEntry()
		}
		if c.args[0].value.kinds&yieldsTaint != 0 && c.receiver.node.Name() == "super" { // a view's, which is given the request
			return unknown
		}
		if first := c.args[0]; first.stars == 2 || first.keyword != "" && !oneOf(first.keyword, "key name") { // a query of an ORM
			f.reach(f.model.Duck(name), c)
			return object.anyEntry().without(f.model.Outside)
		}
		if slices.ContainsFunc(c.pick([]string{"2", "type"}), func(cast piece) bool { return oneOf(cast.node.Text(), harmlessTypes) }) {
			return number
		}
		v := f.lookUp(object, c.arg(0), c.node)
		if fallback, ok := c.find("1"); ok && (fallback.value.Tainted() || !v.fixed) {
			return join(v, fallback.value).orNone()
		}
		return v.orNone()
	case "pop", "popleft":
		return f.pop(c)
	case "copy":
		return object.another()
	case "keys":
		return listOf(object.element())
	case "values":
		return listOf(object.anyEntry())
	case "items", "iteritems":
		return listOf(list(object.element(), object.anyEntry()))
	}
	return nil
}

func (f *frame) pop(c *call) *Value {
	object := c.receiver.value
	if object.form != sequence {
		return f.lookUp(object, c.arg(0), c.node)
	}
	i, known := c.arg(0).constant.(int64)
	if len(c.args) == 0 && c.node.Name() == "pop" {
		i, known = -1, true
	}
	if i < 0 {
		i += int64(len(object.items))
	}
	if !known || !object.closed || i < 0 || int(i) >= len(object.items) {
		f.replace(c.receiver.node, listOf(object.element()))
		return object.element()
	}
	f.replace(c.receiver.node, list(slices.Delete(slices.Clone(object.items), int(i), int(i)+1)...))
	return object.items[i]
}

// changeMethod reports whether the method changes a container, and does so.
func (f *frame) changeMethod(name string, c *call) bool {
	object, first := c.receiver.value, c.arg(0)
	isList := object.form == sequence
	switch {
	case name == "append" && len(c.args) == 1, isList && oneOf(name, "add put put_nowait"):
		object = object.extended(list(first))
	case name == "extend" || isList && name == "update":
		object = object.extended(first)
	case isList && name == "insert" && object.closed && first.constant == int64(0):
		object = list(c.arg(1)).extended(object)
	case isList && oneOf(name, "insert appendleft"):
		object = listOf(some(object.element(), c.arg(len(c.args)-1)))
	case isList && oneOf(name, "remove sort reverse discard"):
		object = listOf(object.element())
	case isList && name == "clear":
		object = list()
	case object.form == mapping && name == "update":
		object = object.updated(mappingFrom(c))
	case object.form == mapping && name == "setdefault":
		object = join(object, object.withEntry(first, c.arg(1)))
	default:
		return false
	}
	if len(c.args) > 0 && c.args[0].value.Tainted() {
		f.noteBuilt(c.args[0].node)
	}
	f.mutate(c.receiver, object.through(f.at(c.node), addedTo, c.receiver.node.Text()))
	return true
}
