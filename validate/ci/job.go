// Package ci learns how a repository runs its own tests, from its GitHub Actions workflows, CircleCI, tox,
// nox, task runners and Compose files. It reads a snapshot and runs nothing. What it returns is the
// repository's own text, so it is fit only for the sandbox.
package ci

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"sentinel/internal/config"
	"sentinel/internal/repo"
)

// Workspace stands for the repository's folder in a job's variables, steps and arguments.
const Workspace = "/github/workspace"

// The bounds on what is read, which keep a hostile repository from making it slow.
const (
	maxFile       = 256 << 10
	maxStatements = 20_000 // in all of a repository's jobs
	maxValue      = 16 << 10
	maxDepth      = 6 // of scripts, targets and actions that call one another
)

// Job is one way in which a repository runs its tests.
type Job struct {
	Source   string   // the file and job, for a person
	Pythons  []string // the versions that it is run on, such as "3.12"
	Vars     []string // as NAME=value
	Services []config.TestService
	Lacking  []string // the images of services that Sentinel cannot start
	Installs Installs
	Steps    []Step // what comes before the tests, less installers and linters
	Test     Test

	latest []string // the variables of its last step
	merit  int      // how well it stands for the whole suite
}

// Installs is what a job asks its installer for.
type Installs struct {
	Files    []string // of requirements
	Sets     []string // extras and groups
	Folders  []string // of the repository's own projects
	Packages []string // names, with any extras

	AllExtras, AllGroups bool
}

// Step is one shell statement.
type Step struct {
	Dir    string // within the repository
	Script string
	Vars   []string
}

// Runner is a program that runs tests.
type Runner uint8

// The runners.
const (
	Unknown Runner = iota // the job starts its tests in some way that cannot be followed
	Pytest
	Django
	Unittest // or a script of the repository's
)

// Test is the command that runs the tests.
type Test struct {
	Runner Runner
	Dir    string
	Args   []string // for Python, less what only concerns output, coverage and parallel runs
	Paths  []string // those of the arguments that name files and folders, within the repository
}

// reader reads one repository's files.
type reader struct {
	snapshot *repo.Snapshot
	left     int // statements
}

func (r *reader) text(name string) string {
	if file, ok := r.snapshot.Stat(name); !ok || file.Size > maxFile {
		return ""
	}
	content, _ := r.snapshot.Read(name)
	return strings.NewReplacer("\r\n", "\n", "\x00", "").Replace(repo.Text(content))
}

// first reads the first of some files that a folder has.
func (r *reader) first(dir string, names ...string) (name, text string) {
	for _, name := range names {
		if text := r.text(path.Join(dir, name)); text != "" {
			return path.Join(dir, name), text
		}
	}
	return "", ""
}

// exists reports whether the repository has a file or a folder.
func (r *reader) exists(name string) bool {
	files := r.snapshot.Files()
	_, isFile := r.snapshot.Stat(name)
	i, _ := slices.BinarySearchFunc(files, name+"/", func(f repo.File, prefix string) int { return strings.Compare(f.Path, prefix) })
	return isFile || name == "." || i < len(files) && strings.HasPrefix(files[i].Path, name+"/")
}

// Learn lists the jobs that run the tests of the projects in some folders, the most telling first.
func Learn(snapshot *repo.Snapshot, roots []string) []Job {
	r := &reader{snapshot, maxStatements}
	jobs := append(r.workflows(), r.circle()...)
	for _, root := range roots {
		for _, follow := range []func(*shell) string{
			func(s *shell) string { return s.tox(nil) }, func(s *shell) string { return s.nox(nil) },
			testTask((*shell).make), testTask((*shell).just), testTask((*shell).task), testTask((*shell).invoke), (*shell).composedTests,
		} {
			s := r.newShell(root)
			if s.job.Source = follow(s); s.job.Test.Runner != Unknown {
				s.job.merit = 1
				jobs = append(jobs, s.finish())
				break
			}
		}
	}
	slices.SortStableFunc(jobs, func(a, b Job) int { return cmp.Compare(b.merit, a.merit) })
	for _, other := range jobs { // many a suite is split among jobs
		if other.merit > jobs[0].merit-10 && len(other.Lacking) <= len(jobs[0].Lacking) && len(other.Services) <= len(jobs[0].Services) {
			jobs[0].Test.widen(other.Test)
		}
	}
	return jobs
}

