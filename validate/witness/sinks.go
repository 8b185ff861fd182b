package witness

import (
	"slices"

	"sentinel/audit"
	"sentinel/internal/repo"
)

// sink is a kind of sink. How it is watched, and what a change of its structure is, stands under the same name in sinks.py.
type sink struct {
	name  string
	rules []string
}

func sinks() []sink {
	return []sink{
		{"sql", []string{"sql-injection"}},
		{"shell", []string{"command-injection"}},
		{"code", []string{"code-injection"}},
		{"template", []string{"template-injection"}},
		{"path", []string{"path-traversal"}},
		{"archive", []string{"archive-extraction"}},
		{"html", []string{"xss"}},
		{"redirect", []string{"open-redirect"}},
		{"fetch", []string{"ssrf"}},
		{"xml", []string{"xxe"}},
		{"object", []string{"unsafe-deserialization"}},
	}
}

func sinkOf(f audit.Finding) string {
	for _, s := range sinks() {
		if slices.Contains(s.rules, f.Rule) && repo.IsPython(f.File) && f.Symbol != "" {
			return s.name
		}
	}
	return ""
}

// Applies reports whether a finding is of a kind that a witness can show.
func Applies(f audit.Finding) bool { return sinkOf(f) != "" }
