package manifest

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"sentinel/internal/repo"
)

// Project is a folder that has manifests of its own.
type Project struct {
	Root           string // "." for the repository's
	Name           string // normalised; empty when it is no package
	RequiresPython string // a PEP 440 specifier, or empty
	PythonVersion  string // what .python-version or runtime.txt names, such as "3.12"

	Dependencies []Requirement            // what pyproject.toml, setup.cfg, setup.py and Pipfile always ask for
	Extras       map[string][]Requirement // by normalised name
	Groups       map[string][]Requirement // by normalised name, with included groups in place

	Manifests        []*File
	RequirementFiles []*File // in the root or its requirements folder; Set.Expand follows their includes
	Lock             *File   // nil when there is none; a workspace's member has the workspace's
}

// rootOf gives the folder of the project that a file belongs to.
func rootOf(f *File) string {
	dir := path.Dir(f.Path)
	if base := strings.ToLower(path.Base(dir)); f.Kind == Requirements && (strings.HasSuffix(base, "requirements") || base == "reqs") {
		return path.Dir(dir)
	}
	return dir
}

func (s *Set) projects(snapshot *repo.Snapshot) []Project {
	byRoot := map[string]*Project{}
	for _, f := range s.Files {
		if KindOf(f.Path) == "" {
			continue
		}
		root := rootOf(f)
		if byRoot[root] == nil {
			byRoot[root] = &Project{Root: root, PythonVersion: namedPython(snapshot, root), Extras: map[string][]Requirement{}, Groups: map[string][]Requirement{}}
		}
		byRoot[root].take(s, f)
	}
	var projects []Project
	for _, root := range slices.Sorted(maps.Keys(byRoot)) {
		p := byRoot[root]
		for dir := root; p.Lock == nil && p.Name != "" && dir != "."; {
			if dir = path.Dir(dir); byRoot[dir] != nil && byRoot[dir].Lock != nil && slices.Contains(byRoot[dir].Lock.members, p.Name) {
				p.Lock = byRoot[dir].Lock
			}
		}
		if p.Lock != nil {
			p.RequiresPython = cmp.Or(p.RequiresPython, p.Lock.RequiresPython)
		}
		projects = append(projects, *p)
	}
	return projects
}

func (p *Project) take(s *Set, f *File) {
	switch {
	case f.Kind == Requirements:
		p.RequirementFiles = append(p.RequirementFiles, f)
	case f.Kind.IsLock():
		p.Lock = f // the last by name, which puts uv's first
	default:
		p.Manifests = append(p.Manifests, f)
		p.Name, p.RequiresPython = cmp.Or(p.Name, f.Name), cmp.Or(p.RequiresPython, f.RequiresPython)
		p.declare(f, s.Expand(f.Path))
	}
}

func (p *Project) declare(f *File, requirements []Requirement) {
	for _, extra := range f.extras {
		p.Extras[extra] = slices.Clip(p.Extras[extra])
	}
	own := map[string][]Requirement{}
	for _, r := range requirements {
		switch {
		case r.Extra != "":
			p.Extras[r.Extra] = append(p.Extras[r.Extra], r)
		case r.Group != "":
			own[r.Group] = append(own[r.Group], r)
		case !r.Constraint:
			p.Dependencies = append(p.Dependencies, r)
		}
	}
	for _, group := range slices.Compact(slices.Sorted(slices.Values(f.groups))) {
		seen := map[string]bool{}
		for queue := []string{group}; len(queue) > 0 && len(seen) < maxNesting; queue = queue[1:] {
			if name := queue[0]; !seen[name] {
				seen[name] = true
				p.Groups[group], queue = append(p.Groups[group], own[name]...), append(queue, f.groupIncludes[name]...)
			}
		}
	}
}

func namedPython(snapshot *repo.Snapshot, root string) string {
	for _, name := range []string{".python-version", "runtime.txt"} {
		content, _ := snapshot.Read(path.Join(root, name))
		for word := range strings.FieldsSeq(repo.Text(content)) {
			if release := Release(strings.TrimPrefix(word, "python-")); len(release) >= 2 {
				return join(release[:2])
			}
		}
	}
	return ""
}

// ProjectOf gives the innermost project that holds a file.
func (s *Set) ProjectOf(file string) (Project, bool) {
	for dir := path.Dir(file); ; dir = path.Dir(dir) {
		if i, ok := slices.BinarySearchFunc(s.Projects, dir, func(p Project, dir string) int { return cmp.Compare(p.Root, dir) }); ok {
			return s.Projects[i], true
		}
		if dir == "." || dir == "/" {
			return Project{}, false
		}
	}
}

// Pythons gives the specifier of the Pythons that a file must run on: that of
// the innermost project around it that states one, or "".
func (s *Set) Pythons(file string) string {
	p, ok := s.ProjectOf(file)
	switch {
	case p.RequiresPython != "":
		return p.RequiresPython
	case p.PythonVersion != "":
		return "==" + p.PythonVersion + ".*"
	case ok && p.Root != ".":
		return s.Pythons(p.Root)
	}
	return ""
}

// OldestPython gives the oldest Python that a file must run on, if the repository says.
func (s *Set) OldestPython(file string) (Python, bool) {
	if specifier := s.Pythons(file); specifier != "" {
		if all := Pythons(specifier); len(all) > 0 {
			return all[0], true
		}
	}
	return Python{}, false
}

// InUse leaves out the paths of test data and project templates, whose manifests nobody installs.
func InUse(paths []string) []string {
	return slices.DeleteFunc(append([]string{}, paths...), func(file string) bool {
		return strings.Contains("/"+file, "/testdata/") || strings.Contains("/"+file, "/fixtures/") || strings.Contains(file, "{{")
	})
}
