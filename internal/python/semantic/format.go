package semantic

import (
	"strconv"
	"strings"
)

// FormatStyle is a way to write the fields of a template.
type FormatStyle uint8

// The styles of template.
const (
	PercentFormat FormatStyle = iota // `template % values`, and logging's messages
	BraceFormat                      // `template.format(values)`
)

// FormatPiece is a run of a template's text, or one field. A doubled "%", "{" or "}" is a piece of its own.
type FormatPiece struct {
	Start, End int          // in the template
	Text       string       // what the piece writes, when it is no field
	Field      *FormatField // nil for text
}

// FormatField says which value a field takes, and how it writes it.
type FormatField struct {
	Position int            // among the positional values, or -1 when Name is set
	Name     string         // the keyword, or the key of a mapping
	Numbered bool           // the template gives the position, as in "{0}"
	Lookups  []FormatLookup // as in "{user.name}" and "{row[0]}"
	// Conversion is "!r", "!a" or "", which also stands for "!s" and "%s".
	Conversion string
	// Spec is the rest as written: "5.2f" for "%5.2f", and ">10" for "{:>10}". It is empty for "%s" and "%r".
	Spec string
	// Nested reports that the spec takes further values, as "%*d" and "{:{width}}" do.
	Nested bool
}

// FormatLookup is one step from a field's value to a part of it.
type FormatLookup struct {
	Key       string
	Attribute bool // ".key", and not "[key]"
}

// IsNumberSpec reports whether a format spec, such as "05d" or ":.2f", refuses a str.
func IsNumberSpec(spec string) bool {
	return spec != "" && strings.Contains("bdeEfFgGinouxX%", spec[len(spec)-1:])
}

// ParseFormat takes a template apart as Python does. If Python would refuse the
// template, valid is false, and what cannot be read is given as text.
func ParseFormat(template string, style FormatStyle) (pieces []FormatPiece, valid bool) {
	p := formatParser{}
	special, field := "%", p.percentField
	if style == BraceFormat {
		special, field = "{}", p.braceField
	}
	for at := 0; at < len(template); {
		rest, piece := template[at:], FormatPiece{Start: at}
		switch plain := strings.IndexAny(rest, special); {
		case plain < 0:
			piece.Text, at = rest, len(template)
		case plain > 0:
			piece.Text, at = rest[:plain], at+plain
		case len(rest) > 1 && rest[1] == rest[0]:
			piece.Text, at = rest[:1], at+2
		default:
			f, length := field(rest[:min(len(rest), maxFormatField)])
			if piece.Field, at = f, at+max(length, 1); f == nil {
				piece.Text, p.invalid = rest[:1], true
			}
		}
		piece.End = at
		pieces = append(pieces, piece)
	}
	return pieces, !p.invalid && (!p.numbered || p.next == 0)
}

// maxFormatField bounds the search for a field's end, which keeps a template of open brackets linear.
const maxFormatField = 1024

type formatParser struct {
	next              int // the position that the next field without a name takes
	numbered, invalid bool
}

// percentField reads the field that text starts with, and gives its length.
func (p *formatParser) percentField(text string) (*FormatField, int) {
	f, rest := &FormatField{Position: -1}, text[1:]
	named := strings.HasPrefix(rest, "(")
	if named {
		end := closingBracket(rest, '(', ')')
		if end < 0 {
			return nil, 0
		}
		f.Name, rest = rest[1:end], rest[end+1:]
	}
	kind := strings.TrimLeft(rest, "-+ #0123456789.*")
	flags := rest[:len(rest)-len(kind)]
	if kind != "" && strings.Contains("hlL", kind[:1]) {
		kind = kind[1:]
	}
	if kind == "" || !strings.Contains("diouxXeEfFgGcrsa", kind[:1]) {
		return nil, 0
	}
	if f.Spec = flags + kind[:1]; kind[0] == 'r' || kind[0] == 'a' {
		f.Conversion = "!" + kind[:1]
	}
	if flags == "" && strings.Contains("sra", kind[:1]) {
		f.Spec = ""
	}
	if f.Nested = strings.Contains(flags, "*"); !named {
		f.Position = p.next + strings.Count(flags, "*")
		p.next = f.Position + 1
	}
	return f, len(text) - len(kind) + 1
}

// braceField reads the field that text starts with, and gives its length.
func (p *formatParser) braceField(text string) (*FormatField, int) {
	end := closingBracket(text, '{', '}')
	if end < 0 {
		return nil, 0
	}
	f, rest := &FormatField{Position: -1}, text[1:end]
	f.Name, rest = cutBefore(rest, ".[!:")
	if strings.Contains(f.Name, "{") {
		return nil, 0
	}
	for rest != "" && (rest[0] == '.' || rest[0] == '[') {
		lookup, closed := FormatLookup{Attribute: rest[0] == '.'}, true
		if lookup.Attribute {
			lookup.Key, rest = cutBefore(rest[1:], ".[!:")
		} else {
			lookup.Key, rest, closed = strings.Cut(rest[1:], "]")
		}
		if !closed || lookup.Key == "" {
			return nil, 0
		}
		f.Lookups = append(f.Lookups, lookup)
	}
	switch f.Conversion, f.Spec, _ = strings.Cut(rest, ":"); f.Conversion {
	case "!s":
		f.Conversion = ""
	case "", "!r", "!a":
	default:
		return nil, 0
	}
	if number, err := strconv.ParseUint(f.Name, 10, 31); err == nil {
		f.Position, f.Name, f.Numbered, p.numbered = int(number), "", true, true
	} else if f.Name == "" {
		f.Position = p.next
		p.next++
	}
	f.Nested = strings.Contains(f.Spec, "{")
	p.next += strings.Count(f.Spec, "{}")
	return f, end + 1
}

// closingBracket gives the index of the bracket that closes the one that text starts with, or -1.
func closingBracket(text string, open, shut byte) int {
	for i, depth := 0, 0; i < len(text) && text[0] == open; i++ {
		switch text[i] {
		case open:
			depth++
		case shut:
			if depth--; depth == 0 {
				return i
			}
		}
	}
	return -1
}

func cutBefore(text, characters string) (before, rest string) {
	if i := strings.IndexAny(text, characters); i >= 0 {
		return text[:i], text[i:]
	}
	return text, ""
}
