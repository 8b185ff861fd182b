package injection

import (
	"strings"

	"sentinel/internal/python/flow"
)

// isInterpolated reports whether a caller's or a command line's argument is put into a longer text that the
// program has written. The code then shows that the argument is meant as data, and any quote in it breaks the text.
func isInterpolated(found flow.Flow, kinds ...string) bool {
	for _, kind := range kinds {
		if lead, _, ok := strings.Cut(found.Text, flow.TaintedHole); ok && found.Entry.Kind == kind && (found.Whole || kind == "argument") {
			return strings.Trim(lead, flow.Hole+" /") != ""
		}
	}
	return false
}

// isQuoted reports whether tainted data stands between quotes that the program has written.
func isQuoted(text string) bool {
	lead, _, ok := strings.Cut(text, flow.TaintedHole)
	return ok && (strings.Count(lead, "'")%2 == 1 || strings.Count(lead, `"`)%2 == 1)
}