// testTask follows the task of a task runner that by its name runs the tests.
func testTask(run func(*shell, []string) string) func(*shell) string {
	return func(s *shell) string {
		source := run(s, []string{"test"})
		if source != "" && s.job.Test.Runner == Unknown {
			run(s, []string{"tests"})
		}
		return source
	}
}

// finish adds the servers that the job's variables name, and drops what is said twice.
func (s *shell) finish() Job {
	job := *s.job
	if job.Test.Runner == Unknown {
		job.Vars, job.Test.Dir = s.exported(), s.dir
		job.Vars = append(job.Vars, slices.DeleteFunc(slices.Clone(job.latest), func(v string) bool { return slices.Contains(job.Vars, v) })...)
		// It is not known which steps come before the tests, so only those that make files and databases are kept.
		job.Steps = slices.DeleteFunc(job.Steps, func(step Step) bool {
			return !among(strings.Fields(step.Script + " _")[0], "mkdir cp touch ln psql createdb mysql")
		})
	}
	for _, variable := range job.Vars {
		_, value, _ := strings.Cut(variable, "=")
		if service, err := config.ParseTestService(value); err == nil && strings.Contains(value, "://") {
			job.addService(service)
		}
	}
	return job
}

func (j *Job) addService(s config.TestService) {
	if s.Check() == nil && !slices.Contains(j.Services, s) {
		j.Services = append(j.Services, s)
	}
}

func (j *Job) addPython(text string) {
	for _, match := range regexp.MustCompile(`(?:^|[\s=]|python)(3\.(?:[89]|[1-9]\d))(?:\.\w+)?(?:\s|$)`).FindAllStringSubmatch(text, 1) {
		j.Pythons = []string{match[1]}
	}
}

func (s *shell) variables() (all []string) {
	for _, name := range slices.Sorted(maps.Keys(s.vars)) {
		all = append(all, name+"="+s.vars[name])
	}
	return all
}

// exported leaves out the variables that a script keeps to itself.
func (s *shell) exported() []string {
	return slices.DeleteFunc(s.variables(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return s.local[name]
	})
}

// share gives the part of the repository's test files that lie in some files and folders.
func (r *reader) share(paths []string) float64 {
	all, within := 1.0, 1.0
	r.left -= len(paths) * len(r.snapshot.Files()) / 10_000
	for _, file := range r.snapshot.Files() {
		if file.Python && repo.IsTest(file.Path) {
			if all++; slices.ContainsFunc(paths, func(own string) bool { return strings.HasPrefix(file.Path+"/", own+"/") }) {
				within++
			}
		}
	}
	return within / all
}

// Dotenv reads the variables of a .env file that have a value, as NAME=value. One may use those above it.
func Dotenv(text string) (variables []string) {
	earlier, reference := map[string]string{}, regexp.MustCompile(`\$\{(\w+)(?::?-([^{}]*))?\}`)
	setting := regexp.MustCompile(`(?m)^(?:export )?(\w+) *= *(?:"([^"\x00]*)"|'([^'\x00]*)'|([^\s\x00]*))`)
	for _, match := range setting.FindAllStringSubmatch(text, 500) {
		value := match[3] + replace(reference, match[2]+match[4], func(used []string) string { return cmp.Or(earlier[used[1]], used[2]) })
		if value != "" && len(value) <= maxValue {
			variables, earlier[match[1]] = append(variables, match[1]+"="+value), value
		}
	}
	return variables
}
