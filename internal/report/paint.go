package report

import (
	"cmp"
	"strings"
	"unicode/utf8"

	"sentinel/audit"
)

// style is an ANSI rendition.
type style string

const (
	plain  style = ""
	bold   style = "1"
	dim    style = "2"
	red    style = "31"
	green  style = "32"
	yellow style = "33"
	cyan   style = "36"
)

// painter colours text, or does not.
type painter bool

func (p painter) paint(s style, text string) string {
	if !p || s == plain || text == "" {
		return text
	}
	return "\x1b[" + string(s) + "m" + text + "\x1b[0m"
}

func severityStyle(s audit.Severity) style {
	return []style{dim, "1;36", "1;33", "1;31", "1;35"}[max(0, s.Rank())]
}

func resultStyle(r audit.Result) style {
	return cmp.Or(map[audit.Result]style{audit.Passed: green, audit.Unproven: yellow}[r], red)
}

func (p painter) mark(s audit.Status) string {
	switch s {
	case audit.OK:
		return p.paint(green, "✓")
	case audit.Partial:
		return p.paint(yellow, "!")
	case audit.Failed:
		return p.paint(red, "✗")
	}
	return p.paint(dim, "○")
}

// wrap breaks prose into lines of at most width characters, but never within a word.
func wrap(text string, width int) []string {
	var lines []string
	line := ""
	for word := range strings.FieldsSeq(text) {
		switch {
		case line == "":
			line = word
		case utf8.RuneCountInString(line)+1+utf8.RuneCountInString(word) > width:
			lines, line = append(lines, line), word
		default:
			line += " " + word
		}
	}
	if line != "" {
		lines = append(lines, line)
	}
	return lines
}
