package manifest

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"sentinel/audit"
)

// readLock reads the TOML lock files, which all list a table for each package.
func (f *File) readLock(document *Value) {
	if document.Get("distribution") != nil || Compare(cmp.Or(document.Text("lock-version"), document.Text("version"), "1"), "2") >= 0 {
		f.problem = errors.New("it is in a version of its format that Sentinel does not read")
		return
	}
	f.readCutoffs(document.Get("options"))
	f.requirePython(document.Text("requires-python"))
	f.requirePython(FromPoetry(document.Text("metadata", "python-versions")))
	for _, target := range document.List("metadata", "targets") {
		f.requirePython(target.Text("requires_python"))
	}
	for _, entry := range slices.Concat(document.List("package"), document.List("packages")) {
		if entry.Get("source", "editable") != nil || entry.Get("source", "virtual") != nil {
			f.members = append(f.members, Normalise(entry.Text("name")))
			continue
		}
		name, version := entry.Get("name"), entry.Get("version")
		r, ok := locked(name.Text(), version.Text(), lockMarker(entry), isDirect(entry))
		if !ok {
			f.fail(entry.Span.Start, "a package without a valid name and version")
			continue
		}
		if r.Span = name.Span; version != nil {
			r.SpecSpan = version.Span
		}
		for _, file := range slices.Concat(entry.List("sdist"), entry.List("wheels"), entry.List("files"), document.List("metadata", "files", name.Data)) {
			r.addHash(cmp.Or(file.Text("hash"), "sha256:"+file.Text("hashes", "sha256")))
		}
		index := cmp.Or(entry.Text("source", "registry"), entry.Text("source", "url"), entry.Text("index"))
		f.OwnIndex = f.OwnIndex || !r.Direct && index != "" && !IsPyPI(index)
		f.Requirements = append(f.Requirements, r)
	}
}

func locked(name, version, marker string, direct bool) (Requirement, bool) {
	r, ok := ParseRequirement(name)
	if ok = ok && r.Name == Normalise(name); validMarker(marker) {
		r.Marker = marker
	}
	if r.Direct = direct; !direct {
		r.specify("==" + version)
	}
	return r, ok && (direct || r.Version == version && version != "")
}

func lockMarker(entry *Value) string {
	var forks []string
	for _, fork := range entry.List("resolution-markers") {
		forks = append(forks, "("+fork.Data+")")
	}
	return cmp.Or(entry.Text("marker"), entry.Text("markers"), entry.Text("markers", "main"), strings.Join(forks, " or "))
}

func isDirect(entry *Value) bool {
	if source := entry.Get("source"); source != nil {
		return source.Get("registry") == nil && source.Text("type") != "legacy"
	}
	return slices.ContainsFunc([]string{"git", "path", "url", "vcs", "directory", "archive"}, func(key string) bool { return entry.Get(key) != nil })
}

func (f *File) readPipfileLock(text string) {
	if tooDeep(text) || !gjson.Valid(text) {
		f.problem = errors.New("not valid JSON")
		return
	}
	if python := gjson.Get(text, "_meta.requires.python_version").Str; python != "" {
		f.requirePython("==" + python + ".*")
	}
	for _, index := range gjson.Get(text, "_meta.sources.#.url").Array() {
		f.OwnIndex = f.OwnIndex || !IsPyPI(index.Str)
	}
	document := gjson.Parse(text)
	document.Index = len(text) - len(document.Raw)
	for category, packages := range document.ForEach {
		if category.Str != "_meta" && packages.IsObject() {
			for name, entry := range packages.ForEach {
				f.addPipenvPin(category.Str, name.Str, entry)
			}
		}
	}
}

func (f *File) addPipenvPin(category, name string, entry gjson.Result) {
	version := entry.Get("version")
	direct := !version.Exists() || slices.ContainsFunc([]string{"git", "path", "file"}, func(key string) bool { return entry.Get(key).Exists() })
	r, ok := locked(name, strings.TrimLeft(version.Str, "="), entry.Get("markers").Str, direct)
	if !ok {
		f.fail(entry.Index, "a package without a valid name and version")
		return
	}
	r.Span = audit.Span{Start: entry.Index, End: entry.Index + len(entry.Raw)}
	if !r.Direct {
		r.SpecSpan = audit.Span{Start: version.Index + 1, End: version.Index + len(version.Raw) - 1}
	}
	for _, hash := range entry.Get("hashes").Array() {
		r.addHash(hash.Str)
	}
	for _, extra := range entry.Get("extras").Array() {
		r.Extras = append(r.Extras, Normalise(extra.Str))
	}
	if category == "develop" {
		r.Group = "dev"
	} else if category != "default" {
		r.Group = Normalise(category)
	}
	f.Requirements = append(f.Requirements, r)
}
