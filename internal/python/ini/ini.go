// Package ini reads settings files as Python's configparser does. It touches nothing.
package ini

import "strings"

// Parse gives the values by section and key. A value's lines are trimmed, and
// what is no setting is passed over.
func Parse(text string) map[string]map[string]string {
	sections := map[string]map[string]string{"": {}}
	var section, key string
	var value strings.Builder
	keyIndent := 0
	for line := range strings.Lines(text) {
		trimmed := strings.TrimSpace(line)
		indent := len(line) - len(strings.TrimLeft(line, " \t"))
		switch split := strings.IndexAny(trimmed, "=:"); {
		case trimmed == "" || trimmed[0] == '#' || trimmed[0] == ';':
			continue
		case key != "" && indent > keyIndent:
			value.WriteString("\n" + trimmed)
		case trimmed[0] == '[':
			section, _, _ = strings.Cut(trimmed[1:], "]")
			key = ""
			sections[section] = map[string]string{}
		case split > 0:
			key, keyIndent = strings.TrimSpace(trimmed[:split]), indent
			value.Reset()
			value.WriteString(strings.TrimSpace(trimmed[split+1:]))
		}
		if key != "" {
			sections[section][key] = value.String()
		}
	}
	return sections
}
