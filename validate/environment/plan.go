package environment

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"sentinel/internal/python/manifest"
	"sentinel/internal/repo"
	"sentinel/internal/toolchain"
)

// Plan is what one project's tests need.
type Plan struct {
	RequiresPython, PythonVersion string
	Pythons                       []string // the versions that are wanted for its tests, if any

	Needed   []manifest.Requirement // by the code itself
	ForTests []manifest.Requirement
	Pins     []manifest.Requirement // versions to use if the package is needed
	// Local are the repository's own projects, which are imported from the
	// scratch copy and never installed. The one under test comes first.
	Local []manifest.Project
	// Optional is what the project, or one around it, declares for any purpose, and the repository's other projects.
	Optional []manifest.Requirement
	// Stray are the packages of requirements files in other folders, such as deploy/, by file. Only a project that declares none has any.
	Stray     map[string][]string
	Elsewhere []Elsewhere
	Before    string // see Wants

	notes []string // how it falls short of the manifests
}

// Wants is what a project's tests need, and its manifests do not say.
type Wants struct {
	Pythons  []string // versions such as "3.12", of which any will do
	Files    []string // of requirements
	Sets     []string // extras and groups
	Folders  []string // of other projects in the repository
	Packages []string // installed at the versions that the repository declares
	Before   string   // a day such as 2021-03-04, after which no release is taken; "" for none
}

// These stand among Sets for all of a project's, but for those that serve its documentation or its linters.
const (
	AllExtras = "all extras"
	AllGroups = "all groups"
)

var unrelated = regexp.MustCompile(`doc|lint|typ|format|release|style`)

// PlanFor reads the needs of the project whose folder is root.
func PlanFor(snapshot *repo.Snapshot, set *manifest.Set, root string, wants Wants) Plan {
	project, _ := set.ProjectOf(path.Join(root, "_"))
	p := planner{snapshot: snapshot, set: set, asked: map[string]bool{}}
	p.RequiresPython, p.PythonVersion, p.Pythons = project.RequiresPython, project.PythonVersion, wants.Pythons
	p.Before = wants.Before
	if project.Root = cmp.Or(project.Root, root); project.PythonVersion == "" {
		top, _ := set.ProjectOf("_")
		p.PythonVersion = top.PythonVersion
	}
	p.addLocal(&p.Needed, project, nil)
	runners := readRunners(snapshot, project.Root)
	runners.sets = append(runners.sets, wants.Sets...)
	main, forTests := requirementFiles(set, project, runners.files)
	if slices.ContainsFunc(wants.Files, func(name string) bool { return set.File(name) != nil && !slices.Contains(main, name) }) {
		forTests = wants.Files // CI knows better than a file's name
	}
	p.addFiles(&p.Needed, main)
	p.addFiles(&p.ForTests, forTests)
	p.addTestSets(project, runners, len(forTests) > 0)
	for _, other := range set.Projects {
		if slices.Contains(wants.Folders, other.Root) {
			p.addLocal(&p.ForTests, other, nil)
		}
	}
	p.addPins(project)
	p.Optional = optional(set, project.Root)
	if len(p.Needed) == 0 {
		p.Stray = stray(set, project.Root)
	}
	p.addArchives(slices.Concat(main, forTests))
	for _, name := range slices.Concat(p.missingPlugins(), wants.Packages) {
		p.addByName(name)
	}
	if oldest := oldestPytest(snapshot, project.Root); oldest != "" && !p.declares("pytest") {
		p.ForTests = append(p.ForTests, manifest.Requirement{Name: "pytest", Specifier: ">=" + oldest})
	}
	return p.Plan
}

type planner struct {
	Plan
	snapshot *repo.Snapshot
	set      *manifest.Set
	asked    map[string]bool // local projects and their extras
}

func (p *planner) add(into *[]manifest.Requirement, requirements []manifest.Requirement) {
	for _, r := range requirements {
		local := slices.IndexFunc(p.set.Projects, func(project manifest.Project) bool {
			return project.Name == r.Name && (r.Direct || !repo.IsTest(project.Root+"/_"))
		})
		switch {
		case r.Constraint:
			p.Pins = append(p.Pins, r)
		case len(p.Local) > 0 && p.Local[0].Name == r.Name:
			p.addLocal(into, p.Local[0], r.Extras)
		case local >= 0:
			p.addLocal(into, p.set.Projects[local], r.Extras)
		case !r.Direct:
			*into = append(*into, r)
		case r.Name != "":
			p.addDirect(r)
		}
	}
}

func (p *planner) addLocal(into *[]manifest.Requirement, project manifest.Project, extras []string) {
	if !p.asked[project.Root] {
		p.asked[project.Root], p.Local = true, append(p.Local, project)
		p.add(into, project.Dependencies)
	}
	for _, extra := range extras {
		if key := project.Root + "\x00" + extra; !p.asked[key] {
			p.asked[key] = true
			p.add(into, project.Extras[extra])
		}
	}
}

