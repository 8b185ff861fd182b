package templates

import "strings"

// html follows a page's markup far enough to know where an output stands. The
// tokenisers of libraries cannot be asked that in the middle of a tag.
type html struct {
	in        part
	element   string // the tag that is open, in lower case
	attribute string // the last one named in it
	quote     byte   // that is open, in an attribute or a script
	isData    bool   // the script has a type that browsers do not run
}

type part uint8

const (
	inText part = iota
	inTag
	beforeValue
	inValue
	inScript
)

func (h *html) read(text string) {
	for text != "" {
		switch h.in {
		case inText:
			text = h.readText(text)
		case inScript:
			text = h.readScript(text)
		case inValue:
			text = h.readValue(text)
		default:
			text = h.readTag(text)
		}
	}
}

func (h *html) readText(text string) string {
	_, text, _ = strings.Cut(text, "<")
	if strings.HasPrefix(text, "!--") {
		_, text, _ = strings.Cut(text, "-->")
	} else if name := leadingName(text); name != "" {
		*h = html{in: inTag, element: strings.ToLower(name)}
		return text[len(name):]
	}
	return text
}

func (h *html) readTag(text string) string {
	switch c, name := text[0], leadingName(text); {
	case c <= ' ':
	case c == '>' && h.element == "script":
		h.in = inScript
	case c == '>':
		h.in = inText
	case h.in == beforeValue && (c == '"' || c == '\''):
		h.in, h.quote = inValue, c
	case h.in == beforeValue:
		h.in = inValue
	case c == '=':
		h.in = beforeValue
	case name != "":
		h.attribute = strings.ToLower(name)
		return text[len(name):]
	}
	return text[1:]
}

func (h *html) readValue(text string) string {
	end := strings.IndexAny(text, " \t\r\n>")
	if h.quote != 0 {
		end = strings.IndexByte(text, h.quote)
	}
	if end < 0 {
		return ""
	}
	if value := text[:end]; h.attribute == "type" {
		h.isData = !strings.Contains(value, "javascript") && value != "module"
	}
	if h.quote != 0 {
		end++
	}
	h.in, h.quote = inTag, 0
	return text[end:]
}

func (h *html) readScript(text string) string {
	const end = "</script"
	switch c := text[0]; {
	case len(text) >= len(end) && strings.EqualFold(text[:len(end)], end):
		*h = html{}
	case c == '\\' && len(text) > 1:
		return text[2:]
	case c == h.quote, c == '\n' && h.quote != '`':
		h.quote = 0
	case h.quote == 0 && (c == '"' || c == '\'' || c == '`'):
		h.quote = c
	}
	return text[1:]
}

// output says what the present place does to a value that is escaped as HTML.
func (h *html) output() Exposure {
	if h.in == beforeValue {
		h.in = inValue
	}
	switch {
	case h.in == inValue && h.quote == 0:
		return BareValue
	case h.in == inValue && strings.HasPrefix(h.attribute, "on"):
		return EventHandler
	case h.in == inScript && h.quote == 0 && !h.isData:
		return BareScript
	}
	return 0
}

// statement passes a tag that may write an attribute's value, quotes and all.
func (h *html) statement() {
	if h.in == beforeValue {
		h.in = inTag
	}
}

func leadingName(text string) string {
	for i, c := range []byte(text) {
		if letter := c|' ' >= 'a' && c|' ' <= 'z'; !letter && (i == 0 || c != '-' && (c < '0' || c > '9')) {
			return text[:i]
		}
	}
	return text
}
