package codemod

import (
	"slices"
	"strconv"
	"strings"

	"sentinel/internal/python/naming"
	"sentinel/internal/python/syntax"
)

// doubling says which characters a literal must write twice, because it is still formatted.
type doubling struct{ percent, braces bool }

func (d doubling) escape(text string) string {
	if d.percent {
		text = strings.ReplaceAll(text, "%", "%%")
	}
	if d.braces {
		text = strings.NewReplacer("{", "{{", "}", "}}").Replace(text)
	}
	return text
}

// rendered is a part's new source.
type rendered struct {
	text string
	gone bool // nothing is left of it
	// opening and closing are the prefix and quote of a plain literal at either end, which a neighbour may join.
	opening, closing string
	fresh            bool // it was not a literal before
}

func (l *literal) render(d doubling) rendered {
	holes := func(c *cell) bool { return c.hole != nil && l.Node.Contains(c.hole.node) }
	prefix := l.Node.Text()[:len(l.Prefix)]
	if slices.ContainsFunc(l.cells, holes) && !slices.ContainsFunc(l.cells, func(c *cell) bool { return holes(c) && !c.dropped }) {
		prefix = strings.Trim(prefix, "fF")
	}
	own := doubling{braces: strings.ContainsAny(prefix, "fF")}
	var content strings.Builder
	for _, c := range l.cells {
		content.WriteString(l.escape(own.escape(d.escape(c.insert))))
		switch {
		case c.dropped:
		case holes(c) && c.hole.text != "":
			content.WriteString(strings.Replace(c.source, c.hole.node.Text(), c.hole.text, 1))
		case c.char == '%' || c.char == '{' || c.char == '}':
			char := doubling{percent: c.doubled}.escape(string(c.char))
			content.WriteString(strings.TrimRight(c.source, char) + own.escape(d.escape(char)))
		default:
			content.WriteString(c.source)
		}
	}
	r := rendered{text: prefix + l.Quote + content.String() + l.Quote, gone: content.Len() == 0 && len(l.cells) > 0}
	r.opening, r.closing = prefix+l.Quote, prefix+l.Quote
	return r
}

