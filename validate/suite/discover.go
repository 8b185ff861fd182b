// Package suite finds a repository's tests and runs them in the sandbox, on
// scratch copies. It reports each test's outcome and the lines that it executed.
// All that a run writes or prints is treated as untrusted.
package suite

import (
	"bytes"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"sentinel/internal/config"
	"sentinel/internal/python/manifest"
	"sentinel/internal/repo"
	"sentinel/validate/ci"
	"sentinel/validate/environment"
)

// Kind is the program that runs a suite.
type Kind uint8

// The kinds.
const (
	None   Kind = iota // the project has no tests
	Pytest             // started by Args
	Django             // its test command, started by Args
	Other              // unittest, a script, or Command
)

// Invocation is how a suite's runner is started.
type Invocation struct {
	Runner  Kind
	Dir     string   // within the repository
	Args    []string // for Python
	Command string   // for a shell, instead of Args
}

// Suite is the tests of one project, and what they need.
type Suite struct {
	Root string // the project's folder
	Invocation
	Usual *Invocation // what the project's files suggest, where CI does otherwise
	environment.Wants
	// Fixed and Vars are variables, as NAME=value, of which the first of a name holds. Fixed are the repository's settings.
	Fixed, Vars []string
	Services    []config.TestService
	Sockets     []Socket
	Lacking     []string // CI's services that cannot be started
	Spatial     bool     // its Postgres needs PostGIS
	Libraries   []string // C libraries that its packages load, and this machine lacks
	Absent      []string // the modules of packages that could not be installed, and that it imports all the same
	Private     []string // outside the repository, to which it writes
	Steps       []ci.Step
	Skip        []string // the keys of tests that stop the run
	Notes       []string // what a reader of the results should know of these
	From        Origins
}

// Fingerprint tells suites apart that may run differently.
func (s Suite) Fingerprint() string {
	s.Usual, s.From = nil, Origins{}
	return fmt.Sprintf("%#v", s)
}

// Name says how the suite is run.
func (s Suite) Name() string {
	switch {
	case s.Command != "":
		return "the command in .sentinel.yml"
	case len(s.Args) == 0:
		return "nothing"
	case s.Args[0] == "-m":
		return s.Args[1]
	}
	return s.Args[0]
}

// Suites are a repository's projects, by root. Those without tests have no runner.
type Suites map[string]Project

// Project is a suite and the files that seem to hold its tests, with how many each defines.
type Project struct {
	Suite
	TestFiles map[string]int
}

// For gives the innermost suite around a file that has tests.
func (s Suites) For(file string) (Project, bool) {
	for {
		root, _ := innermost(s, file)
		if found := s[root].Runner != None; found || root == "." || root == "/" {
			return s[root], found
		}
		file = root
	}
}

// Around gives the suite that tests a file, or else that of its project, which has no runner.
func (s Suites) Around(file string) Project {
	if p, ok := s.For(file); ok {
		return p
	}
	root, _ := innermost(s, file)
	return s[root]
}

func innermost[V any](byFolder map[string]V, file string) (string, bool) {
	for dir := path.Dir(file); ; dir = path.Dir(dir) {
		if _, ok := byFolder[dir]; ok || dir == "." || dir == "/" {
			return dir, ok
		}
	}
}

// Discover finds each project, and how it runs its tests. A command in the settings stands for them all.
func Discover(snapshot *repo.Snapshot, set *manifest.Set, settings config.Repo) Suites {
	files := map[string][]string{".": nil}
	for _, project := range set.Projects {
		_, inPackage := snapshot.Stat(project.Root + "/__init__.py") // where a setup.py may be just a module
		declares := project.Name != "" || len(project.RequirementFiles)+len(project.Dependencies) > 0
		if !repo.IsTest(project.Root+"/_") && settings.Test == "" && (declares || !inPackage) {
			files[project.Root] = nil
		}
	}
	for _, file := range snapshot.Files() {
		if repo.IsPython(file.Path) {
			root, _ := innermost(files, file.Path)
			files[root] = append(files[root], file.Path)
		}
	}
	roots := slices.Sorted(maps.Keys(files))
	suites, jobs := Suites{}, ci.Learn(snapshot, roots)
	for _, root := range roots {
		f := finder{snapshot, root, files[root]}
		p := Project{Suite{Root: root, Invocation: Invocation{Dir: root}}, f.testFiles()}
		switch {
		case settings.Test != "":
			p.Runner, p.Command, p.From.Command = Other, settings.Test, Origin{Settings: true}
		case len(p.TestFiles) > 0:
			p.Suite = f.suite(roots)
			p.Root = root
		}
		p.learn(jobs, files)
		if own, _ := set.ProjectOf(path.Join(root, "_")); len(p.Pythons) == 0 && own.PythonVersion == "" {
			if p.Pythons = ci.ImagePythons(snapshot, root); len(p.Pythons) > 0 {
				p.From.Python = Origin{Job: "the Dockerfile"}
			}
		}
		p.override(settings)
		suites[root] = p
	}
	return suites
}

// finder looks at one project's Python files.
type finder struct {
	snapshot *repo.Snapshot
	root     string
	files    []string
}

