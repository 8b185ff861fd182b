package codemod

import (
	"slices"
	"strconv"
	"strings"

	"sentinel/internal/python/syntax"
)

// part is a piece of a string expression that can write its own source again.
type part interface {
	render(doubling) rendered
}

// literal is one pair of quotes.
type literal struct {
	syntax.Literal
	cells []*cell
}

// sequence is literals side by side, or operands of +.
type sequence struct {
	nodes []syntax.Node
	parts []part
}

// bracketed is a part in parentheses.
type bracketed struct {
	node  syntax.Node
	inner part
}

// operand is a hole that stands outside any literal.
type operand struct {
	cell  *cell
	quote string
}

// formatting is `template % values` or `template.format(values)`.
type formatting struct {
	file           *file
	node, template syntax.Node
	inner          part          // nil when the template is a variable
	values         []syntax.Node // with their keywords or keys
	slots          []slot
}

// slot is a placeholder of a formatting.
type slot struct {
	cell     *cell
	value    int
	numbered bool // as in "{0}"
}

// parse takes a string expression apart. What it does not understand is a hole.
func (t *text) parse(n syntax.Node, r *root) (part, []*cell) {
	switch {
	case n.Kind() == syntax.Parenthesized:
		if inner, cells := t.parse(n.First(), r); len(cells) != 1 || cells[0].source != "" {
			return &bracketed{n, inner}, cells
		}
	case n.Kind() == syntax.String:
		if l, ok := parseLiteral(n, r); ok {
			return l, l.cells
		}
	case n.Kind() == syntax.ConcatenatedString:
		return t.parseSequence(n.Children(), r)
	case n.Kind() == syntax.Binary && n.Operator() == "+":
		var nodes []syntax.Node
		for ; n.Kind() == syntax.Binary && n.Operator() == "+"; n = n.First() {
			nodes = append(nodes, n.Field(syntax.FieldRight))
		}
		nodes = append(nodes, n)
		slices.Reverse(nodes)
		return t.parseSequence(nodes, r)
	case n.Kind() == syntax.Binary && n.Operator() == "%", n.Kind() == syntax.Call && n.First().Kind() == syntax.Attribute && n.Name() == "format":
		if f, cells := t.parseFormatting(n, r); f != nil {
			return f, cells
		}
	}
	joined := n.Parent().Is(syntax.Binary, syntax.AugmentedAssignment)
	c := &cell{char: holeMark, root: r, hole: &hole{node: n, joined: joined}}
	return &operand{c, t.x.fileOf(n).quote}, []*cell{c}
}

func (t *text) parseSequence(nodes []syntax.Node, r *root) (part, []*cell) {
	s := &sequence{nodes: nodes}
	var all []*cell
	quote := ""
	for _, n := range nodes {
		p, cells := t.parse(n, r)
		if literals := n.Literals(); literals != nil {
			quote = literals[len(literals)-1].Quote
		} else if o, ok := p.(*operand); ok && quote != "" {
			o.quote = quote
		}
		s.parts, all = append(s.parts, p), append(all, cells...)
	}
	return s, all
}

func parseLiteral(n syntax.Node, r *root) (*literal, bool) {
	l := &literal{Literal: n.Literals()[0]}
	for _, p := range l.Parts {
		written := n.Tree().Source()[p.Span.Start:p.Span.End]
		if p.Expression.OK() {
			format := strings.TrimPrefix(p.Conversion, "!s") + p.Format
			if strings.HasSuffix(strings.TrimSpace(strings.TrimSuffix(written, p.Conversion+p.Format+"}")), "=") {
				return nil, false
			}
			l.cells = append(l.cells, &cell{char: holeMark, source: written, root: r, hole: &hole{node: p.Expression, format: format}})
			continue
		}
		for written != "" {
			char, size := l.character(written)
			l.cells = append(l.cells, &cell{char: char, source: written[:size], root: r})
			written = written[size:]
		}
	}
	return l, !strings.ContainsAny(l.Prefix, "bt")
}

// character decodes the first character of a literal's source, and gives its length there.
func (l *literal) character(written string) (byte, int) {
	c := written[0]
	switch {
	case c <= escapeMark:
		return escapeMark, 1
	case len(written) == 1:
	case l.Formatted() && (c == '{' || c == '}') && written[1] == c, c == '\r' && written[1] == '\n':
		return written[1], 2
	case c == '\\' && !l.Raw():
		if rest := strings.TrimPrefix(strings.TrimPrefix(written[1:], "\r"), "\n"); len(rest) < len(written)-1 && rest != "" {
			char, size := l.character(rest)
			return char, len(written) - len(rest) + size
		}
		if i := strings.IndexByte(`\'"nt`, written[1]); i >= 0 {
			return "\\'\"\n\t"[i], 2
		}
		if strings.IndexByte("abfrvxuUN01234567\r\n", written[1]) >= 0 {
			return escapeMark, 2
		}
	}
	return c, 1
}

