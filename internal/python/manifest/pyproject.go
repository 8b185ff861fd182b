package manifest

import (
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"
)

func (f *File) readTOML(text string) {
	document, err := ParseTOML(text)
	switch {
	case err != nil:
		f.problem = err
	case f.Kind == Pyproject:
		f.readProject(document)
		f.readTools(document.Get("tool"))
		f.readPoetry(document.Get("tool", "poetry"))
	case f.Kind == Pipfile:
		f.readPipfile(document)
	default:
		f.readLock(document)
	}
}

func (f *File) readProject(document *Value) {
	project := document.Get("project")
	f.Name = Normalise(project.Text("name"))
	f.requirePython(project.Text("requires-python"))
	f.addAll(project.List("dependencies"), Requirement{})
	for extra, list := range project.Get("optional-dependencies").Fields() {
		f.addAll(list.Items, f.extra(extra))
	}
	for group, list := range document.Get("dependency-groups").Fields() {
		f.addAll(list.Items, f.group(group))
	}
}

func (f *File) readTools(tool *Value) {
	if list := tool.List("uv", "dev-dependencies"); list != nil {
		f.addAll(list, f.group("dev"))
	}
	f.addAll(tool.List("uv", "constraint-dependencies"), Requirement{Constraint: true})
	f.addAll(tool.List("uv", "override-dependencies"), Requirement{Constraint: true})
	f.readPDM(tool.Get("pdm"))
	for _, file := range tool.List("setuptools", "dynamic", "dependencies", "file") {
		f.Includes = append(f.Includes, f.resolve(file.Data))
	}
	f.markDirect(tool.Get("uv", "sources"))
	for _, indexes := range [][]*Value{tool.List("uv", "index"), tool.List("poetry", "source"), tool.List("pdm", "source")} {
		f.noteIndexes(indexes)
	}
}

func (f *File) readPDM(pdm *Value) {
	for group, list := range pdm.Get("dev-dependencies").Fields() {
		f.addAll(list.Items, f.group(group))
	}
	f.cutoffs = map[string]cutoff{"": pdmCutoff(pdm.Text("resolution", "exclude-newer"))}
	for name, override := range pdm.Get("resolution", "overrides").Fields() {
		if !strings.Contains(override.Data, "://") {
			f.addEntry(name, override, Requirement{Constraint: true})
		}
	}
}

func (f *File) noteIndexes(indexes []*Value) {
	for _, index := range indexes {
		f.OwnIndex = f.OwnIndex || index.Text("url") != "" && !IsPyPI(index.Text("url"))
	}
}

// markDirect applies uv's table of the packages that come from elsewhere than an index.
func (f *File) markDirect(sources *Value) {
	direct := map[string]bool{}
	for name, choices := range sources.Fields() {
		direct[Normalise(name)] = slices.ContainsFunc(choices.List(), func(source *Value) bool { return source.Get("index") == nil })
	}
	for i := range f.Requirements {
		if r := &f.Requirements[i]; direct[r.Name] {
			r.Direct, r.Specifier, r.Version = true, "", ""
		}
	}
}

func (f *File) addAll(list []*Value, where Requirement) {
	for _, item := range list {
		if included := item.Text("include-group"); included != "" {
			if f.groupIncludes == nil {
				f.groupIncludes = map[string][]string{}
			}
			f.groupIncludes[where.Group] = append(f.groupIncludes[where.Group], Normalise(included))
		} else if item.Kind == unstable.String && item.Data != "" && item.Data[0] != '-' && !isLocation(item.Data) {
			f.add(item.Data, item.Span.Start, where)
		}
	}
}

func (f *File) extra(name string) Requirement {
	f.extras = append(f.extras, Normalise(name))
	return Requirement{Extra: Normalise(name)}
}

func (f *File) group(name string) Requirement {
	f.groups = append(f.groups, Normalise(name))
	return Requirement{Group: Normalise(name)}
}

// requirePython keeps the first specifier that is given and valid.
func (f *File) requirePython(specifier string) {
	if r, ok := ParseRequirement("python " + specifier); ok && f.RequiresPython == "" {
		f.RequiresPython = r.Specifier
	}
}
