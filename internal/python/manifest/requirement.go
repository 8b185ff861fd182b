package manifest

import (
	"path"
	"regexp"
	"strings"
	"sync"

	"deps.dev/util/pypi"

	"sentinel/audit"
)

// Requirement is one dependency as one file states it. Its name, extras,
// specifier, marker and hashes have been checked against their grammars, so
// they can be handed to an installer. Spans are in the file's text, as package
// saved decodes it.
type Requirement struct {
	Name      string // normalised
	Extras    []string
	Specifier string // PEP 440, without spaces; empty for any version
	Version   string // set when exactly one version is allowed
	Marker    string
	Hashes    []string // such as "sha256:0f3a..."
	// Direct is set when the package comes from a URL, a VCS or a path and not
	// from an index. It then has no specifier and no version.
	Direct bool
	// Constraint is set when it only limits a package that something else asks for.
	Constraint bool
	Conda      bool   // it names a conda package, which may be another than PyPI's of that name
	Extra      string // the project's extra that asks for it
	Group      string // the dependency group that asks for it

	File     string
	Line     int
	Span     audit.Span // the whole entry
	SpecSpan audit.Span // the specifier, or a lock file's version, as written
}

// String gives the requirement in PEP 508's form, without hashes.
func (r Requirement) String() string {
	text := r.Name
	if len(r.Extras) > 0 {
		text += "[" + strings.Join(r.Extras, ",") + "]"
	}
	if text += r.Specifier; r.Marker != "" {
		text += " ; " + r.Marker
	}
	return text
}

var floorName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(?:^|[^a-z])(?:min|minimum|minversions?|mindeps|oldest|lowest)(?:[^a-z]|$)`)
})

// IsFloor reports whether a pin is there to test the oldest version that a range
// allows, as in tests-min.txt. It is old on purpose, and nothing is deployed from it.
func (r Requirement) IsFloor() bool {
	return r.Version != "" && floorName().MatchString(path.Base(r.File)+" "+r.Extra+" "+r.Group)
}

// Normalise gives a package's name in the form of PEP 503.
func Normalise(name string) string { return pypi.CanonPackageName(name) }

const (
	namePattern   = `[A-Za-z0-9](?:[A-Za-z0-9._-]*[A-Za-z0-9])?`
	clausePattern = `(?:===?|[~!<>]=|[<>])\s*[A-Za-z0-9][A-Za-z0-9.*+!_-]*`
)

var pep508 = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\s*(` + namePattern + `)\s*(?:\[([\w\s,.-]*)\])?\s*` +
		`(?:(@)\s*\S+|\(?\s*(` + clausePattern + `(?:\s*,\s*` + clausePattern + `)*)?\s*,?\s*\)?)\s*(?:;(.*?))?\s*$`)
})

// maxRequirement bounds one requirement, without its hashes.
const maxRequirement = 16 << 10

// ParseRequirement reads a requirement of PEP 508. Its spans are in text.
func ParseRequirement(text string) (Requirement, bool) {
	if len(strings.TrimSpace(text)) > maxRequirement {
		return Requirement{}, false
	}
	match := pep508().FindStringSubmatchIndex(text)
	if match == nil {
		return Requirement{}, false
	}
	group := func(n int) string { return text[max(0, match[2*n]):max(0, match[2*n+1])] }
	r := Requirement{Name: Normalise(group(1)), Extras: names(group(2)), Direct: group(3) != "", Marker: strings.TrimSpace(group(5))}
	r.Span = audit.Span{Start: match[2], End: len(strings.TrimRight(text, " \t\r\n"))}
	if r.SpecSpan = (audit.Span{Start: match[8], End: match[9]}); match[8] < 0 {
		r.SpecSpan = audit.Span{Start: match[3], End: match[3]}
	}
	r.specify(group(4))
	return r, validMarker(r.Marker)
}

func (r *Requirement) specify(specifier string) {
	r.Specifier = strings.Join(strings.Fields(specifier), "")
	for clause := range strings.SplitSeq(r.Specifier, ",") {
		if version := strings.TrimLeft(clause, "="); strings.HasPrefix(clause, "==") && ValidVersion(version) {
			r.Version = version
		}
	}
}

// shift moves the spans of a requirement that was parsed at an offset.
func (r *Requirement) shift(offset int) {
	r.Span = audit.Span{Start: r.Span.Start + offset, End: r.Span.End + offset}
	r.SpecSpan = audit.Span{Start: r.SpecSpan.Start + offset, End: r.SpecSpan.End + offset}
}

func names(list string) []string {
	var all []string
	for _, name := range strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r <= ' ' }) {
		all = append(all, Normalise(name))
	}
	return all
}

var digest = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?:sha\d+|md5):[0-9a-fA-F]+$`) })

func (r *Requirement) addHash(hash string) {
	if digest().MatchString(hash) {
		r.Hashes = append(r.Hashes, hash)
	}
}

// add reads one PEP 508 requirement that starts at an offset of the file.
func (f *File) add(text string, offset int, where Requirement) {
	r, ok := ParseRequirement(text)
	if !ok {
		f.fail(offset, "not a requirement such as name==1.2")
		return
	}
	r.shift(offset)
	r.Extra, r.Group, r.Constraint = where.Extra, where.Group, where.Constraint
	f.Requirements = append(f.Requirements, r)
}
