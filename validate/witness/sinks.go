package witness

import (
	"slices"

	"sentinel/analysts/security/rule"
	"sentinel/analysts/security/rules"
	"sentinel/audit"
)

// watchOf says what is watched to show a finding, or "".
func watchOf(f audit.Finding) rule.Watch {
	watch := rules.Named(f.Rule).Watch
	if watch == rule.WatchPath && sourceOf(f) == "archive-member" { // the code unpacks by hand
		return rule.WatchArchive
	}
	return watch
}

// mayBeMeant reports whether what a witness shows may be intended, so that it does not outweigh a doubt.
func mayBeMeant(w rule.Watch) bool { return w == rule.WatchSignIn || w == rule.WatchOwner }

// isGuessed reports whether a right fix may turn away what we take for ordinary, so that this refuses nothing.
func isGuessed(w rule.Watch) bool { return w == rule.WatchFetch || w == rule.WatchSignIn }

// mayShowData reports whether code can show that it takes a value at this sink for mere data. caveats.py tells if it does.
func mayShowData(w rule.Watch) bool {
	return slices.Contains([]rule.Watch{rule.WatchArchive, rule.WatchXML, rule.WatchObject, rule.WatchSQL, rule.WatchShell, rule.WatchCode}, w)
}

// Applies reports whether a finding is of a kind that a witness can show.
func Applies(f audit.Finding) bool { return watchOf(f) != "" }
