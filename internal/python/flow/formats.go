package flow

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"sentinel/internal/python/semantic"
	"sentinel/internal/python/syntax"
)

// formatted applies a conversion such as "d" or ":.2f", which only a number passes.
func formatted(v *Value, spec string) *Value {
	switch {
	case spec == "" || spec == "s":
		return v
	case semantic.IsNumberSpec(spec):
		return number
	}
	return v.orNone()
}

// fill replaces a template's fields. If the template is not wholly known, the
// values are taken to go anywhere in it.
func (f *frame) fill(template piece, values []piece, style semantic.FormatStyle, value func(*semantic.FormatField) piece) *Value {
	text := template.value.Text()
	if text == Hole { // a template from the settings names its host itself
		return f.concat(append([]piece{template, {value: number}}, values...)...).safeFor(f.urls)
	}
	parts, _ := semantic.ParseFormat(text, style)
	hasField := slices.ContainsFunc(parts, func(p semantic.FormatPiece) bool { return p.Field != nil })
	if strings.Contains(text, Hole) && (len(text) > maxText/2 || !hasField) || template.value.Tainted() {
		return f.concat(append([]piece{template, {value: number}}, values...)...)
	}
	var pieces []piece
	for _, part := range parts {
		if part.Field == nil {
			pieces = append(pieces, piece{value: constant(part.Text)})
			continue
		}
		p := value(part.Field)
		pieces = append(pieces, piece{formatted(p.value, part.Field.Conversion+part.Field.Spec), p.node})
	}
	if template.value.constant == nil {
		pieces = append(pieces, piece{value: &Value{form: str, fixed: template.value.fixed}})
	}
	return f.concat(pieces...)
}

// percent is `template % operand`.
func (f *frame) percent(template, operand piece) *Value {
	values := []piece{operand}
	if nodes := operand.node.Unparen().Children(); operand.value.form == sequence && operand.value.closed {
		values = nil
		for i, item := range operand.value.items {
			values = append(values, piece{item, operand.node})
			if operand.node.Unparen().Kind() == syntax.Tuple && len(nodes) == len(operand.value.items) {
				values[i].node = nodes[i]
			}
		}
	}
	return f.fill(template, values, semantic.PercentFormat, func(field *semantic.FormatField) piece {
		switch {
		case field.Position < 0:
			return piece{operand.value.entry(constant(field.Name)), operand.node}
		case field.Position < len(values):
			return values[field.Position]
		}
		return operand
	})
}

// format is `template.format(...)`.
func (f *frame) format(template piece, c *call) *Value {
	var values []piece
	for _, a := range c.args {
		values = append(values, a.piece)
	}
	return f.fill(template, values, semantic.BraceFormat, func(field *semantic.FormatField) piece {
		p, _ := c.find(cmp.Or(field.Name, strconv.Itoa(field.Position)))
		for _, lookup := range field.Lookups {
			if lookup.Attribute {
				p.value = f.attribute(p.value, lookup.Key, c.node)
			} else {
				p.value = p.value.entry(formatKey(lookup.Key))
			}
		}
		return p
	})
}

func formatKey(key string) *Value {
	if i, err := strconv.ParseInt(key, 10, 64); err == nil {
		return constant(i)
	}
	return constant(key)
}
