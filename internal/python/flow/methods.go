package flow

import (
	"slices"
	"strings"
)

// unknownMethod calls a method that is neither the repository's nor in the model
// under its object's type: one of a string or container, or of an unknown object.
func (f *frame) unknownMethod(name string, c *call) *Value {
	object := c.receiver.value
	if content, ok := object.field(contentField); ok {
		if name == "write" && len(c.args) == 1 {
			f.replace(c.receiver.node, object.with(contentField, f.concat(piece{value: content.value}, c.args[0].piece)))
		}
		return content.value.orNone()
	}
	if object.Tainted() {
		f.vouchForText(name, c)
	}
	if v := f.textMethod(name, c); v != nil {
		return v
	}
	if v := f.readMethod(name, c); v != nil {
		return v
	}
	if f.changeMethod(name, c) {
		return unknown
	}
	if at := f.model.duck(name); at != nil && at.acts() && object.form == other {
		return f.callLibrary(at, f.sourced(at, unknown, c.node.First()), c)
	}
	if object.refs == nil && object.form == other && !object.Tainted() && c.carries() && strings.Contains(name, "_") {
		if method := f.guessMethod(object, name); method != nil {
			return f.apply(method, c)
		}
	}
	f.callBack(c)
	if oneOf(name, "model_dump _asdict") || name == "dict" && object.Name() == "" {
		return mappingOf(object.derived())
	}
	if object.IsInstance() {
		return tainted(object.taints)
	}
	return object.derived()
}

// textMethod returns nil unless the method is one of a string's.
func (f *frame) textMethod(name string, c *call) *Value {
	object := c.receiver.value
	switch name {
	case "format":
		return f.format(c.receiver, c)
	case "format_map", "substitute", "safe_substitute":
		return f.concat(c.receiver, piece{value: surplusKeywords(c.args, nil)}, piece{value: c.arg(0)})
	case "join":
		if len(c.args) == 1 && (object.form == str || c.arg(0).form == sequence) {
			return f.joinText(object, c.args[0].piece)
		}
	case "replace":
		return f.replaceText(c)
	case "encode", "decode", "strip", "lstrip", "rstrip", "lower", "upper":
		if strings.HasSuffix(name, "strip") && name != "rstrip" && strings.Contains(c.arg(0).Text(), "/") {
			object = f.knowing(object, relative)
		}
		return recased(name, object, c)
	case "split", "rsplit", "splitlines", "partition", "rpartition":
		return splitText(name, object, c)
	case "find", "rfind", "index", "count", "tell", "startswith", "endswith", "isdigit", "isalnum", "isalpha", "isnumeric", "isdecimal":
		if object.form == str || len(c.args) == 0 || c.arg(0).form == str {
			return number
		}
	}
	return nil
}

func (f *frame) joinText(separator *Value, parts piece) *Value {
	if !parts.value.closed || parts.value.form != sequence {
		pieces := []piece{{parts.value.element(), parts.node}, {value: separator}, {value: number}}
		if len(parts.value.items) > 0 {
			pieces = append([]piece{{value: parts.value.items[0]}, {value: separator}}, pieces...)
		}
		return f.concat(pieces...)
	}
	var pieces []piece
	nodes := parts.node.Children()
	for i, item := range parts.value.items {
		p := piece{item, parts.node}
		if len(nodes) == len(parts.value.items) {
			p.node = nodes[i]
		}
		if i > 0 {
			pieces = append(pieces, piece{value: separator})
		}
		pieces = append(pieces, p)
	}
	return f.concat(pieces...)
}

// replaceText knows the replacements that take a dangerous character out.
func (f *frame) replaceText(c *call) *Value {
	object, with := c.receiver.value, c.arg(1)
	old, _ := c.arg(0).constant.(string)
	if with.Tainted() {
		before, after, _ := strings.Cut(object.Text(), old)
		inserted, _ := c.find("1")
		rest := (&Value{form: str, text: after, taints: object.allTaints()}).sealed()
		return f.concat(piece{value: &Value{form: str, text: before}}, inserted, piece{value: rest})
	}
	v := object.orNone()
	text, known := with.constant.(string)
	switch {
	case !known || len(c.args) != 2:
	case old == "'" && (text == "''" || !strings.Contains(text, old)):
		return v.marked(noQuote, 0)
	case old == `"` && (text == `""` || !strings.Contains(text, old)):
		return v.marked(noDoubleQuote, 0)
	case strings.Contains(text, old):
	case old == "<":
		return v.safeFor(f.markup)
	case old == "/":
		return v.safeFor(f.paths)
	case old == "\n":
		return v.safeFor(f.headers)
	}
	return v
}

func recased(name string, object *Value, c *call) *Value {
	text, known := object.constant.(string)
	switch {
	case known && name == "lower":
		return constant(strings.ToLower(text))
	case known && name == "upper":
		return constant(strings.ToUpper(text))
	case known && name == "strip" && len(c.args) == 0:
		return constant(strings.TrimSpace(text))
	case object.form == str:
		return object.orNone()
	case name == "decode" && c.arg(0).Tainted():
		return blend(object, c.arg(0))
	}
	return object.derived().marked(0, parsed)
}

func splitText(name string, object *Value, c *call) *Value {
	text, known := object.constant.(string)
	separator, _ := c.arg(0).constant.(string)
	if !known || name != "split" || len(c.args) != 1 || separator == "" {
		return splitUnknown(object, separator == "" || separator == " ")
	}
	var items []*Value
	for part := range strings.SplitSeq(text, separator) {
		items = append(items, constant(part))
	}
	return list(items...)
}

// splitUnknown keeps the first word of a text, which as a command names the program.
func splitUnknown(text *Value, atSpaces bool) *Value {
	part := text.derived().marked(0, parsed)
	first := part
	if lead := knownStart(text); atSpaces && strings.Contains(strings.TrimLeft(lead, " "), " ") {
		first = number
	}
	return (&Value{form: sequence, items: []*Value{first}, rest: part}).sealed()
}

// readMethod returns nil unless the method reads a container.
func (f *frame) readMethod(name string, c *call) *Value {
	object := c.receiver.value
	switch name {
	case "get", "getlist", "getone", "getall", "get_all", "getvalue", "getfirst":
		if len(c.args) == 0 {
			return object.anyEntry()
		}
		if cast, ok := c.find("type"); ok && oneOf(cast.node.Text(), harmlessTypes) {
			return number
		}
		v := f.lookUp(object, c.arg(0), c.node)
		if fallback, ok := c.find("1"); ok && (fallback.value.Tainted() || !v.fixed) {
			return either(v, fallback.value).orNone()
		}
		return v.orNone()
	case "pop", "popleft":
		return f.pop(c)
	case "copy":
		return object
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
		return object.entry(c.arg(0))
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
		object = either(object, object.withEntry(first, c.arg(1)))
	default:
		return false
	}
	if len(c.args) > 0 && c.args[0].value.Tainted() {
		f.noteBuilt(c.args[0].node)
	}
	f.replace(c.receiver.node, object.through(f.at(c.node), "is added to", c.receiver.node.Text()))
	return true
}