func (p *planner) addFiles(into *[]manifest.Requirement, files []string) {
	for _, name := range files {
		p.add(into, p.set.Expand(name))
		for _, file := range p.set.Closure(name) {
			for _, local := range file.Local {
				if project, ok := p.set.ProjectOf(path.Join(local.Dir, "_")); ok {
					p.addLocal(into, project, local.Extras)
				}
			}
		}
	}
}

// addTestSets adds the groups and extras that are for tests or, failing those, for development.
func (p *planner) addTestSets(project manifest.Project, runners runners, hasFiles bool) {
	names := append([]string{"test", "tests", "testing"}, runners.sets...)
	declared := func(name string) bool { return len(project.Groups[name])+len(project.Extras[name]) > 0 }
	if !hasFiles && !slices.ContainsFunc(names[:3], declared) {
		names = append(names, "dev", "develop", "development")
	}
	for wanted, all := range map[string]map[string][]manifest.Requirement{AllGroups: project.Groups, AllExtras: project.Extras} {
		if slices.Contains(runners.sets, wanted) {
			names = append(names, slices.DeleteFunc(slices.Sorted(maps.Keys(all)), unrelated.MatchString)...)
		}
	}
	slices.Sort(names[3:])
	for _, name := range names {
		p.add(&p.ForTests, project.Groups[name])
		p.addLocal(&p.ForTests, project, []string{name})
	}
	p.add(&p.ForTests, runners.requirements)
}

func (p *planner) addPins(project manifest.Project) {
	if project.Lock == nil {
		return
	}
	versions := map[string]int{}
	for _, r := range project.Lock.Requirements {
		versions[r.Name]++
	}
	for _, r := range project.Lock.Requirements {
		if versions[r.Name] == 1 {
			r.Marker = "" // it may speak of extras, and then would never hold
		}
		if !r.Direct {
			p.Pins = append(p.Pins, r)
		}
	}
}

// requirementFiles picks a project's main files and those for its tests.
func requirementFiles(set *manifest.Set, project manifest.Project, named []string) (main, forTests []string) {
	byRole := map[string][]string{}
	filler := regexp.MustCompile(`requirements|reqs|\.\w+$|[-_.]`)
	for _, file := range set.Files {
		name := file.Path
		stem := strings.TrimSuffix(name, path.Ext(name))
		if file.Kind != manifest.Requirements || path.Ext(name) == ".in" && set.File(stem+".txt") != nil {
			continue
		}
		role := filler.ReplaceAllString(strings.ToLower(path.Base(name)), "")
		inTests := slices.ContainsFunc([]string{"test", "tests"}, func(dir string) bool { return path.Dir(name) == path.Join(project.Root, dir) })
		switch {
		case inTests && role == "":
			byRole["test"] = append(byRole["test"], name)
		case slices.Contains(project.RequirementFiles, file):
			byRole[role] = append(byRole[role], name)
		}
	}
	first := func(roles ...string) []string {
		for _, role := range roles {
			if files := byRole[role]; len(files) > 0 {
				return files
			}
		}
		return nil
	}
	main = first("", "base", "common", "main", "default", "prod", "production")
	if forTests = slices.Concat(first("test", "tests", "testing"), named); len(forTests) == 0 && len(project.Groups["test"])+len(project.Groups["tests"]) == 0 {
		forTests = first("dev", "develop", "development", "local", "ci")
	}
	return main, forTests
}

// on leaves out the requirements whose markers rule this Python out.
func (p Plan) on(python toolchain.Interpreter) Plan {
	systems := manifest.Environments([]manifest.Python{{Major: 3, Minor: python.Minor}})[:2] // Linux and macOS
	keep := func(all []manifest.Requirement) []manifest.Requirement {
		return slices.DeleteFunc(slices.Clone(all), func(r manifest.Requirement) bool {
			return !slices.ContainsFunc(systems, func(e manifest.Environment) bool { return e.Holds(r.Marker, "") })
		})
	}
	p.Needed, p.ForTests, p.Pins = keep(p.Needed), keep(p.ForTests), keep(p.Pins)
	return p
}

// bare reports whether the tools' own pytest is all that is needed.
func (p Plan) bare() bool {
	return len(p.Elsewhere) == 0 && !slices.ContainsFunc(slices.Concat(p.Needed, p.ForTests), func(r manifest.Requirement) bool {
		return r.Name != "pytest" || !manifest.Allows(r.Specifier, toolchain.Pytest.Version())
	})
}

// own names the local projects.
func (p Plan) own() []string {
	names := map[string]bool{}
	for _, project := range p.Local {
		names[project.Name] = true
	}
	delete(names, "")
	return slices.Sorted(maps.Keys(names))
}

// rangedWildcard is a bound such as >=1.2.*, which old installers took for >=1.2, and uv refuses.
var rangedWildcard = regexp.MustCompile(`([<>~]=?[\d.]*\d)\.\*`)

// lines writes a requirements file.
func lines(requirements []manifest.Requirement) string {
	var all []string
	for _, r := range requirements {
		all = append(all, strings.Join(append([]string{rangedWildcard.ReplaceAllString(r.String(), "$1")}, r.Hashes...), " --hash=")+"\n")
	}
	slices.Sort(all)
	return strings.Join(slices.Compact(all), "")
}
