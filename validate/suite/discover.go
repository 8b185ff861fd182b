// Package suite finds a repository's tests and runs them in the sandbox, on
// scratch copies. It reports each test's outcome and the lines that it executed.
// All that a run writes or prints is treated as untrusted.
package suite

import (
	"bytes"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"sentinel/internal/python/ini"
	"sentinel/internal/python/manifest"
	"sentinel/internal/repo"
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

// Suite is the tests of one project.
type Suite struct {
	Runner  Kind
	Root    string   // the project's folder
	Dir     string   // where the runner starts
	Args    []string // for Python
	Command string   // for a shell, instead of Args
	Adjustments
}

// Name says how the suite is run.
func (s Suite) Name() string {
	switch {
	case s.Command != "":
		return "the command in .sentinel.yml"
	case s.Args[0] == "-m":
		return s.Args[1]
	}
	return s.Args[0]
}

// Suites are a repository's, by root.
type Suites map[string]Suite

// For gives the innermost suite around a file.
func (s Suites) For(file string) (Suite, bool) {
	root, ok := innermost(s, file)
	return s[root], ok
}

func innermost[V any](byFolder map[string]V, file string) (string, bool) {
	for dir := path.Dir(file); ; dir = path.Dir(dir) {
		if _, ok := byFolder[dir]; ok || dir == "." || dir == "/" {
			return dir, ok
		}
	}
}

// Discover finds each project that has tests. A command stands for them all.
func Discover(snapshot *repo.Snapshot, set *manifest.Set, command string) Suites {
	if command != "" {
		return Suites{".": {Runner: Other, Root: ".", Dir: ".", Command: command}}
	}
	files := map[string][]string{".": nil}
	for _, project := range set.Projects {
		if !repo.IsTest(project.Root + "/_") {
			files[project.Root] = nil
		}
	}
	for _, file := range snapshot.Files() {
		if repo.IsPython(file.Path) {
			root, _ := innermost(files, file.Path)
			files[root] = append(files[root], file.Path)
		}
	}
	suites := Suites{}
	for root, own := range files {
		if f := (finder{snapshot, root, own}); slices.ContainsFunc(own, f.holdsTests) {
			s := f.suite(slices.Sorted(maps.Keys(files)))
			s.Vars = append(f.toxVariables(), s.Vars...)
			suites[root] = s
		}
	}
	return suites
}

// finder looks at one project's Python files.
type finder struct {
	snapshot *repo.Snapshot
	root     string
	files    []string
}

func (f finder) holdsTests(file string) bool {
	if !repo.IsTest(file) && path.Base(file) != "test.py" {
		return false
	}
	content, _ := f.snapshot.Read(file)
	return bytes.Contains(content, []byte("def test"))
}

// settings joins the files in which pytest's settings and requirements can stand.
func (f finder) settings() string {
	var all strings.Builder
	for _, name := range []string{"pytest.ini", ".pytest.ini", "pytest.toml", "pyproject.toml", "tox.ini", "setup.cfg"} {
		content, _ := f.snapshot.Read(path.Join(f.root, name))
		all.WriteString(repo.Text(content) + "\n")
	}
	return all.String()
}

func (f finder) suite(roots []string) Suite {
	settings := f.settings()
	usesPytest := regexp.MustCompile(`\[(tool[.:])?pytest\b`).MatchString(settings) || f.find("conftest.py") != ""
	if manage := f.find("manage.py"); manage != "" && !usesPytest && !repo.IsTest(manage) && f.mentions(manage, "django") {
		s := Suite{Runner: Django, Root: f.root, Dir: path.Dir(manage), Args: []string{"manage.py", "test", "--noinput"}}
		if module := f.siteSettings(manage); module != "" {
			s.Vars = []string{"DJANGO_SETTINGS_MODULE=" + module}
		}
		return s
	}
	for _, script := range []string{"runtests.py", "tests/runtests.py"} {
		if !usesPytest && slices.Contains(f.files, path.Join(f.root, script)) {
			return Suite{Runner: Other, Root: f.root, Dir: f.root, Args: []string{script}}
		}
	}
	if module := f.djangoSettings(); module != "" && !usesPytest {
		return Suite{Runner: Django, Root: f.root, Dir: f.root, Args: []string{"-m", "django", "test", "--noinput", "--settings", module}}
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
	s := Suite{Runner: Pytest, Root: f.root, Dir: f.root, Args: args}
	if strings.Contains(settings, "DJANGO_SETTINGS_MODULE") {
		s.Packages = []string{"pytest-django"}
	}
	return s
}

// toxVariables lists what tox sets for every run, but for values that only tox can work out.
func (f finder) toxVariables() (variables []string) {
	content, _ := f.snapshot.Read(path.Join(f.root, "tox.ini"))
	tox := ini.Parse(repo.Text(content))["testenv"]
	for _, match := range regexp.MustCompile(`(?m)^(\w+) *= *([^{\x00\n]*)$`).FindAllStringSubmatch(tox["setenv"]+"\n"+tox["set_env"], -1) {
		variables = append(variables, match[1]+"="+match[2])
	}
	return variables
}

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
