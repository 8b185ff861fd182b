package injection

import (
	"slices"
	"strings"

	"sentinel/audit"
	"sentinel/internal/python/flow"
	"sentinel/internal/python/naming"
)

// ownTool is the kind of the arguments of a tool in an agent framework that has no model.
const ownTool = "own-tool"

// isToolsPurpose reports whether such a tool hands its argument on as it is, as one that exists to read files does.
func isToolsPurpose(found flow.Flow) bool {
	return found.Entry.Kind == ownTool && strings.Trim(found.Text, flow.TaintedHole+flow.Hole) == ""
}

// isInterpolated reports whether a caller's or a command line's argument is put into a longer text that the
// program has written. The code then shows that the argument is meant as data, and any quote in it breaks the text.
func isInterpolated(found flow.Flow, kinds ...string) bool {
	for _, kind := range kinds {
		if lead, _, ok := strings.Cut(found.Text, flow.TaintedHole); ok && found.Entry.Kind == kind && (isPlainData(found) || kind == "argument") {
			return strings.Trim(lead, flow.Hole+" /") != ""
		}
	}
	return false
}

// isPlainData reports whether an argument reaches a sink as it is, or one of its parts does: between quotes, or directly.
func isPlainData(found flow.Flow) bool {
	return found.Whole || found.Keyed && isQuoted(found.Text) || found.Member() != "" && isDirect(found)
}

// isDirect reports whether data comes to a sink in a few steps, none of which calls it a setting.
func isDirect(found flow.Flow) bool {
	const shortPath = 6
	isSetting := func(name string) bool {
		return naming.SpeaksOf(name, "config configs conf cfg settings options opts env ctx context")
	}
	return len(found.Path) <= shortPath && !slices.ContainsFunc(found.Members, isSetting) &&
		!slices.ContainsFunc(found.Path, func(hop audit.Hop) bool { return isSetting(hop.Note) })
}

// isQuoted reports whether tainted data stands between quotes that the program has written.
func isQuoted(text string) bool {
	return slices.ContainsFunc(leadsOf(text), func(lead string) bool { return strings.Count(lead, "'")%2 == 1 || strings.Count(lead, `"`)%2 == 1 })
}

// leadsOf lists what stands before each tainted part of a text.
func leadsOf(text string) (leads []string) {
	for i := range text {
		if strings.HasPrefix(text[i:], flow.TaintedHole) {
			leads = append(leads, text[:i])
		}
	}
	return leads
}
