package bump

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
)

// quote writes a TOML basic string.
func quote(text string) string {
	var out strings.Builder
	for _, r := range text {
		switch {
		case r == '"' || r == '\\':
			out.WriteString(`\` + string(r))
		case unicode.IsControl(r):
			fmt.Fprintf(&out, `\u%04x`, r)
		default:
			out.WriteRune(r)
		}
	}
	return `"` + out.String() + `"`
}

func key(name string) string {
	if regexp.MustCompile(`^[\w-]+$`).MatchString(name) {
		return name
	}
	return quote(name)
}

// pair writes `key = "value"`, or nothing for an empty value.
func pair(name, value string) string {
	if value == "" {
		return ""
	}
	return name + " = " + quote(value)
}

// inlineTable joins the pairs that are not empty, with pad inside the braces.
func inlineTable(pad string, pairs ...string) string {
	return "{" + pad + strings.Join(filter(pairs, func(p string) bool { return p != "" }), ", ") + pad + "}"
}

func inlineList(items []string) string {
	quoted := make([]string, len(items))
	for i, item := range items {
		quoted[i] = quote(item)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}

// listPair writes `key = ["a", "b"]`, or nothing for an empty list.
func listPair(name string, items []string) string {
	if len(items) == 0 {
		return ""
	}
	return name + " = " + inlineList(items)
}

// array writes an item a line, or nothing for no items.
func array(name string, items []string) string {
	if len(items) == 0 {
		return ""
	}
	return name + " = [\n    " + strings.Join(items, ",\n    ") + ",\n]"
}

// section writes a table after a blank line, or nothing for no lines.
func section(name string, lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	return "\n[" + name + "]\n" + strings.Join(lines, "\n")
}
