package manifest

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

func (f *File) readPoetry(poetry *Value) {
	if f.Name == "" {
		f.Name = Normalise(poetry.Text("name"))
	}
	f.requirePython(FromPoetry(poetry.Text("dependencies", "python")))
	extrasOf := map[string][]Requirement{}
	for extra, members := range poetry.Get("extras").Fields() {
		where := f.extra(extra)
		for _, member := range members.Items {
			extrasOf[Normalise(member.Data)] = append(extrasOf[Normalise(member.Data)], where)
		}
	}
	for name, entry := range poetry.Get("dependencies").Fields() {
		if entry.Text("optional") != "true" {
			f.addEntry(name, entry, Requirement{})
			continue
		}
		for _, where := range extrasOf[Normalise(name)] {
			f.addEntry(name, entry, where)
		}
	}
	f.addGroup(poetry.Get("dev-dependencies"), "dev")
	for name, group := range poetry.Get("group").Fields() {
		f.addGroup(group.Get("dependencies"), name)
	}
}

func (f *File) readPipfile(document *Value) {
	if python := document.Text("requires", "python_version"); python != "" {
		f.requirePython("==" + python + ".*")
	}
	f.noteIndexes(document.List("source"))
	for category, packages := range document.Fields() {
		switch {
		case category == "packages":
			for name, entry := range packages.Fields() {
				f.addEntry(name, entry, Requirement{})
			}
		case category == "dev-packages":
			f.addGroup(packages, "dev")
		case IsPipfileCategory(category):
			f.addGroup(packages, category)
		}
	}
}

// IsPipfileCategory reports whether a table of a Pipfile lists packages. A project may add its own.
func IsPipfileCategory(table string) bool {
	return !slices.Contains([]string{"source", "requires", "scripts", "pipfile", "pipenv", "build-system"}, table)
}

func (f *File) addGroup(table *Value, group string) {
	if table == nil {
		return
	}
	where := f.group(group)
	for name, entry := range table.Fields() {
		f.addEntry(name, entry, where)
	}
}

// addEntry reads `name = "constraint"`, or a table or list of tables in its place, as Poetry and Pipenv write them.
func (f *File) addEntry(name string, entry *Value, where Requirement) {
	if strings.EqualFold(name, "python") {
		return
	}
	for _, choice := range entry.List() {
		constraint := choice
		if version := choice.Get("version"); version != nil {
			constraint = version
		}
		r, ok := ParseRequirement(name + " " + FromPoetry(constraint.Data) + ";" + entryMarker(choice))
		if !ok {
			f.fail(constraint.Span.Start, "not a version constraint such as >=1.2")
			continue
		}
		for _, extra := range choice.List("extras") {
			r.Extras = append(r.Extras, Normalise(extra.Data))
		}
		r.Direct = slices.ContainsFunc([]string{"git", "path", "url", "file"}, func(key string) bool { return choice.Get(key) != nil })
		r.Span, r.SpecSpan, r.Extra, r.Group, r.Constraint = constraint.Span, constraint.Span, where.Extra, where.Group, where.Constraint
		f.Requirements = append(f.Requirements, r)
	}
}

func entryMarker(entry *Value) string {
	var terms []string
	if marker := entry.Text("markers"); marker != "" {
		terms = append(terms, "("+marker+")")
	}
	if platform := entry.Text("platform"); platform != "" {
		terms = append(terms, `sys_platform == "`+platform+`"`)
	}
	for clause := range strings.SplitSeq(FromPoetry(entry.Text("python")), ",") {
		if operator, version := SplitClause(clause); version != "" {
			variable := "python_version"
			if len(Release(version)) > 2 {
				variable = "python_full_version"
			}
			terms = append(terms, variable+" "+operator+` "`+version+`"`)
		}
	}
	return strings.Join(terms, " and ")
}

var poetryClause = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[=!<>~^]*\s*[^\s,=<>~^]+`) })

// FromPoetry turns a constraint of Poetry's into a PEP 440 specifier. PEP 440
// has no "or", so alternatives become the one range that spans them.
func FromPoetry(constraint string) string {
	alternatives := strings.FieldsFunc(constraint, func(r rune) bool { return r == '|' })
	var clauses []string
	for i, alternative := range alternatives {
		for _, written := range poetryClause().FindAllString(alternative, -1) {
			for _, clause := range expandClause(SplitClause(strings.TrimSpace(written))) {
				operator, version := SplitClause(clause)
				switch {
				case len(alternatives) == 1, i == 0 && operator[0] == '>', i == len(alternatives)-1 && operator[0] == '<':
					clauses = append(clauses, clause)
				case i == 0 && operator == "==":
					clauses = append(clauses, ">="+strings.TrimSuffix(version, ".*"))
				}
			}
		}
	}
	return strings.Join(clauses, ",")
}

func expandClause(operator, version string) []string {
	release := Release(version)
	switch {
	case version == "*":
		return nil
	case operator == "" || operator == "=":
		return []string{"==" + version}
	case operator != "^" && operator != "~" || release == nil:
		return []string{operator + version}
	}
	last := min(1, len(release)-1)
	if operator == "^" {
		for last = 0; last < len(release)-1 && release[last] == 0; {
			last++
		}
	}
	release[last]++
	return []string{">=" + version, "<" + join(release[:last+1])}
}
