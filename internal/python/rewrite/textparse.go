package rewrite

import (
	"slices"
	"strings"

	"sentinel/internal/python/index"
	"sentinel/internal/python/semantic"
	"sentinel/internal/python/syntax"
)

// part is a piece of a string expression that can write its own source again.
type part interface {
	render(doubling) rendered
}

// literal is one pair of quotes.
type literal struct {
	syntax.Literal
	Cells []*Cell
}

// sequence is literals side by side, or operands of +.
type sequence struct {
	nodes []syntax.Node
	parts []part
}

// bracketed is a part in parentheses.
type bracketed struct {
	Node  syntax.Node
	inner part
}

// operand is a hole that stands outside any literal.
type operand struct {
	cell  *Cell
	quote string
}

// formatting is `template % values` or `template.format(values)`.
type formatting struct {
	File           *File
	Node, template syntax.Node
	inner          part          // nil when the template is a variable
	values         []syntax.Node // with their keywords or keys
	slots          []slot
}

// slot is a placeholder of a formatting.
type slot struct {
	cell     *Cell
	value    int
	numbered bool // as in "{0}"
}

// parse takes a string expression apart. What it does not understand is a hole.
func (t *Text) parse(n syntax.Node, r *Root) (part, []*Cell) {
	switch {
	case n.Kind() == syntax.Parenthesized:
		if inner, cells := t.parse(n.First(), r); len(cells) != 1 || cells[0].source != "" {
			return &bracketed{n, inner}, cells
		}
	case n.Kind() == syntax.String:
		if l, ok := parseLiteral(n, r); ok {
			return l, l.Cells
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
	c := &Cell{Char: HoleMark, Root: r, Hole: &Hole{Node: n, Joined: joined}}
	return &operand{c, t.x.FileOf(n).Quote()}, []*Cell{c}
}

func (t *Text) parseSequence(nodes []syntax.Node, r *Root) (part, []*Cell) {
	s := &sequence{nodes: nodes}
	var all []*Cell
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

func parseLiteral(n syntax.Node, r *Root) (*literal, bool) {
	l := &literal{Literal: n.Literals()[0]}
	for _, p := range l.Parts {
		written := n.Tree().Source()[p.Span.Start:p.Span.End]
		if p.Expression.OK() {
			format := strings.TrimPrefix(p.Conversion, "!s") + p.Format
			if strings.HasSuffix(strings.TrimSpace(strings.TrimSuffix(written, p.Conversion+p.Format+"}")), "=") {
				return nil, false
			}
			l.Cells = append(l.Cells, &Cell{Char: HoleMark, source: written, Root: r, Hole: &Hole{Node: p.Expression, Format: format}})
			continue
		}
		for written != "" {
			char, size := l.character(written)
			l.Cells = append(l.Cells, &Cell{Char: char, source: written[:size], Root: r})
			written = written[size:]
		}
	}
	return l, !strings.ContainsAny(l.Prefix, "bt")
}

// character decodes the first character of a literal's source, and gives its length there.
func (l *literal) character(written string) (byte, int) {
	c := written[0]
	switch {
	case c <= EscapeMark:
		return EscapeMark, 1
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
			return EscapeMark, 2
		}
	}
	return c, 1
}

func (t *Text) parseFormatting(n syntax.Node, r *Root) (*formatting, []*Cell) {
	f := &formatting{File: t.x.FileOf(n), Node: n, template: n.First()}
	switch right := n.Field(syntax.FieldRight).Unparen(); {
	case n.Kind() == syntax.Call:
		f.template, f.values = n.First().First(), n.Field(syntax.FieldArguments).Children()
	case right.Is(syntax.Tuple, syntax.Dict):
		f.values = right.Children()
	default:
		f.values = []syntax.Node{right}
	}
	var cells []*Cell
	roots := len(t.roots)
	held := t.x.Reaching(f.template)
	if constant := t.x.classConstant(f.template); constant.OK() {
		held = append(held, index.Binding{Name: semantic.Target(constant), Value: constant})
	}
	if len(held) == 1 && held[0].Value.OK() && semantic.Target(held[0].Value).Parent().Kind() == syntax.Assignment && !t.Visited(held[0].Value) {
		var template *Root
		template, cells = t.parseRoot(source{Node: held[0].Value, Variable: held[0].Name})
		template.part = &filled{template.part, f}
		t.Read[f.template] = true
	} else {
		f.inner, cells = t.parse(f.template, r)
	}
	if cells = f.fill(cells); len(f.slots) == 0 {
		t.roots = t.roots[:roots]
		return nil, nil
	}
	return f, cells
}

// fill turns the template's fields into holes. It leaves no slots if it meets one that it cannot rewrite.
func (f *formatting) fill(cells []*Cell) (out []*Cell) {
	content, style := make([]byte, len(cells)), semantic.PercentFormat
	for i, c := range cells {
		content[i] = c.Char
	}
	if f.Node.Kind() == syntax.Call {
		style = semantic.BraceFormat
	}
	pieces, valid := semantic.ParseFormat(string(content), style)
	if !valid || slices.ContainsFunc(f.values, IsSplat) || slices.ContainsFunc(pieces, func(p semantic.FormatPiece) bool {
		return p.Field != nil && f.valueOf(p.Field) < 0
	}) {
		return nil
	}
	for _, p := range pieces {
		if len(p.Text) == p.End-p.Start {
			out = append(out, cells[p.Start:p.End]...)
			continue
		}
		c := cells[p.Start]
		for _, absorbed := range cells[p.Start+1 : p.End] {
			c.source += absorbed.source
			*absorbed = Cell{Char: EscapeMark}
		}
		if out = append(out, c); p.Field != nil {
			f.place(c, p.Field)
		}
	}
	return out
}

// valueOf gives the index of the value that a field writes whole, or -1.
func (f *formatting) valueOf(field *semantic.FormatField) int {
	switch {
	case field.Nested || len(field.Lookups) > 0 || field.Position >= len(f.values):
		return -1
	case field.Position >= 0:
		return field.Position
	}
	return slices.IndexFunc(f.values, func(v syntax.Node) bool { return semantic.SettingAt(v).Name == field.Name })
}

// place makes a cell the hole for a field.
func (f *formatting) place(c *Cell, field *semantic.FormatField) {
	s := slot{c, f.valueOf(field), field.Numbered}
	h := &Hole{Node: f.values[s.value], Format: field.Conversion}
	if h.Node.Is(syntax.KeywordArgument, syntax.Pair) {
		h.Node = h.Node.Field(syntax.FieldValue)
	}
	switch {
	case field.Spec == "":
	case f.Node.Kind() == syntax.Call:
		h.Format += ":" + field.Spec
	case field.Spec == "d" || field.Spec == "i":
		h.Format = ":d"
	default:
		h.Format = "%" + field.Spec
	}
	c.Char, c.Hole, f.slots = HoleMark, h, append(f.slots, s)
}

// IsSplat reports whether an item is *items or **mapping.
func IsSplat(n syntax.Node) bool { return n.Is(syntax.ListSplat, syntax.DictSplat) }