// escape makes inserted text fit between the literal's quotes.
func (l *literal) escape(text string) string {
	if l.Raw() {
		return text
	}
	return strings.ReplaceAll(text, l.Quote[:1], `\`+l.Quote[:1])
}

func (o *operand) render(d doubling) rendered {
	c := o.cell
	insert := o.quote + strings.ReplaceAll(d.escape(c.insert), o.quote, `\`+o.quote) + o.quote
	switch {
	case c.dropped:
		return rendered{text: insert, gone: c.insert == "", opening: o.quote, closing: o.quote, fresh: true}
	case c.insert != "":
		return rendered{text: insert + " + " + c.hole.source(), opening: o.quote, fresh: true}
	}
	return rendered{text: c.hole.source()}
}

// source gives the hole's expression as it is to be written.
func (h *hole) source() string {
	if h.text != "" {
		return h.text
	}
	return h.node.Text()
}

func (b *bracketed) render(d doubling) rendered {
	inner := b.inner.render(d)
	return rendered{text: splice(b.node, []change{{b.node.First().Span(), inner.text}}), gone: inner.gone}
}

// render leaves out the parts that are gone, and joins the literals that this brings together on a line.
func (s *sequence) render(d doubling) rendered {
	src := s.nodes[0].Tree().Source()
	var out rendered
	gap, closer := "", false
	for i, p := range s.parts {
		r := p.render(d)
		if i > 0 {
			if next := src[s.nodes[i-1].Span().End:s.nodes[i].Span().Start]; !strings.Contains(gap, "\n") {
				gap = next
			}
		}
		switch {
		case i == 0 || out.gone && !r.gone:
			out = r
		case r.gone:
			closer = true
			continue
		case (closer || r.fresh) && !strings.Contains(gap, "\n") && r.opening != "" && r.opening == out.closing:
			quote := strings.TrimLeft(r.opening, "rRuUfF")
			out.text, out.closing = strings.TrimSuffix(out.text, quote)+r.text[len(r.opening):], r.closing
		default:
			out.text, out.closing = out.text+gap+r.text, r.closing
		}
		gap, closer = "", r.fresh
	}
	return out
}

// filled is a template that is stored in a variable and formatted elsewhere.
type filled struct {
	part
	by *formatting
}

func (f *filled) render(d doubling) rendered { return f.part.render(f.by.prepare(d)) }

// used reports whether a placeholder that stays takes a value.
func (f *formatting) used(value int) bool {
	return slices.ContainsFunc(f.slots, func(s slot) bool { return s.value == value && !s.cell.dropped })
}

func (f *formatting) isLive() bool {
	return slices.ContainsFunc(f.slots, func(s slot) bool { return !s.cell.dropped })
}

func (f *formatting) isGone(value int) bool {
	return !f.used(value) && slices.ContainsFunc(f.slots, func(s slot) bool { return s.value == value })
}

// prepare renumbers the placeholders that stay, and says what the template must still double.
func (f *formatting) prepare(d doubling) doubling {
	for _, s := range f.slots {
		number := s.value
		for i := range s.value {
			if f.isGone(i) {
				number--
			}
		}
		if s.numbered {
			s.cell.source = "{" + strconv.Itoa(number) + strings.TrimLeft(s.cell.source[1:], "0123456789")
		}
	}
	if f.isLive() {
		d.percent = d.percent || f.node.Kind() == syntax.Binary
		d.braces = d.braces || f.node.Kind() == syntax.Call
	}
	return d
}

func (f *formatting) render(d doubling) rendered {
	template := rendered{text: f.template.Text()}
	if f.inner != nil {
		template = f.inner.render(f.prepare(d))
	}
	if !f.isLive() {
		return template
	}
	changes := f.file.without(f.values, func(v syntax.Node) bool { return f.isGone(slices.Index(f.values, v)) })
	for _, s := range f.slots {
		if h := s.cell.hole; h.text != "" && !s.cell.dropped {
			changes = append(changes, change{h.node.Span(), h.text})
		}
	}
	return rendered{text: splice(f.node, append(changes, change{f.template.Span(), template.text}))}
}

// put replaces content[from:to] by other text.
func (t *text) put(from, to int, text string) {
	for _, c := range t.cells[from:to] {
		c.dropped = true
	}
	t.cells[from].insert += text
}

// wrap passes the hole at an index through a function of a str.
func (t *text) wrap(i int, function string) {
	h := t.cells[i].hole
	if h.format != "" {
		t.x.fail(decline("%s is formatted as it goes into the string", naming.Label(h.node)))
	}
	h.text = function + "(" + t.asText(h) + ")"
}

// asText writes a hole's value as a str.
func (t *text) asText(h *hole) string {
	if h.joined || t.x.isText(h.node) {
		return h.node.Unparen().Text()
	}
	return "str(" + h.node.Unparen().Text() + ")"
}

// expression writes some cells as one Python expression that gives a str.
func (t *text) expression(cells []*cell) string {
	f := t.x.fileOf(cells[0].root.node)
	var plain, inline, outline strings.Builder
	var values []string
	for _, c := range cells {
		if c.char == escapeMark || c.char == '\n' || c.hole != nil && strings.HasPrefix(c.hole.format, "%") {
			t.x.fail(decline("the text around the value is written in a way that the codemod cannot move"))
		}
		if c.hole == nil {
			char := string([]byte{c.char})
			plain.WriteString(char)
			inline.WriteString(doubling{braces: true}.escape(char))
			outline.WriteString(doubling{braces: true}.escape(char))
			continue
		}
		format := strings.TrimSuffix(c.hole.format, ":d")
		values = append(values, c.hole.node.Text())
		inline.WriteString("{" + c.hole.node.Text() + format + "}")
		outline.WriteString("{" + format + "}")
	}
	switch formatted := f.str(inline.String()); {
	case len(values) == 0:
		return f.str(plain.String())
	case outline.String() == "{}":
		return t.asText(cells[0].hole)
	case t.x.supports(f, 6) && !strings.ContainsAny(formatted, "\\\n") && !strings.ContainsAny(strings.Join(values, ""), "{#:!"):
		return "f" + formatted
	}
	return f.str(outline.String()) + ".format(" + strings.Join(values, ", ") + ")"
}
