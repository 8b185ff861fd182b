package rewrite

import (
	"errors"
	"fmt"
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
	holes := func(c *Cell) bool { return c.Hole != nil && l.Node.Contains(c.Hole.Node) }
	prefix := l.Node.Text()[:len(l.Prefix)]
	if slices.ContainsFunc(l.Cells, holes) && !slices.ContainsFunc(l.Cells, func(c *Cell) bool { return holes(c) && !c.Dropped }) {
		prefix = strings.Trim(prefix, "fF")
	}
	own := doubling{braces: strings.ContainsAny(prefix, "fF")}
	var content strings.Builder
	for _, c := range l.Cells {
		content.WriteString(l.escape(own.escape(d.escape(c.Insert))))
		switch {
		case c.Dropped:
		case holes(c) && c.Hole.Text != "":
			content.WriteString(strings.Replace(c.source, c.Hole.Node.Text(), c.Hole.Text, 1))
		case c.Char == '%' || c.Char == '{' || c.Char == '}':
			char := doubling{percent: c.Doubled}.escape(string(c.Char))
			content.WriteString(strings.TrimRight(c.source, char) + own.escape(d.escape(char)))
		default:
			content.WriteString(c.source)
		}
	}
	r := rendered{text: prefix + l.Quote + content.String() + l.Quote, gone: content.Len() == 0 && len(l.Cells) > 0}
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
	insert := o.quote + strings.ReplaceAll(d.escape(c.Insert), o.quote, `\`+o.quote) + o.quote
	switch {
	case c.Dropped:
		return rendered{text: insert, gone: c.Insert == "", opening: o.quote, closing: o.quote, fresh: true}
	case c.Insert != "":
		return rendered{text: insert + " + " + c.Hole.source(), opening: o.quote, fresh: true}
	}
	return rendered{text: c.Hole.source()}
}

// source gives the hole's expression as it is to be written.
func (h *Hole) source() string {
	if h.Text != "" {
		return h.Text
	}
	return h.Node.Text()
}

func (b *bracketed) render(d doubling) rendered {
	inner := b.inner.render(d)
	return rendered{text: Splice(b.Node, []Change{{b.Node.First().Span(), inner.text}}), gone: inner.gone}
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
	return slices.ContainsFunc(f.slots, func(s slot) bool { return s.value == value && !s.cell.Dropped })
}

func (f *formatting) isLive() bool {
	return slices.ContainsFunc(f.slots, func(s slot) bool { return !s.cell.Dropped })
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
		d.percent = d.percent || f.Node.Kind() == syntax.Binary
		d.braces = d.braces || f.Node.Kind() == syntax.Call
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
	changes := f.File.Without(f.values, func(v syntax.Node) bool { return f.isGone(slices.Index(f.values, v)) })
	for _, s := range f.slots {
		if h := s.cell.Hole; h.Text != "" && !s.cell.Dropped {
			changes = append(changes, Change{h.Node.Span(), h.Text})
		}
	}
	return rendered{text: Splice(f.Node, append(changes, Change{f.template.Span(), template.text}))}
}

// Put replaces content[from:to] by other text.
func (t *Text) Put(from, to int, text string) {
	for _, c := range t.Cells[from:to] {
		c.Dropped = true
	}
	t.Cells[from].Insert += text
}

// Wrap passes the hole at an index through a function of a str.
func (t *Text) Wrap(i int, function string) {
	h := t.Cells[i].Hole
	if h.Format != "" {
		t.x.Fail(fmt.Errorf("%s is formatted as it goes into the string", naming.Label(h.Node)))
	}
	h.Text = function + "(" + t.x.AsText(h) + ")"
}

// AsText writes a hole's value as a str.
func (w *Workspace) AsText(h *Hole) string {
	if h.Joined || w.IsText(h.Node) {
		return h.Node.Unparen().Text()
	}
	return "str(" + h.Node.Unparen().Text() + ")"
}

// Expression writes some cells as one Python expression that gives a str.
func (t *Text) Expression(cells []*Cell) string {
	f := t.x.FileOf(cells[0].Root.Node)
	var plain, inline, outline strings.Builder
	var values []string
	for _, c := range cells {
		if c.Char == EscapeMark || c.Char == '\n' || c.Hole != nil && strings.HasPrefix(c.Hole.Format, "%") {
			t.x.Fail(errors.New("the text around the value is written in a way that the codemod cannot move"))
		}
		if c.Hole == nil {
			char := string([]byte{c.Char})
			plain.WriteString(char)
			inline.WriteString(doubling{braces: true}.escape(char))
			outline.WriteString(doubling{braces: true}.escape(char))
			continue
		}
		format := strings.TrimSuffix(c.Hole.Format, ":d")
		values = append(values, c.Hole.Node.Text())
		inline.WriteString("{" + c.Hole.Node.Text() + format + "}")
		outline.WriteString("{" + format + "}")
	}
	switch formatted := f.Str(inline.String()); {
	case len(values) == 0:
		return f.Str(plain.String())
	case outline.String() == "{}":
		return t.x.AsText(cells[0].Hole)
	case t.x.Supports(f, 6) && !strings.ContainsAny(formatted, "\\\n") && !strings.ContainsAny(strings.Join(values, ""), "{#:!"):
		return "f" + formatted
	}
	return f.Str(outline.String()) + ".format(" + strings.Join(values, ", ") + ")"
}
