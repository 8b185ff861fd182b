package ghpr

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"deps.dev/util/pypi"
	"github.com/google/go-github/v60/github"

	"sentinel/audit"
	"sentinel/internal/python/manifest"
)

// ForeignBump is a pin that someone else's open PR raises.
type ForeignBump struct {
	Number  int    `json:"number"`
	Package string `json:"package"` // normalised
	To      string `json:"to"`
	Folder  string `json:"folder,omitempty"` // ending in a slash; empty when the PR names none
}

// bumpWording matches how Dependabot, Renovate and people announce a bump, in a
// title or on a line of a grouped update's body.
var bumpWording = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile("(?im)(?:^|[:\\]] )(?:bump|update|upgrade)s? (?:dependency )?`?([a-z0-9][\\w.-]*)(?:\\[[\\w,-]*\\])?`?" +
		`(?: from \S+)? to (?:==)?v?(\d[\w.!+]*\w|\d)(?: in /(\S*))?`)
})

// bumpsIn ignores a stranger's PR, whose title could otherwise keep a fix away.
func (s State) bumpsIn(pull *github.PullRequest) []ForeignBump {
	if pull.GetState() != "open" || pull.GetBase().GetRef() != s.Base || !s.fromInside(pull) {
		return nil
	}
	text := pull.GetTitle()
	for line := range strings.Lines(pull.GetBody()) {
		if strings.HasPrefix(line, "Updates `") {
			text += "\n" + line
		}
	}
	var bumps []ForeignBump
	for _, match := range bumpWording().FindAllStringSubmatch(text, -1) {
		bumps = append(bumps, ForeignBump{
			Number: pull.GetNumber(), Package: pypi.CanonPackageName(match[1]), To: match[2], Folder: folder(match[3]),
		})
	}
	return bumps
}

// fixes reports whether the new version is past every fix of the advisory, or past the fix of its own series.
func (b ForeignBump) fixes(file string, advisory *audit.Advisory) bool {
	if advisory == nil || advisory.Package != b.Package || len(advisory.FixedIn) == 0 || !strings.HasPrefix(file, b.Folder) {
		return false
	}
	behind := func(fixed string) bool { return manifest.Compare(b.To, fixed) < 0 }
	return !slices.ContainsFunc(advisory.FixedIn, behind) ||
		slices.ContainsFunc(advisory.FixedIn, func(fixed string) bool { return !behind(fixed) && series(fixed) == series(b.To) })
}

func series(version string) [2]string {
	return [2]string(strings.Split(version+".0", "."))
}

// folder writes a folder's path with one slash at its end, and the top as "".
func folder(path string) string { return strings.TrimPrefix(strings.Trim(path, "/")+"/", "/") }
