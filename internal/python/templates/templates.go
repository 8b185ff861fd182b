// Package templates reads Jinja and Django templates, and says which variables of a
// view's context they write into a page, and whether they escape them. It follows
// extends, include, import and macros. It reads a repository's files and nothing else.
package templates

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"sentinel/audit"
	"sentinel/internal/markup"
)

// Exposure is the way in which a template writes a value.
type Exposure uint8

// The exposures.
const (
	Escaped     Exposure = iota // which is dangerous only in some places: see Set.Standing
	MarkedSafe                  // by the safe filter
	EscapingOff                 // in an autoescape block
)

// Any is the step of a path that stands for any element or entry.
const Any = "*"

// Output is a place where a template writes a variable.
type Output struct {
	Place
	// Path is a variable of the context, and the attributes and keys that are read from it.
	Path     []string
	Exposure Exposure
	// Through names a filter or function on the way whose effect is not known, or is "".
	Through string
	// Via lists the includes and calls of macros that lead from the page to the place.
	Via []Place
}

// Place is a tag in a template. Its span counts bytes of the decoded text.
type Place struct {
	File string
	Span audit.Span
}

// Shows reports whether the output holds the data at a path: a part of it, or all of it.
func (o Output) Shows(data []string) bool {
	for i, step := range data[:min(len(data), len(o.Path))] {
		if step != o.Path[i] && step != Any && o.Path[i] != Any {
			return false
		}
	}
	return true
}

// Set is a repository's templates. It is not safe for concurrent use.
type Set struct {
	read    func(file string) string
	byName  map[string][]string
	parsed  map[string]*template
	outputs map[string][]Output
	// Unfinished lists the templates that were too involved to follow to their end.
	Unfinished []string
}

// IsTemplate reports whether a file's name is that of a page's template.
func IsTemplate(file string) bool {
	return slices.Contains([]string{".html", ".htm", ".xhtml", ".jinja", ".jinja2", ".j2", ".djhtml"}, strings.ToLower(path.Ext(file)))
}

// NewSet takes the templates among some files. It calls read, once at most, for the text of those that it needs.
func NewSet(files []string, read func(file string) string) *Set {
	s := &Set{read: read, byName: map[string][]string{}, parsed: map[string]*template{}, outputs: map[string][]Output{}}
	for _, file := range files {
		if IsTemplate(file) {
			s.byName[path.Base(file)] = append(s.byName[path.Base(file)], file)
		}
	}
	return s
}

// Find returns the template that a file means by a name, or "". Loaders are set up at run time, so of
// the files that end with the name, it prefers one at the top of a templates folder, and then the nearest.
func (s *Set) Find(name, from string) string {
	name = strings.TrimPrefix(path.Clean("/"+name[strings.LastIndex(name, ":")+1:]), "/") // Pyramid writes package:name
	best, bestRank := "", -1
	for _, file := range s.byName[path.Base(name)] {
		folder, ok := strings.CutSuffix("/"+file, "/"+name)
		if !ok || file == from {
			continue
		}
		rank := sharedFolders(file, from)
		if base := path.Base(folder); base == "templates" || base == "jinja2" {
			rank += 1000
		}
		if rank > bestRank {
			best, bestRank = file, rank
		}
	}
	return best
}

func sharedFolders(a, b string) int {
	n := 0
	for i := 0; i < min(len(a), len(b)) && a[i] == b[i]; i++ {
		if a[i] == '/' {
			n++
		}
	}
	return n
}

// Text returns a template's text.
func (s *Set) Text(file string) string { return s.template(file).text }

// Outputs lists what rendering a template writes, in it and in the templates that it uses.
func (s *Set) Outputs(file string) []Output {
	outputs, known := s.outputs[file]
	if !known {
		r := &renderer{Set: s, seen: map[written]bool{}}
		r.render(file, &scope{}, state{})
		if outputs = r.outputs; r.steps > maxSteps {
			s.Unfinished = append(s.Unfinished, file)
		}
		s.outputs[file] = outputs
	}
	return outputs
}

// InTag reports whether an output stands within a tag of its template's markup, as in an attribute.
func (s *Set) InTag(at Place) bool {
	before := s.Text(at.File)[:at.Span.Start]
	return strings.LastIndexByte(before, '<') > strings.LastIndexByte(before, '>')
}

var anyTag = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?s)\{\{.*?\}\}|\{%.*?%\}|\{#.*?#\}`) })

// Standing says where in its template's markup an output stands.
func (s *Set) Standing(at Place) markup.Place {
	return markup.After(Markup(s.Text(at.File)[:at.Span.Start]))
}

// Markup gives the page that the start of a template writes. Its outputs and URL tags count as a path on this site.
func Markup(start string) string {
	const maxLookBack = 64 << 10
	return anyTag().ReplaceAllStringFunc(start[max(len(start)-maxLookBack, 0):], func(tag string) string {
		if words := strings.Fields(strings.Trim(tag, "{%-")); tag[1] == '{' || len(words) > 0 && (words[0] == "url" || words[0] == "static") {
			return "/x"
		}
		return ""
	})
}

// Inline is Outputs for a template that is given as text.
func Inline(text string) []Output {
	return NewSet(nil, func(string) string { return text }).Outputs("")
}

func (s *Set) template(file string) *template {
	if s.parsed[file] == nil {
		s.parsed[file] = &template{file: file, text: s.read(file)}
	}
	return s.parsed[file]
}
