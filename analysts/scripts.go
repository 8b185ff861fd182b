package analysts

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"sentinel/internal/agent"
)

const (
	maxScriptSize = 64 << 10 // a longer script is a library or a bundle
	// A value is usually fetched and shaped in the few lines above its use.
	linesAboveSink = 6
)

var (
	scriptTag  = regexp.MustCompile(`(?is)<script\b[^>]*\bsrc\s*=[^>]*>`)
	scriptName = regexp.MustCompile(`[\w./-]+\.m?js\b`)
	// notOurs tells a library's script by its name or by the banner that minifiers keep.
	notOurs = regexp.MustCompile(`(?i)[.-](?:min|bundle|\d+\.\d+[\w.]*)\.m?js$|/\*!|@licen[sc]e|\bcopyright\b`)
	// scriptTrust is where a script leaves for an address that it worked out, believes another window, or keeps a credential.
	scriptTrust = regexp.MustCompile(`\blocation(?:\.href)?\s*=\s*[^\s"'=]|\blocation\.(?:assign|replace)\(\s*[^\s"']|\bnew Function\(|addEventListener\(\s*["']message|` +
		`(?i:storage\.setItem\(.*(?:password|secret))`)
)

// loadedScripts gives the application's own JavaScript files that a template loads.
func (a *analyst) loadedScripts() map[string]bool {
	names := map[string][]string{} // by base name
	for _, file := range a.Project.Files {
		if !agent.IsTemplate(file) || a.Project.Index.IsTest(file) {
			continue
		}
		text, _ := a.agent.Code.Text(file)
		for _, tag := range scriptTag.FindAllString(text, -1) {
			if name := scriptName.FindString(tag); name != "" && !strings.HasPrefix(name, "//") {
				names[path.Base(name)] = append(names[path.Base(name)], path.Clean("/"+name))
			}
		}
	}
	loaded := map[string]bool{}
	for _, file := range a.Project.Files {
		// A page names a script from the static folder, or by an address that has that folder's prefix.
		isNamed := func(name string) bool { return strings.HasSuffix("/"+file, name) || strings.HasSuffix(name, "/"+file) }
		if stat, _ := a.Project.Snapshot.Stat(file); stat.Size <= maxScriptSize && slices.ContainsFunc(names[path.Base(file)], isNamed) {
			lines, err := a.agent.Code.Lines(file)
			loaded[file] = err == nil && !notOurs.MatchString(file) && !slices.ContainsFunc(lines[:min(len(lines), maxHeaderLines)], notOurs.MatchString)
		}
	}
	return loaded
}

// inertScript marks the lines of a script that are neither a sink nor just above one.
func inertScript(lines []string) map[int]bool {
	dull, ahead := map[int]bool{}, 0
	for i, line := range slices.Backward(lines) {
		if !strings.HasPrefix(strings.TrimSpace(line), "//") && (pageSink.MatchString(line) || scriptTrust.MatchString(line)) {
			ahead = linesAboveSink + 1
		}
		dull[i+1], ahead = ahead <= 0, ahead-1
	}
	return dull
}
