package syntax

import (
	"strconv"
	"strings"

	"sentinel/audit"
)

// Literal is one quoted piece of a string expression.
type Literal struct {
	Node   Node
	Prefix string // in lower case, such as "rf"
	Quote  string // one quotation mark or three
	Parts  []Part
}

// Part is a run of text or an interpolation.
type Part struct {
	Span audit.Span // for an interpolation, with its braces
	Text string     // with escapes and doubled braces decoded
	// Expression is absent for text. Conversion is such as "!r", and Format such as ":>10".
	Expression         Node
	Conversion, Format string
}

// Raw reports whether backslashes stand for themselves.
func (l Literal) Raw() bool { return strings.Contains(l.Prefix, "r") }

// Formatted reports whether braces interpolate.
func (l Literal) Formatted() bool { return strings.ContainsAny(l.Prefix, "ft") }

// Literals takes apart a String or ConcatenatedString. For another node it is empty.
func (n Node) Literals() []Literal {
	switch n.Kind() {
	case String:
		return []Literal{n.literal()}
	case ConcatenatedString:
		var literals []Literal
		for child := range n.Each() {
			literals = append(literals, child.literal())
		}
		return literals
	}
	return nil
}

// StringValue gives the text of a string or bytes literal that interpolates nothing.
func (n Node) StringValue() (string, bool) {
	literals := n.Unparen().Literals()
	var text strings.Builder
	for _, literal := range literals {
		for _, part := range literal.Parts {
			if part.Expression.OK() {
				return "", false
			}
			text.WriteString(part.Text)
		}
	}
	return text.String(), literals != nil
}

func (n Node) literal() Literal {
	text, span := n.Text(), n.Span()
	open := max(strings.IndexAny(text, "\"'`"), 0)
	l := Literal{Node: n, Prefix: strings.ToLower(text[:open]), Quote: text[open : open+1]}
	if rest := text[open:]; len(rest) >= 6 && rest[1] == rest[0] && rest[2] == rest[0] {
		l.Quote = rest[:3]
	}
	at := span.Start + open + len(l.Quote)
	addText := func(end int) {
		if at < end {
			l.Parts = append(l.Parts, Part{Span: audit.Span{Start: at, End: end}, Text: l.decode(n.tree.text[at:end])})
		}
	}
	for child := range n.Each() {
		addText(child.Span().Start)
		l.Parts = append(l.Parts, Part{
			Span: child.Span(), Expression: child.Field(FieldExpression),
			Conversion: child.Field(FieldTypeConversion).Text(), Format: child.Field(FieldFormatSpecifier).Text(),
		})
		at = child.Span().End
	}
	addText(span.End - len(l.Quote))
	return l
}

func (l Literal) decode(text string) string {
	text = strings.ReplaceAll(text, "\r\n", "\n")
	if l.Formatted() {
		text = strings.ReplaceAll(strings.ReplaceAll(text, "{{", "{"), "}}", "}")
	}
	if l.Raw() || !strings.Contains(text, `\`) {
		return text
	}
	var out strings.Builder
	for {
		before, after, found := strings.Cut(text, `\`)
		out.WriteString(before)
		if !found {
			return out.String()
		}
		value, length := escape(after, strings.Contains(l.Prefix, "b"))
		out.WriteString(value)
		text = after[length:]
	}
}

// escape decodes what follows a backslash. An unknown escape keeps its backslash.
func escape(text string, isBytes bool) (value string, length int) {
	if text == "" {
		return `\`, 0
	}
	digits := len(text) - len(strings.TrimLeft(text[:min(3, len(text))], "01234567")) - max(len(text)-3, 0)
	switch {
	case text[0] == '\n':
		return "", 1
	case text[0] == '\'' || text[0] == '"':
		return text[:1], 1
	case digits > 0:
		code, _ := strconv.ParseInt(text[:digits], 8, 32)
		return character(rune(code), isBytes), digits
	case isBytes && (text[0] == 'u' || text[0] == 'U'):
		return `\`, 0
	}
	window := text[:min(len(text), len("U0010ffff"))]
	code, _, rest, err := strconv.UnquoteChar(`\`+window, 0)
	if err != nil {
		return `\`, 0
	}
	return character(code, isBytes), len(window) - len(rest)
}

func character(code rune, isBytes bool) string {
	if isBytes {
		return string([]byte{byte(code)})
	}
	return string(code)
}
