package manifest

import (
	"bytes"
	"errors"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"sentinel/internal/repo"
)

// ReadStandalone adds the files among paths that describe an environment of their own and belong
// to no project: scripts with a PEP 723 block, uv's locks of those, and conda environments.
func (s *Set) ReadStandalone(snapshot *repo.Snapshot, paths []string) {
	r := reader{snapshot: snapshot, files: map[string]*File{}, unread: s.Unread}
	for _, name := range paths {
		if kind := standaloneKind(snapshot, name); kind != "" && s.File(name) == nil {
			r.read(name, kind, false)
		}
	}
	var added []*File
	for name, f := range r.files {
		if s.File(name) == nil {
			f.Standalone = true
			added = append(added, f)
		}
	}
	s.Files = slices.SortedFunc(slices.Values(append(s.Files, added...)), byPath)
}

func standaloneKind(snapshot *repo.Snapshot, name string) Kind {
	holds := func(text string) bool {
		content, _ := snapshot.Read(name)
		return bytes.Contains(content, []byte(text))
	}
	base := strings.ToLower(path.Base(name))
	file, _ := snapshot.Stat(strings.TrimSuffix(name, ".lock"))
	switch ext := path.Ext(base); {
	case ext == ".lock" && file.Python:
		return UVLock
	case file.Python && !repo.IsNotebook(name) && file.Size <= repo.MaxSourceSize && holds("# /// script"):
		return Script
	case (ext == ".yml" || ext == ".yaml") && (strings.Contains(base, "env") || strings.Contains(strings.ToLower(name), "conda")) &&
		base != "meta.yaml" && (holds("\ndependencies:") || holds("dependencies:") && holds("- python")):
		return Conda
	}
	return ""
}

var scriptBlock = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^# /// script\r?\n((?:#(?: .*)?\r?\n)*?)# ///\r?$`)
})

// readScript reads the block of PEP 723. All else is blanked, so that offsets hold.
func (f *File) readScript(text string) {
	match := scriptBlock().FindStringSubmatchIndex(text)
	if match == nil || (strings.Count(text[:match[0]], `"""`)+strings.Count(text[:match[0]], "'''"))%2 == 1 {
		return // a block in a string is an example
	}
	block := strings.ReplaceAll("\n"+text[match[2]:match[3]], "\n#", "\n ")[1:]
	document, err := ParseTOML(strings.Repeat(" ", match[2]) + block)
	if f.problem = err; err == nil {
		f.requirePython(document.Text("requires-python"))
		f.addAll(document.List("dependencies"), Requirement{})
		f.markDirect(document.Get("tool", "uv", "sources"))
	}
}

// readConda reads an environment's conda packages and its pip section.
func (f *File) readConda(text string) {
	var environment struct{ Dependencies yaml.Node }
	if yaml.Unmarshal([]byte(text), &environment) != nil {
		f.problem = errors.New("not valid YAML")
		return
	}
	starts := []int{0}
	for line := range strings.Lines(text) {
		starts = append(starts, starts[len(starts)-1]+len(line))
	}
	offset := func(n *yaml.Node) int {
		start := starts[min(n.Line, len(starts))-1]
		return start + max(strings.Index(text[start:starts[min(n.Line, len(starts)-1)]], n.Value), 0)
	}
	if environment.Dependencies.Kind != yaml.SequenceNode {
		return
	}
	for _, entry := range environment.Dependencies.Content {
		if entry.Kind == yaml.ScalarNode {
			f.addConda(entry.Value, offset(entry))
		} else if len(entry.Content) == 2 && entry.Content[0].Value == "pip" {
			for _, line := range entry.Content[1].Content {
				f.readRequirements(line.Value, offset(line))
			}
		}
	}
}

var condaSpec = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:\S+::)?(` + namePattern + `)\s*(?:(==?|\s)\s*(\d[\w.*+!]*)(?:[= ](\S+))?|([<>~!].*))?$`)
})

// addConda notes a conda package under the name that it probably has on PyPI.
func (f *File) addConda(spec string, offset int) {
	match := condaSpec().FindStringSubmatch(strings.TrimSpace(spec))
	if match == nil {
		return
	}
	name, operator, version, build, specifier := Normalise(match[1]), match[2], match[3], match[4], match[5]
	if name == "python" || build != "" && !strings.ContainsAny(build, "*") && !strings.Contains(build, "py") {
		return // a build of a Python package is named for its Python
	}
	if renamed, ok := map[string]string{"pytorch": "torch", "redis-py": "redis", "msgpack-python": "msgpack", "matplotlib-base": "matplotlib"}[name]; ok {
		name = renamed
	}
	if version != "" {
		// With one =, conda takes 1.2 for 1.2.*.
		if specifier = "==" + strings.TrimRight(version, ".*"); strings.HasSuffix(version, "*") || operator != "==" && build == "" && len(Release(version)) < 3 {
			specifier += ".*"
		}
	}
	if r, ok := ParseRequirement(name + specifier); ok {
		r.Conda, r.Span.Start, r.Span.End = true, offset, offset+len(spec)
		r.SpecSpan = r.Span
		f.Requirements = append(f.Requirements, r)
	}
}
