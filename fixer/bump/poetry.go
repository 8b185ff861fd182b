package bump

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"sentinel/internal/python/manifest"
	"sentinel/internal/python/simple"
)

func (e entry) poetryTable() ([]string, error) {
	if e.old.Get("files") == nil {
		return nil, errors.New("it is from before Poetry 1.3: run `poetry lock` with a newer one first")
	}
	source := ""
	if _, rest, ok := strings.Cut(e.lock.at(e.old.span), "[package.source]"); ok {
		source = "\n[package.source]" + rest
	}
	return []string{
		"[[package]]", e.name(), pair("version", e.version), "description = " + quote(e.metadata.Summary),
		e.kept("category"), e.kept("optional"), pair("python-versions", cmp.Or(e.metadata.RequiresPython, "*")),
		listPair("groups", e.groups), e.marker("markers"), e.fileList(),
		section("package.dependencies", e.poetryDependencies()), section("package.extras", e.poetryExtras()), source,
	}, nil
}

// fileList is the list of files and hashes that Poetry and PDM both write.
func (e entry) fileList() string {
	var files []string
	for _, f := range e.files {
		files = append(files, inlineTable("", pair("file", f.Name), pair("hash", "sha256:"+f.SHA256)))
	}
	return array("files", files)
}

func (e entry) poetryDependencies() []string {
	var lines []string
	for rest := e.needs; len(rest) > 0; {
		same := filter(rest, func(n need) bool { return n.Name == rest[0].Name })
		var choices []string
		for _, n := range same {
			choices = append(choices, poetryConstraint(n.Requirement, len(same) > 1))
		}
		if name := key(same[0].Spelling); len(same) > 1 {
			lines = append(lines, array(name, choices))
		} else {
			lines = append(lines, name+" = "+choices[0])
		}
		rest = rest[len(same):]
	}
	return lines
}

func poetryConstraint(r manifest.Requirement, asTable bool) string {
	version := cmp.Or(r.Version, ordered(r.Specifier), "*")
	if !asTable && r.Marker == "" && len(r.Extras) == 0 {
		return quote(version)
	}
	optional := ""
	if len(extrasIn(r.Marker)) > 0 {
		optional = "optional = true"
	}
	return inlineTable("", pair("version", version), listPair("extras", r.Extras), optional, pair("markers", strings.ReplaceAll(r.Marker, "'", `"`)))
}

// ordered puts a specifier's clauses in order of version, as Poetry writes them.
func ordered(specifier string) string {
	clauses := strings.Split(specifier, ",")
	slices.SortStableFunc(clauses, func(a, b string) int {
		_, x := manifest.SplitClause(a)
		_, y := manifest.SplitClause(b)
		return manifest.Compare(x, y)
	})
	return strings.Join(clauses, ",")
}

func (e entry) poetryExtras() []string {
	members := map[string][]string{}
	for _, d := range e.metadata.Requires {
		for _, extra := range extrasIn(d.Marker) {
			members[extra] = append(members[extra], poetryMember(d))
		}
	}
	var lines []string
	for _, extra := range slices.Sorted(maps.Keys(members)) {
		lines = append(lines, listPair(key(extra), slices.Sorted(slices.Values(members[extra]))))
	}
	return lines
}

func poetryMember(d simple.Dependency) string {
	text := d.Spelling
	if len(d.Extras) > 0 {
		text += "[" + strings.Join(d.Extras, ",") + "]"
	}
	if d.Specifier != "" {
		text += " (" + ordered(d.Specifier) + ")"
	}
	if marker, plain := withoutExtra(d.Marker); plain && marker != "" {
		text += " ; " + strings.ReplaceAll(marker, "'", `"`)
	}
	return text
}
