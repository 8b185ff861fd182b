package flow

import (
	"regexp"
	"strconv"
	"strings"
	"sync"

	"sentinel/internal/python/syntax"
)

// formatted applies a conversion such as "d" or ":.2f", which only a number passes.
func formatted(v *Value, spec string) *Value {
	switch {
	case spec == "" || spec == "s":
		return v
	case strings.ContainsAny(spec[len(spec)-1:], "dieEfFgGxXo"):
		return number
	}
	return v.orNone()
}

var (
	percentField = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`%(?:\((\w*)\))?[-+ #0-9.*]*([a-zA-Z%])`) })
	braceField   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\{\{|\}\}|\{(\w*)([^{}!:]*)([^{}]*)\}`) })
)

// fill replaces a template's fields. If the template is not wholly known, the
// values are taken to go anywhere in it.
func (f *frame) fill(template piece, values []piece, fields *regexp.Regexp, value func(groups []string) piece) *Value {
	text := template.value.Text()
	if text == Hole { // a template from the settings names its host itself
		return f.concat(append([]piece{template, {value: number}}, values...)...).safeFor(f.urls)
	}
	if strings.Contains(text, Hole) && (len(text) > maxText/2 || !fields.MatchString(text)) || template.value.Tainted() {
		return f.concat(append([]piece{template, {value: number}}, values...)...)
	}
	var pieces []piece
	for _, match := range fields.FindAllStringSubmatch(text, -1) {
		before, after, _ := strings.Cut(text, match[0])
		pieces, text = append(pieces, piece{value: constant(before)}, value(match)), after
	}
	if template.value.constant == nil {
		pieces = append(pieces, piece{value: &Value{form: str, fixed: template.value.fixed}})
	}
	return f.concat(append(pieces, piece{value: constant(text)})...)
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
	next := 0
	return f.fill(template, values, percentField(), func(groups []string) piece {
		p := operand
		switch {
		case groups[2] == "%":
			return piece{value: constant("%")}
		case groups[1] != "":
			p.value = operand.value.entry(constant(groups[1]))
		case next < len(values):
			p = values[next]
			next++
		}
		return piece{formatted(p.value, groups[2]), p.node}
	})
}

// format is `template.format(...)`.
func (f *frame) format(template piece, c *call) *Value {
	var values []piece
	for _, a := range c.args {
		values = append(values, a.piece)
	}
	next := 0
	return f.fill(template, values, braceField(), func(groups []string) piece {
		if groups[0] == "{{" || groups[0] == "}}" {
			return piece{value: constant(groups[0][:1])}
		}
		name := groups[1]
		if name == "" {
			name = strconv.Itoa(next)
			next++
		}
		p, _ := c.find(name)
		if key, ok := strings.CutPrefix(groups[2], "["); ok {
			p.value = p.value.entry(formatKey(strings.TrimSuffix(key, "]")))
		} else if groups[2] != "" {
			p.value = f.attribute(p.value, groups[2][1:], c.node)
		}
		return piece{formatted(p.value, groups[3]), p.node}
	})
}

func formatKey(key string) *Value {
	if i, err := strconv.ParseInt(key, 10, 64); err == nil {
		return constant(i)
	}
	return constant(key)
}
