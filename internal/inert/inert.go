// Package inert makes text from repositories, advisories and models safe to
// show: in a terminal it moves no cursor, and in Markdown it pings nobody,
// links nowhere and loads nothing.
package inert

import (
	"strings"
	"unicode"
)

// Terminal replaces control characters, other than tabs and line feeds, and
// the marks that reorder text. It drops the carriage return of a CRLF.
func Terminal(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\n' || r == '\t':
			return r
		case r == '\ufeff':
			return -1
		case unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r):
			return unicode.ReplacementChar
		}
		return r
	}, strings.ReplaceAll(text, "\r\n", "\n"))
}

// Line is Terminal on one line.
func Line(text string) string {
	return Terminal(strings.Join(strings.Fields(text), " "))
}

// Clip shortens text to at most limit characters, marking the cut.
func Clip(text string, limit int) string {
	count, cut := 0, 0
	for i := range text {
		if count++; count == limit {
			cut = i
		} else if count > limit {
			return text[:cut] + "…"
		}
	}
	return text
}

// Markdown writes text as one line of prose. What it has between backticks
// stays code, which GitHub never interprets; the rest is escaped, and a
// zero-width space breaks each mention, reference and bare link.
func Markdown(text string) string {
	parts := strings.Split(Line(text), "`")
	var out strings.Builder
	for i, part := range parts {
		switch {
		case i%2 == 0:
			out.WriteString(escape(part))
		case i == len(parts)-1 || part == "" || parts[i-1] == "" && i > 1:
			out.WriteString("&#96;" + escape(part))
			if i < len(parts)-1 {
				out.WriteString("&#96;")
			}
		default:
			out.WriteString(Code(part))
		}
	}
	return out.String()
}

func escape(text string) string {
	const gap = "\u200b"
	var out strings.Builder
	for i, r := range text {
		before := strings.ToLower(text[max(0, i-3):i])
		switch {
		case r == '@' || r == '#':
			out.WriteString(`\` + string(r) + gap)
		case r == ':' && strings.HasPrefix(text[i:], "://"), r == '.' && before == "www", r == '-' && strings.HasSuffix(before, "gh"):
			out.WriteString(gap + string(r))
		case strings.ContainsRune(`\*_[]<>|~&$!`, r), i == 0 && strings.ContainsRune("-+=", r):
			out.WriteString(`\` + string(r))
		default:
			out.WriteRune(r)
		}
	}
	return out.String()
}

// Code writes text as a code span on one line.
func Code(text string) string {
	text = Line(text)
	if text == "" {
		return ""
	}
	if !strings.Contains(text, "`") {
		return "`" + text + "`"
	}
	ticks := fence(text, 1)
	return ticks + " " + text + " " + ticks
}

// Cell keeps the result of Markdown or Code inside one cell of a table.
func Cell(markdown string) string {
	return strings.NewReplacer(`\|`, `\|`, "|", `\|`).Replace(markdown)
}

// Block writes text as a fenced block that it cannot close, ending in a line feed.
func Block(language, text string) string {
	text = strings.TrimRight(Terminal(text), "\n")
	ticks := fence(text, 3)
	return ticks + language + "\n" + text + "\n" + ticks + "\n"
}

// fence is a run of backticks longer than any in text.
func fence(text string, least int) string {
	run := 0
	for _, r := range text {
		if run++; r != '`' {
			run = 0
		}
		least = max(least, run+1)
	}
	return strings.Repeat("`", least)
}
