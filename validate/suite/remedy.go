package suite

import (
	"cmp"
	"context"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"sentinel/internal/python/manifest"
	"sentinel/internal/python/stdlib"
	"sentinel/internal/sandbox"
	"sentinel/validate/ci"
	"sentinel/validate/environment"
)

// remedy looks for the adjustment that a run's complaints call for. They are the words of Python, of
// test runners and of database drivers, which offer nothing else to go by.
type remedy struct {
	Setup
	Report
	complaints string // one a line
	dead       bool   // no test passes
}

func (s Setup) remedy(report Report) *remedy {
	lines := slices.Concat(report.Problems, report.unknown)
	for _, test := range report.With(Failed) {
		lines = append(lines, test.Message)
	}
	for _, fault := range report.Faults {
		lines = append(lines, fault.Reason)
	}
	slices.Sort(lines)
	return &remedy{s, report, strings.Join(slices.Compact(lines), "\n"), len(report.Passing()) == 0}
}

// Remedy returns the suite adjusted for what went wrong in a run, if anything may help. It overrules no setting of the repository's.
func (s Setup) Remedy(ctx context.Context, report Report) (Suite, bool) {
	r := s.remedy(report)
	found := r.skipTest() || r.addStrayFile() || r.addPackages() || r.addLibraries() || r.addServices() || r.addFolders() || r.dropOptions() || r.collectStatic() || r.makeCommit() ||
		r.dead && (r.nameSettings() || r.copyExamples() || r.setVariables()) || r.doWithout() || r.goBackInTime(ctx) ||
		r.dead && (r.dropPlugins() || r.changePython() || r.runAsUsual() || r.runDjango())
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

// addStrayFile installs the requirements file that lists a missed module, where the project declares nothing in the usual places.
func (r *remedy) addStrayFile() bool {
	missed := r.named(`No module named '(\w+)`)
	for _, file := range slices.Sorted(maps.Keys(r.plan.Stray)) {
		lists := func(module string) bool { return slices.Contains(r.plan.Stray[file], manifest.Normalise(module)) }
		if r.dead && !slices.Contains(r.Files, file) && slices.ContainsFunc(missed, lists) {
			r.Files = append(slices.Clip(r.Files), file)
			return true
		}
	}
	return false
}

// addPackages installs what is missed and either declared for another purpose, or one of a few usual
// test tools and famous libraries. A name is never guessed from an import, for anyone could have registered it.
func (r *remedy) addPackages() (added bool) {
	usual := map[string]string{
		"pkg_resources": "setuptools", "setuptools": "setuptools", "distutils": "setuptools", "mock": "mock", "pytest_asyncio": "pytest-asyncio",
		"async def": "pytest-asyncio", "mocker": "pytest-mock", "aiohttp_client": "pytest-aiohttp", "testclient": "httpx",
	}
	famous := map[string]string{"yaml": "pyyaml", "PIL": "pillow", "bs4": "beautifulsoup4", "dotenv": "python-dotenv", "dateutil": "python-dateutil", "psycopg2": "psycopg2-binary", "rest_framework": "djangorestframework"}
	for name := range strings.FieldsSeq("aiohttp click django fastapi flask freezegun httpx jinja2 lxml mcp numpy pydantic pytz redis requests six sqlalchemy tornado") {
		famous[name] = name
	}
	for _, missed := range r.named(`No module named '([\w.]+)|fixture '(\w+)' not found|(async def) functions are not|starlette.(testclient) module requires|Error loading (psycopg2)`) {
		top, _, _ := strings.Cut(missed, ".")
		name, stem := usual[top], manifest.Normalise(top)
		spellings := []string{manifest.Normalise(missed), stem, "python-" + stem, "py" + stem, "pytest-" + stem, "django-" + stem}
		if i := slices.IndexFunc(r.plan.Optional, func(o manifest.Requirement) bool { return slices.Contains(spellings, o.Name) }); i >= 0 && name == "" {
			name = r.plan.Optional[i].Name
		}
		name = cmp.Or(name, famous[top])
		if name != "" && !r.plan.FromURL(name) && (r.Env.Installed[name] == "" || name == "setuptools") && !slices.Contains(r.Packages, name) {
			r.Packages, added = append(slices.Clip(r.Packages), name), true
		}
	}
	return added
}

// doWithout lets modules load that import a package which was left out.
func (r *remedy) doWithout() (added bool) {
	letters := strings.NewReplacer("-", "", "_", "")
	for _, module := range r.named(`No module named '(\w{3,})'`) {
		holds := func(name string) bool {
			return strings.Contains(letters.Replace(name), letters.Replace(strings.ToLower(module)))
		}
		if (r.dead || len(r.Problems) > 0) && slices.ContainsFunc(r.Env.Without, holds) && !slices.Contains(r.Absent, module) {
			r.Absent, added = append(slices.Clip(r.Absent), module), true
			r.Notes = append(slices.Clip(r.Notes), module+" is imported as an empty stand-in, and a test that uses it counts as failed")
		}
	}
	return added
}

// addFolders gives the run folders of its own where a project made for a container expects them.
func (r *remedy) addFolders() bool {
	had := len(r.Private)
	folders := r.named(`Read-only file system: '(/[^']*[^'/])/?'`)
	for _, file := range r.named(`No such file or directory: '(/(?:var|run)/[^']+/[^']+\.(?:log|pid|lock))'`) {
		folders = append(folders, path.Dir(file))
	}
	for _, file := range r.named(`No such file or directory: '(/(?:app|code|config|data)/[^']+)'`) { // as images name their own
		folders = append(folders, path.Dir(file))
	}
	r.Private = distinct(r.Private, slices.DeleteFunc(folders, func(folder string) bool { return !sandbox.CanBePrivate(folder) }))
	r.Private = r.Private[:min(len(r.Private), sandbox.MaxPrivate)]
	return len(r.Private) > had
}

// addLibraries installs the C libraries that are missed, and PostGIS.
func (r *remedy) addLibraries() bool {
	had, spatial := len(r.Libraries), r.Spatial
	for pattern, library := range environment.Loaded() {
		if len(r.named(pattern)) > 0 {
			r.Libraries = distinct(r.Libraries, []string{library})
		}
	}
	slices.Sort(r.Libraries)
	r.Spatial = spatial || slices.Contains(r.Libraries, environment.GDAL) || len(r.named(`extension "postgis"|postgis\.control`)) > 0
	return len(r.Libraries) > had || r.Spatial != spatial
}

// dropOptions is for settings that name a plug-in of pytest which nothing declares.
func (r *remedy) dropOptions() bool {
	if r.Runner != Pytest || !strings.Contains(r.Problem(), "unrecognized arguments") || slices.Contains(r.Args, "addopts=") {
		return false
	}
	r.Args = append(slices.Clip(r.Args), "-o", "addopts=")
	return true
}

// goBackInTime is for an old project, of which more than a tenth fails as code does whose libraries have changed.
func (r *remedy) goBackInTime(ctx context.Context) bool {
	const drift = `ImportError|ModuleNotFound|AttributeError|TypeError|ValueError|RuntimeError|Warning|Removed|Deprecat|Plugin|Pydantic|ImproperlyConfigured|ArgumentError|SystemCheck`
	failing := len(r.With(Failed))
	if r.builder == nil || !r.dead && len(r.Problems) == 0 && failing*10 <= len(r.Tests) || len(r.named(drift)) == 0 {
		return false
	}
	day := r.builder.Era(ctx, r.snapshot, r.plan)
	r.Before = cmp.Or(day, r.Before)
	return day != ""
}

// dropPlugins is for a plug-in that loads, and then fails in the pytest that the repository pins.
func (r *remedy) dropPlugins() bool {
	const none = "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1"
	if r.Started || slices.Contains(r.Vars, none) || len(r.named(`PluginValidationError|keyword argument 'wrapper'|from '_pytest`)) == 0 {
		return false
	}
	r.Vars, r.From.Vars.Remedied = append(slices.Clip(r.Vars), none), true
	r.Notes = append(slices.Clip(r.Notes), "pytest's plug-ins are turned off, since one does not load")
	return true
}

const collectStatic = "python manage.py collectstatic --noinput"

func (r *remedy) collectStatic() bool {
	_, ok := r.snapshot.Stat(path.Join(r.Dir, "manage.py"))
	return ok && len(r.named(`Missing staticfiles manifest entry|No directory at: \S*static`)) > 0 && r.addStep(len(r.Steps), ci.Step{Dir: r.Dir, Script: collectStatic})
}

const emptyCommit = "git init -q && git -c user.name=tests -c user.email=tests@example.com commit -q --allow-empty -m tests"

// makeCommit is for code that asks git for its version. The copy that tests run in has no history.
func (r *remedy) makeCommit() bool {
	return len(r.named(`(?i)not a git repository|InvalidGitRepositoryError|\bgit\b.* exit status 128`)) > 0 && r.addStep(0, ci.Step{Dir: ".", Script: emptyCommit})
}

// addStep reports false if the step is there already, or the repository's settings list the steps.
func (r *remedy) addStep(at int, step ci.Step) bool {
	if r.From.Steps.Settings || slices.ContainsFunc(r.Steps, func(other ci.Step) bool { return other.Script == step.Script }) {
		return false
	}
	r.Steps, r.From.Steps.Remedied = slices.Insert(slices.Clone(r.Steps), at, step), true
	return true
}

// changePython is for code that misses part of the language or its library.
func (r *remedy) changePython() bool {
	version := r.betterPython()
	if version == "" || r.From.Python.Remedied || r.From.Python.Settings {
		return false
	}
	r.Pythons, r.From.Python = []string{version}, Origin{Remedied: true}
	return true
}

// betterPython gives the newest Python allowed for want of syntax and typing, and else the oldest; or "".
func (r *remedy) betterPython() string {
	allowed := r.plan.Allowed(r.installed)
	lacking := slices.DeleteFunc(r.named(`(?:import name '\w+' from|module|named) '([\w.]+)'`), func(name string) bool { return !stdlib.Has(name) })
	newer := len(r.named(`\bSyntaxError`)) > len(r.named(`SyntaxError: Missing parentheses in call`)) || slices.Contains(lacking, "typing")
	if len(allowed) == 0 || !newer && len(lacking) == 0 {
		return ""
	}
	other := allowed[len(allowed)-1]
	if newer {
		other = allowed[0]
	}
	if other.Minor == r.Env.Python.Minor {
		return ""
	}
	return other.Version()
}

// nameSettings gives pytest the settings that manage.py would choose.
func (r *remedy) nameSettings() bool {
	if len(r.named(`but settings are not configured|Apps aren't loaded yet`)) == 0 || r.Runner != Pytest || slices.Contains(r.Packages, "pytest-django") && slices.ContainsFunc(r.Vars, isSettings) {
		return false
	}
	f := r.finder()
	manage := f.find("manage.py")
	module := f.siteSettings(manage)
	if match := regexp.MustCompile(`DJANGO_SETTINGS_MODULE["'],\s*["']([\w.]+)`).FindStringSubmatch(r.text(manage)); match != nil {
		module = cmp.Or(module, match[1])
	}
	if module = cmp.Or(module, f.djangoSettings()); module == "" {
		return false
	}
	r.Vars = append(slices.Clip(r.Vars), "DJANGO_SETTINGS_MODULE="+module, "PYTHONPATH="+path.Join(ci.Workspace, path.Dir(manage)))
	r.Packages, r.From.Vars.Remedied = distinct(r.Packages, []string{"pytest-django"}), true
	return true
}

func (r *remedy) finder() finder {
	f := finder{snapshot: r.snapshot, root: r.Root}
	for _, file := range r.snapshot.Files() {
		if file.Python && (r.Root == "." || strings.HasPrefix(file.Path, r.Root+"/")) {
			f.files = append(f.files, file.Path)
		}
	}
	return f
}

// runDjango is for a site whose tests pytest was only guessed to run.
func (r *remedy) runDjango() bool {
	f := r.finder()
	manage := f.find("manage.py")
	if r.Runner != Pytest || !f.mentions(manage, "django") {
		return false
	}
	r.Invocation, r.Usual, r.From.Command = djangoTests(manage), nil, Origin{Remedied: true}
	return true
}

// runAsUsual gives up a command that was learnt from CI.
func (r *remedy) runAsUsual() bool {
	if r.Usual == nil || r.Usual.Runner == None || r.Usual.Dir == r.Dir && slices.Equal(r.Usual.Args, r.Args) {
		return false
	}
	r.Invocation, r.Usual, r.From.Command = *r.Usual, nil, Origin{}
	return true
}
