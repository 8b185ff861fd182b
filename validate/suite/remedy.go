package suite

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"sentinel/internal/python/manifest"
	"sentinel/internal/python/stdlib"
	"sentinel/internal/repo"
	"sentinel/internal/sandbox"
	"sentinel/validate/environment"
)

// Adjustments are what a suite needs and its manifests do not say.
type Adjustments struct {
	Vars          []string // as NAME=value
	Packages      []string // to install as well
	Python        string   // the version to use, such as "3.9"
	Skip          []string // the keys of tests that stop the run
	CollectStatic bool     // Django's static files are gathered first
	Notes         []string // what a reader of the results should know of these
}

func (s Suite) plan(snapshot *repo.Snapshot, set *manifest.Set) environment.Plan {
	plan := environment.PlanFor(snapshot, set, s.Root, s.Packages...)
	plan.PythonVersion = cmp.Or(s.Python, plan.PythonVersion)
	return plan
}

// remedy looks for the adjustment that a run's complaints call for.
type remedy struct {
	Setup
	Report
	snapshot   *repo.Snapshot
	plan       environment.Plan
	complaints string // one a line
	dead       bool   // no test passes
}

// Remedy returns the suite adjusted for what went wrong in a run, if anything may help.
func (s Setup) Remedy(report Report, snapshot *repo.Snapshot, set *manifest.Set) (Suite, bool) {
	lines := slices.Clone(report.Problems)
	for _, test := range report.Tests {
		if test.Outcome == Failed {
			lines = append(lines, test.Message)
		}
	}
	slices.Sort(lines)
	r := &remedy{s, report, snapshot, s.plan(snapshot, set), strings.Join(slices.Compact(lines), "\n"), len(report.Passing()) == 0}
	found := r.skipTest() || r.addPackages() || r.dropOptions() || r.collectStatic() || r.dead && (r.changePython() || r.setVariables())
	return r.Suite, found
}

// named lists what a pattern's groups match in the complaints.
func (r *remedy) named(pattern string) (names []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(r.complaints, -1) {
		names = append(names, strings.Join(match[1:], ""))
	}
	return names
}

func (r *remedy) skipTest() bool {
	if r.During.Key == "" {
		return false
	}
	r.Skip = append(slices.Clip(r.Skip), r.During.Key)
	r.Notes = append(slices.Clip(r.Notes), "one test is left out, since without the change the run is stopped by "+r.Stopped)
	return true
}

// addPackages installs what is missed and either declared for another purpose or one of a
// few usual test tools. A name is never guessed from an import, for anyone could have registered it.
func (r *remedy) addPackages() (added bool) {
	usual := map[string]string{
		"pkg_resources": "setuptools", "setuptools": "setuptools", "distutils": "setuptools", "mock": "mock", "pytest_asyncio": "pytest-asyncio",
		"async def": "pytest-asyncio", "mocker": "pytest-mock", "aiohttp_client": "pytest-aiohttp", "testclient": "httpx",
	}
	for _, missed := range r.named(`No module named '([\w.]+)|fixture '(\w+)' not found|(async def) functions are not|starlette.(testclient) module requires`) {
		top, _, _ := strings.Cut(missed, ".")
		name, stem := usual[top], manifest.Normalise(top)
		spellings := []string{manifest.Normalise(missed), stem, "python-" + stem, "py" + stem, "pytest-" + stem, "django-" + stem}
		if i := slices.IndexFunc(r.plan.Optional, func(o manifest.Requirement) bool { return slices.Contains(spellings, o.Name) }); i >= 0 && name == "" {
			name = r.plan.Optional[i].Name
		}
		if name != "" && (r.Env.Installed[name] == "" || name == "setuptools") && !slices.Contains(r.Packages, name) {
			r.Packages, added = append(slices.Clip(r.Packages), name), true
		}
	}
	return added
}

// dropOptions is for settings that name a plug-in of pytest which nothing declares.
func (r *remedy) dropOptions() bool {
	if r.Runner != Pytest || !strings.Contains(r.Problem(), "unrecognized arguments") || slices.Contains(r.Args, "addopts=") {
		return false
	}
	r.Args = append(slices.Clip(r.Args), "-o", "addopts=")
	return true
}

func (r *remedy) collectStatic() bool {
	if r.CollectStatic || r.Name() != "manage.py" || !strings.Contains(r.complaints, "Missing staticfiles manifest entry") {
		return false
	}
	r.CollectStatic = true
	return true
}

// changePython is for code that misses part of the language or its library. It tries the newest Python for
// syntax and typing, and else the oldest.
func (r *remedy) changePython() bool {
	allowed := r.plan.Allowed()
	lacking := slices.DeleteFunc(r.named(`(?:import name '\w+' from|module|named) '([\w.]+)'`), func(name string) bool { return !stdlib.Has(name) })
	newer := strings.Contains(r.complaints, "SyntaxError") || slices.Contains(lacking, "typing")
	if r.Python != "" || len(allowed) == 0 || !newer && len(lacking) == 0 {
		return false
	}
	other := allowed[len(allowed)-1]
	if newer {
		other = allowed[0]
	}
	r.Python = other.Version()
	return other.Minor != r.Env.Python.Minor
}

// setVariables takes those of the project's example file, and makes up a secret that is missed.
// Outside a sandbox it does not, since an example may name a real server.
func (r *remedy) setVariables() bool {
	if sandbox.Available() != nil || len(r.named(`(?i)KeyError|ImproperlyConfigured|Validation ?Error|UndefinedValue|environment|not set|required`)) == 0 {
		return false
	}
	had := len(r.Vars)
	add := func(variable string) {
		if !slices.Contains(r.Vars, variable) {
			r.Vars = append(slices.Clip(r.Vars), variable)
		}
	}
	setting := regexp.MustCompile(`(?m)^(?:export )?(\w+) *= *(?:"([^"\x00]*)"|'([^'\x00]*)'|([^\s\x00]*))`)
	for _, name := range strings.Fields(".env.test .env.example .env.sample .env.template .env.dist env.example example.env") {
		content, _ := r.snapshot.Read(path.Join(r.Root, name))
		for _, match := range setting.FindAllStringSubmatch(repo.Text(content), 500) {
			if value := strings.Join(match[2:], ""); value != "" {
				add(match[1] + "=" + value)
			}
		}
	}
	for _, name := range r.named(`\b([A-Z_]*(?:SECRET|TOKEN|PASSWORD|KEY)[A-Z_]*)\b`) {
		add(name + "=for-tests")
	}
	return len(r.Vars) > had
}
