// Package silence recognises the comments that tell a checker to look away.
package silence

import (
	"regexp"
	"sync"
)

var marker = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)\b((no(sec|qa|sem(grep)?|sonar)\b|(sentinel|type|pyright|ruff|flake8|pylint)\s*[:-]\s*(ignore|disable|skip|noqa))[^\n#]*|` +
		`gitleaks:allow|pragma:\s*(no cover|allowlist)|@generated|do not edit|lgtm\[|codeql\[)`)
})

// Markers lists them as text has them.
func Markers(text string) []string { return marker().FindAllString(text, -1) }
