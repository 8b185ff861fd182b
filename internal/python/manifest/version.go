package manifest

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"deps.dev/util/pypi"
	"deps.dev/util/semver"
)

var pep440 = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^v?(?:\d+!)?(\d+(?:\.\d+)*)([._-]?(?:a|b|c|rc|alpha|beta|pre|preview)[._-]?\d*)?` +
		`(?:-\d+|[._-]?(?:post|rev|r)[._-]?\d*)?([._-]?dev[._-]?\d*)?(?:\+[a-z0-9]+(?:[._-][a-z0-9]+)*)?$`)
})

// ValidVersion reports whether text is one version by PEP 440.
func ValidVersion(text string) bool { return len(text) < 100 && pep440().MatchString(text) }

// IsPrerelease reports whether a version is an alpha, a beta, a candidate or in development.
func IsPrerelease(version string) bool {
	match := pep440().FindStringSubmatch(version)
	return match != nil && match[2]+match[3] != ""
}

// Release gives a version's numbers: 1, 2 and 3 for "1.2.3rc1".
func Release(version string) []int {
	var numbers []int
	if match := pep440().FindStringSubmatch(version); match != nil {
		for part := range strings.SplitSeq(match[1], ".") {
			n, _ := strconv.Atoi(part)
			numbers = append(numbers, n)
		}
	}
	return numbers
}

// Canonical gives equal versions, such as 1.0 and 1.0.0, one spelling.
func Canonical(version string) string { return pypi.CanonVersion(version) }

// Compare orders two versions by PEP 440.
func Compare(a, b string) int { return semver.PyPI.Compare(a, b) }

// Allows reports whether a version meets every clause of a specifier.
func Allows(specifier, version string) bool {
	for clause := range strings.SplitSeq(specifier, ",") {
		if clause = strings.Join(strings.Fields(clause), ""); clause != "" && !meets(clause, version) {
			return false
		}
	}
	return true
}

// Ceiling gives a version at the upper end of a range, at or above every release
// that it allows and below the others, or "" if it has no such end.
func Ceiling(specifier string) (ceiling string) {
	const late = 9999
	for clause := range strings.SplitSeq(specifier, ",") {
		operator, bound := SplitClause(clause)
		bound, wild := strings.CutSuffix(bound, ".*")
		top, release := "", Release(bound)
		switch {
		case release == nil || epoch(bound) != "":
		case operator == "<=":
			top = bound
		case operator == "==" && wild:
			top = join(append(release, late))
		case operator == "~=":
			top = join(append(release[:len(release)-1], late))
		case operator == "<":
			for len(release) > 1 && release[len(release)-1] == 0 {
				release = release[:len(release)-1]
			}
			if release[len(release)-1]--; release[0] >= 0 {
				top = join(append(release, late))
			}
		}
		if top != "" && (ceiling == "" || Compare(top, ceiling) < 0) {
			ceiling = top
		}
	}
	return ceiling
}

// SplitClause takes a clause such as ">=1.2" apart.
func SplitClause(clause string) (operator, version string) {
	version = strings.TrimLeft(clause, "=!<>~^")
	return clause[:len(clause)-len(version)], strings.TrimSpace(version)
}

func meets(clause, version string) bool {
	operator, bound := SplitClause(clause)
	if operator == "===" {
		return strings.EqualFold(version, bound)
	}
	bound, wild := strings.CutSuffix(bound, ".*")
	if !strings.Contains(bound, "+") {
		version, _, _ = strings.Cut(version, "+")
	}
	order := Compare(version, bound)
	switch operator {
	case "==", "!=":
		return (order == 0 || wild && epoch(version) == epoch(bound) && hasPrefix(version, Release(bound))) == (operator == "==")
	case "~=":
		release := Release(bound)
		return order >= 0 && epoch(version) == epoch(bound) && hasPrefix(version, release[:max(0, len(release)-1)])
	case "<":
		return order < 0 && (IsPrerelease(bound) || Compare(version, bound+".dev0") < 0)
	case ">":
		post := postRelease().FindStringIndex(version)
		return order > 0 && (post == nil || postRelease().MatchString(bound) || Compare(version[:post[0]], bound) != 0)
	}
	return operator == ">=" && order >= 0 || operator == "<=" && order <= 0
}

var postRelease = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(?:-\d+|[._-]?(?:post|rev|r)[._-]?\d*)(?:[._-]?dev[._-]?\d*)?$`)
})

func epoch(version string) string {
	return strings.Trim(version[:strings.IndexByte(version, '!')+1], "v!")
}

func hasPrefix(version string, prefix []int) bool {
	return slices.Equal(append(Release(version), make([]int, len(prefix))...)[:len(prefix)], prefix)
}

func join(release []int) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(release), "[]"), " ", ".")
}

// Python is a minor version of Python. Its zero value stands for an unknown one.
type Python struct{ Major, Minor int }

// String gives a version such as "3.9".
func (p Python) String() string { return fmt.Sprintf("%d.%d", p.Major, p.Minor) }

// newestMinor is beyond any Python 3 that has been released.
const newestMinor = 20

// Pythons lists the minor versions of which a specifier allows some release, oldest first.
func Pythons(specifier string) []Python {
	all := []Python{{2, 7}}
	for minor := range newestMinor + 1 {
		all = append(all, Python{3, minor})
	}
	return slices.DeleteFunc(all, func(p Python) bool { return !p.Meets(specifier) })
}

// Meets reports whether a specifier allows some release of this minor version.
func (p Python) Meets(specifier string) bool {
	releases := []string{p.String() + ".0", p.String() + ".99"}
	for clause := range strings.SplitSeq(specifier, ",") {
		if _, bound := SplitClause(strings.TrimSpace(clause)); strings.HasPrefix(bound, p.String()+".") && ValidVersion(bound) {
			releases = append(releases, bound)
		}
	}
	return slices.ContainsFunc(releases, func(release string) bool { return Allows(specifier, release) })
}