var (
	percentField = pattern(`^%(?:\((\w+)\))?([-+ #0]*\d*(?:\.\d+)?[a-zA-Z])`)
	braceField   = pattern(`^\{(\w*)((?:![rsa])?(?::[^{}]*)?)\}`)
)

func (t *text) parseFormatting(n syntax.Node, r *root) (*formatting, []*cell) {
	f := &formatting{file: t.x.fileOf(n), node: n, template: n.First()}
	switch right := n.Field(syntax.FieldRight).Unparen(); {
	case n.Kind() == syntax.Call:
		f.template, f.values = n.First().First(), n.Field(syntax.FieldArguments).Children()
	case right.Is(syntax.Tuple, syntax.Dict):
		f.values = right.Children()
	default:
		f.values = []syntax.Node{right}
	}
	var cells []*cell
	roots := len(t.roots)
	held := t.x.reaching(f.template)
	if constant := t.x.classConstant(f.template); constant.Value.OK() {
		held = append(held, constant)
	}
	if len(held) == 1 && held[0].Value.OK() && target(held[0].Value).Parent().Kind() == syntax.Assignment && !t.visited(held[0].Value) {
		var template *root
		template, cells = t.parseRoot(source{node: held[0].Value, variable: held[0].Name})
		template.part = &filled{template.part, f}
		t.read[f.template] = true
	} else {
		f.inner, cells = t.parse(f.template, r)
	}
	if cells = f.fill(cells); len(f.slots) == 0 {
		t.roots = t.roots[:roots]
		return nil, nil
	}
	return f, cells
}

// fill turns the template's placeholders into holes. It leaves no slots if it meets one that it cannot read.
func (f *formatting) fill(cells []*cell) []*cell {
	content, special := make([]byte, len(cells)), "%"
	for i, c := range cells {
		content[i] = c.char
	}
	if f.node.Kind() == syntax.Call {
		special = "{}"
	}
	var out []*cell
	for i, size := 0, 0; i < len(cells); i += size {
		c := cells[i]
		out = append(out, c)
		switch {
		case strings.IndexByte(special, c.char) < 0:
			size = 1
		case i+1 < len(cells) && cells[i+1].char == c.char:
			size = 2
		default:
			if size = f.placeholder(c, string(content[i:min(len(content), i+80)])); size == 0 {
				f.slots = nil
				return nil
			}
		}
		for _, absorbed := range cells[i+1 : i+size] {
			c.source += absorbed.source
			*absorbed = cell{char: escapeMark}
		}
	}
	return out
}

// placeholder makes c the hole for the placeholder that content starts with, and gives its length.
func (f *formatting) placeholder(c *cell, content string) int {
	match := braceField().FindStringSubmatch(content)
	if f.node.Kind() == syntax.Binary {
		if match = percentField().FindStringSubmatch(content); match != nil {
			formats := map[string]string{"s": "", "r": "!r", "d": ":d", "i": ":d"}
			if format, known := formats[match[2]]; known {
				match[2] = format
			} else {
				match[2] = "%" + match[2]
			}
		}
	}
	if match == nil {
		return 0
	}
	s := slot{cell: c, value: len(f.slots)}
	if number, err := strconv.Atoi(match[1]); err == nil && f.node.Kind() == syntax.Call {
		s.value, s.numbered = number, true
	} else if match[1] != "" {
		s.value = slices.IndexFunc(f.values, func(v syntax.Node) bool {
			key, _ := v.Field(syntax.FieldKey).StringValue()
			return key == match[1] || v.Kind() == syntax.KeywordArgument && v.Name() == match[1]
		})
	}
	if s.value < 0 || s.value >= len(f.values) || slices.ContainsFunc(f.values, isSplat) {
		return 0
	}
	value := f.values[s.value]
	if value.Is(syntax.KeywordArgument, syntax.Pair) {
		value = value.Field(syntax.FieldValue)
	}
	c.char, c.hole = holeMark, &hole{node: value, format: strings.TrimPrefix(match[2], "!s")}
	f.slots = append(f.slots, s)
	return len(match[0])
}

func isSplat(n syntax.Node) bool { return n.Is(syntax.ListSplat, syntax.DictSplat) }
