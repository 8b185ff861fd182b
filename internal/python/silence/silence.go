// Package silence recognises the comments that tell a checker to look away.
package silence

import (
	"regexp"
	"strings"
	"sync"
)

var marker = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)\b((no(sec|qa|sem(grep)?|sonar)\b|(sentinel|type|pyright|ruff|flake8|pylint)\s*[:-]\s*(ignore|disable|skip|noqa))[^\n#]*|` +
		`gitleaks:allow|pragma:\s*(no cover|allowlist)|@generated|do not edit|lgtm\[|codeql\[)`)
})

// Markers lists them as text has them.
func Markers(text string) []string { return marker().FindAllString(text, -1) }

var security = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(#|//|<!--)\s*(no(sec|sem|semgrep)\b|noqa\b[^#]*\b[bs]\d{3}\b|sentinel:\s*ignore)[^#]*|gitleaks:allow|allowlist secret`)
})

// Security gives the comment on a line that could set a security finding aside, or nothing.
func Security(line string) string { return strings.TrimSpace(security().FindString(line)) }