func (f finder) testFiles() map[string]int {
	counts := map[string]int{}
	for _, file := range f.files {
		if repo.IsTest(file) || path.Base(file) == "test.py" {
			content, _ := f.snapshot.Read(file)
			if n := bytes.Count(content, []byte("def test")); n > 0 {
				counts[file] = n
			}
		}
	}
	return counts
}

// pytestFolder is where pytest finds its settings: the project's folder, or the only one within it that has a pytest.ini.
func (f finder) pytestFolder() string {
	var found []string
	for _, file := range f.snapshot.Files() {
		if dir := path.Dir(file.Path); path.Base(file.Path) == "pytest.ini" && path.Dir(dir) == f.root && !repo.IsTest(file.Path) {
			found = append(found, dir)
		}
	}
	if len(found) != 1 || pytestSection.MatchString(f.settings()) ||
		slices.ContainsFunc(slices.Collect(maps.Keys(f.testFiles())), func(file string) bool { return !strings.HasPrefix(file, found[0]+"/") }) {
		return f.root
	}
	return found[0]
}

var pytestSection = regexp.MustCompile(`\[(tool[.:])?pytest\b`)

// settings joins the files in which pytest's settings and requirements can stand.
func (f finder) settings() string {
	var all strings.Builder
	for _, name := range []string{"pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml", "pyproject.toml", "tox.ini", "setup.cfg"} {
		content, _ := f.snapshot.Read(path.Join(f.root, name))
		all.WriteString(repo.Text(content) + "\n")
	}
	return all.String()
}

func (f finder) suite(roots []string) Suite {
	f.root = f.pytestFolder()
	settings := f.settings()
	usesPytest := pytestSection.MatchString(settings) || f.find("conftest.py") != ""
	if manage := f.find("manage.py"); manage != "" && !usesPytest && !repo.IsTest(manage) && f.mentions(manage, "django") {
		s := Suite{Invocation: djangoTests(manage)}
		if module := f.siteSettings(manage); module != "" {
			s.Vars = []string{"DJANGO_SETTINGS_MODULE=" + module}
		}
		return s
	}
	for _, script := range []string{"runtests.py", "tests/runtests.py"} {
		if !usesPytest && slices.Contains(f.files, path.Join(f.root, script)) {
			return Suite{Invocation: Invocation{Runner: Other, Dir: f.root, Args: []string{script}}}
		}
	}
	if module := f.djangoSettings(); module != "" && !usesPytest {
		return Suite{Invocation: Invocation{Runner: Django, Dir: f.root, Args: []string{"-m", "django", "test", "--noinput", "--settings", module}}}
	}
	args := []string{"-m", "pytest", "-q"}
	if !strings.Contains(settings, "python_files") && !usesPytest { // unittest's names too
		args = append(args, "-o", "python_files=test*.py *_test.py *_tests.py")
	}
	for _, other := range roots {
		if inner, ok := strings.CutPrefix(other, strings.TrimPrefix(f.root+"/", "./")); ok && other != f.root && !strings.Contains(settings, "testpaths") {
			args = append(args, "--ignore="+inner)
		}
	}
	s := Suite{Invocation: Invocation{Runner: Pytest, Dir: f.root, Args: args}}
	if strings.Contains(settings, "DJANGO_SETTINGS_MODULE") {
		s.Packages = []string{"pytest-django"}
	}
	return s
}

func djangoTests(manage string) Invocation {
	return Invocation{Runner: Django, Dir: path.Dir(manage), Args: []string{"manage.py", "test", "--noinput"}}
}

func isSettings(variable string) bool { return strings.HasPrefix(variable, "DJANGO_SETTINGS_MODULE=") }

// find gives the shallowest file of a name, or "".
func (f finder) find(name string) (found string) {
	for _, file := range f.files {
		if path.Base(file) == name && (found == "" || strings.Count(file, "/") < strings.Count(found, "/")) {
			found = file
		}
	}
	return found
}

func (f finder) mentions(file, word string) bool {
	content, _ := f.snapshot.Read(file)
	return bytes.Contains(content, []byte(word))
}

// siteSettings names a Django site's settings for tests or, where manage.py chooses none, those for development.
func (f finder) siteSettings(manage string) string {
	names := []string{"settings/test", "settings/testing", "settings/tests", "test_settings", "settings_test"}
	if !f.mentions(manage, "DJANGO_SETTINGS_MODULE") {
		names = append(names, "settings/development", "settings/dev", "settings/local", "settings", "settings/base")
	}
	for _, name := range names {
		for _, file := range f.files {
			inner, ok := strings.CutPrefix(file, strings.TrimPrefix(path.Dir(manage)+"/", "./"))
			if ok && strings.HasSuffix("/"+inner, "/"+name+".py") && !f.mentions(file, "def test") {
				return strings.ReplaceAll(strings.TrimSuffix(inner, ".py"), "/", ".")
			}
		}
	}
	return ""
}

// djangoSettings names the settings that a reusable Django app keeps for its tests.
func (f finder) djangoSettings() string {
	for _, module := range []string{"tests.settings", "tests.test_settings", "test_settings"} {
		if f.mentions(path.Join(f.root, strings.ReplaceAll(module, ".", "/")+".py"), "INSTALLED_APPS") {
			return module
		}
	}
	return ""
}
