// Package ini reads settings files as Python's configparser does. It touches nothing.
package ini

import "strings"

// Parse gives the values by section and key. A value's lines are trimmed, and
// what is no setting is passed over.
func Parse(text string) map[string]map[string]string {
	sections := map[string]map[string]string{"": {}}
	var section, key string
	var value strings.Builder
	for line := range strings.Lines(text) {
		trimmed := strings.TrimSpace(line)
		switch split := strings.IndexAny(trimmed, "=:"); {
		case trimmed == "" || trimmed[0] == '#' || trimmed[0] == ';':
			continue
		case key != "" && (line[0] == ' ' || line[0] == '\t'):
			value.WriteString("\n" + trimmed)
		case trimmed[0] == '[':
			section, key = strings.Trim(trimmed, "[]"), ""
			sections[section] = map[string]string{}
		case split > 0:
			key = strings.TrimSpace(trimmed[:split])
			value.Reset()
			value.WriteString(strings.TrimSpace(trimmed[split+1:]))
		}
		if key != "" {
			sections[section][key] = value.String()
		}
	}
	return sections
}
