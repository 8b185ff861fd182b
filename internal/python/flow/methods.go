package flow

import (
	"strings"

	"sentinel/internal/python/syntax"
)

// unknownMethod calls a method that is neither the repository's nor in the model
// under its object's type: one of a string or container, or of an unknown object.
func (f *frame) unknownMethod(name string, c *call) *Value {
	if oneOf(c.receiver.value.Name(), "builtins.str builtins.bytes") && c.receiver.node.Kind() == syntax.Identifier && len(c.args) > 0 { // str.lower(x)
		c = &call{node: c.node, receiver: c.args[0].piece, args: c.args[1:]}
	}
	object := c.receiver.value
	if content, ok := object.field(contentField); ok {
		if name == "write" && len(c.args) == 1 {
			f.replace(c.receiver.node, object.with(contentField, f.concat(piece{value: content.value}, c.args[0].piece)))
		}
		return content.value.orNone()
	}
	if object.Tainted() {
		f.vouchForText(name, c)
		if v := f.rehosted(name, c); v != nil {
			return v
		}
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
	var method *Value
	if object.refs == nil && object.form == other && (!object.Tainted() || object.isGuessed()) && c.carries() {
		method = f.guessMethod(object.without(^kindSet(0)), name, c)
	}
	if at := f.model.Duck(name); at != nil && at.Acts() && object.form == other {
		if at.Sinks == nil && method == nil {
			f.reachByName(c)
		}
		v := f.callLibrary(at, f.sourced(at, unknown, c.node.First()), c)
		if method != nil {
			return join(v, f.apply(method, c))
		}
		if oneOf(name, "load loads") && v.Tainted() { // of a schema
			return f.cleaned(object, v)
		}
		return v
	}
	if method != nil {
		return f.apply(method, c)
	}
	f.callBack(c)
	f.reachByName(c)
	if oneOf(name, "model_dump _asdict") || name == "dict" && object.Name() == "" {
		return mappingOf(object.derived())
	}
	own := object.derived()
	if object.IsInstance() || object.isModule() || object.kinds&yieldsTaint != 0 && object.Name() != "" {
		own = tainted(object.taints)
	}
	if member, isGetter := strings.CutPrefix(name, "get_"); isGetter && f.outsider {
		own = own.readUnder(f.at(c.node), readAsAttribute, member)
	}
	if own.Tainted() || c.receiver.node.Kind() == syntax.Call && !f.isResultUnknown(c.receiver.node) {
		return own
	}
	if object.form == str {
		return blend(own, surplus(c.args, 0))
	}
	if passed := f.unmodelled(c); passed.Tainted() {
		return passed
	}
	return own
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
	case lacking(old) != 0 && (text == old+old || !strings.Contains(text, old)):
		return v.marked(lacking(old), 0)
	case strings.Contains(text, old):
	case old == "<":
		return v.safeFor(f.markup)
	case old == "/":
		return v.safeFor(f.paths)
	case old == ".":
		return f.knowing(v, noDots)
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

// splitUnknown keeps the first words of a text, which as a command name the program and its options.
func splitUnknown(text *Value, atSpaces bool) *Value {
	part := text.derived().marked(0, parsed)
	items := []*Value{part}
	if lead := knownStart(text); atSpaces && strings.Contains(strings.TrimLeft(lead, " "), " ") {
		items = nil
		for word := range strings.FieldsSeq(lead[:strings.LastIndex(lead, " ")]) {
			items = append(items, constant(word))
		}
		if len(items) >= maxItems || strings.ContainsAny(lead, `'"`) {
			items = []*Value{number}
		} else {
			items = append(items, part)
		}
	}
	return (&Value{form: sequence, items: items, rest: part}).sealed()
}

// withoutSeparator vouches for the part of a split text that cannot hold a folder or "..": a file's name, or its extension.
func (f *frame) withoutSeparator(part *Value, split syntax.Node, index *Value) *Value {
	if !part.Tainted() || split.Kind() != syntax.Call {
		return part
	}
	limit := split.Argument(1, "maxsplit")
	var isLast bool
	switch split.Name() {
	case "split":
		isLast = index.constant == int64(-1) && !limit.OK()
	case "rsplit":
		isLast = index.constant == int64(-1) || index.constant == int64(1) && limit.Text() == "1"
	case "rpartition":
		isLast = index.constant == int64(-1) || index.constant == int64(2)
	}
	switch separator, _ := split.Argument(0, "sep").StringValue(); {
	case separator == "/" && isLast:
		return part.safeFor(f.paths)
	case separator == "." && (isLast || index.constant == int64(0) && oneOf(split.Name(), "split partition")):
		return f.knowing(part, noDots)
	}
	return part
}
