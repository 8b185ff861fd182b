package suite

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"sentinel/internal/config"
)

// Choice is one thing that was settled about a suite, and where that came from.
type Choice struct{ Name, Value, Origin string }

func (c Choice) String() string {
	if c.Origin == "" {
		return c.Value
	}
	return c.Value + " (from " + c.Origin + ")"
}

// Choices says how the suite runs. It names variables without their values, and servers without passwords.
func (s Setup) Choices() []Choice {
	all := []Choice{{"command", s.commandLine(), s.From.Command.String()}}
	if s.Env.Dir != "" {
		all = append(all, Choice{"python", s.Env.Python.Version(), s.From.Python.String()},
			Choice{"packages", fmt.Sprint(len(s.Env.Installed), " in ", s.Env.Dir), ""})
	}
	for origin, variables := range [][]string{s.Fixed, s.Vars} {
		var names []string
		for _, variable := range variables {
			name, _, _ := strings.Cut(variable, "=")
			names = append(names, name)
		}
		if len(names) > 0 {
			all = append(all, Choice{"env", strings.Join(distinct(names), ", "), []string{config.RepoFile, s.From.Vars.String()}[origin]})
		}
	}
	for _, service := range s.Services {
		service.Password = ""
		all = append(all, Choice{"service", service.String(), s.From.Services.String()})
	}
	for _, image := range s.Lacking {
		all = append(all, Choice{"service", image + " is not started: Sentinel has only Postgres, Redis and MySQL", ""})
	}
	for _, library := range s.Libraries {
		all = append(all, Choice{"library", library, Origin{Remedied: true}.String()})
	}
	for _, folder := range s.Private {
		all = append(all, Choice{"folder", folder, Origin{Remedied: true}.String()})
	}
	for _, step := range s.Steps {
		all = append(all, Choice{"setup", within(step.Dir, step.Script), s.From.Steps.String()})
	}
	all = distinct(all)
	for i := len(all) - 1; i > 0; i-- {
		if all[i].Name == all[i-1].Name && all[i].Origin == all[i-1].Origin {
			all[i].Origin = "" // once is enough
		}
	}
	return all
}

// commandLine is the suite's command as the setting `test` would give it.
func (s Suite) commandLine() string {
	args := []string{"python"}
	for _, arg := range s.Args {
		args = append(args, quoted(arg))
	}
	return cmp.Or(s.Command, within(s.Dir, strings.Join(args, " ")))
}

// quoted writes a word as a shell would read it back.
func quoted(word string) string {
	if !regexp.MustCompile(`^[\w./=:,@+-]+$`).MatchString(word) {
		word = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	return word
}

func within(dir, script string) string {
	if dir == "." {
		return script
	}
	return "cd " + dir + " && " + script
}

// Mend is one cause of failure, and what would remove it.
type Mend struct {
	Cause    string
	Tests    []string // the names of those that it fails
	Advice   string
	Settings string // lines of .sentinel.yml, or ""
}

// Mends explains a run's failures: those outside its tests first, and then the commonest.
func (s Setup) Mends(report Report) (mends []Mend) {
	r := s.remedy(report)
	explain := func(m Mend, advice string, settings map[string]any) {
		r.complaints = m.Cause
		if known, lines := r.advise(); known != "" && !r.has(lines) {
			advice, settings = known, lines
		}
		if m.Advice = advice; settings != nil {
			var text strings.Builder
			encoder := yaml.NewEncoder(&text)
			encoder.SetIndent(2)
			_ = encoder.Encode(settings) // they are lists and maps of strings
			m.Settings = text.String()
		}
		mends = append(mends, m)
	}
	for _, fault := range report.Faults {
		switch fault.Step {
		case ofServer:
			mends = append(mends, Mend{Cause: fault.String(), Advice: "Mend this machine's installation of that server."})
		case ofPlugin:
			mends = append(mends, Mend{Cause: fault.String(), Advice: "The tests ran without it. Pin a release of it that suits the project's pytest."})
		default:
			explain(Mend{Cause: fault.String()}, "It was passed over. List the steps that work without a network:", map[string]any{"setup": r.scripts()})
		}
	}
	if report.Stopped != "" || len(report.With(Unreached)) > 0 {
		explain(Mend{Cause: "stopped by " + cmp.Or(report.Stopped, "the time limit")}, "Raise the limit, or narrow the command:", map[string]any{"test": s.commandLine() + " SOME_TESTS"})
	}
	for _, problem := range report.Problems {
		if r.dead {
			explain(Mend{Cause: problem}, "If you start the tests with another command, or with variables set, name those:", map[string]any{"test": "COMMAND", "env": map[string]string{"NAME": "VALUE"}})
		} else {
			explain(Mend{Cause: problem}, "No setting is known to mend this. The tests that it keeps from running are left out of every proof.", nil)
		}
	}
	byCause := map[string][]string{}
	for _, test := range report.With(Failed) {
		byCause[test.Message] = append(byCause[test.Message], test.Name)
	}
	for _, cause := range slices.SortedFunc(maps.Keys(byCause), func(a, b string) int { return cmp.Or(len(byCause[b])-len(byCause[a]), cmp.Compare(a, b)) }) {
		explain(Mend{Cause: cause, Tests: byCause[cause]}, "No setting is known to mend this. A test that fails before any change is left out of every proof.", nil)
	}
	return mends
}

// has reports whether advised settings were in force in the run that failed.
func (r *remedy) has(settings map[string]any) bool {
	if steps, ok := settings["setup"].([]string); ok {
		return slices.Equal(distinct(steps), distinct(r.scripts()))
	}
	env, _ := settings["env"].(map[string]string)
	return slices.ContainsFunc(r.Fixed, func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return env[name] != ""
	})
}

// scripts lists the set-up steps that worked, as the setting `setup` would.
func (r *remedy) scripts() []string {
	scripts := []string{}
	for i, step := range r.Steps {
		if !slices.ContainsFunc(r.Faults, func(f Fault) bool { return f.Step == i }) {
			scripts = append(scripts, within(step.Dir, step.Script))
		}
	}
	return scripts
}

const missingVariable = `KeyError: '([A-Z][A-Z\d_]+)'|(?i:set the |variable )['"]?([A-Z][A-Z\d_]{2,})|([A-Z][A-Z\d_]{2,})['"]? (?:not found|is not set|setting must|environment variable)`

// advise says what would mend the complaints, if that is known. A list replaces the learnt one, so it repeats that.
func (r *remedy) advise() (advice string, settings map[string]any) {
	if missed := r.missedServices(); len(missed) > 0 {
		var urls []string
		for _, service := range slices.Concat(r.Services, missed) {
			urls = append(urls, service.String())
		}
		return "Name the server that they look for:", map[string]any{"services": urls}
	}
	if names := r.named(missingVariable); len(names) > 0 {
		env := map[string]string{names[0]: "a value for tests"}
		return "Set the variable that they miss:", map[string]any{"env": env}
	}
	if version := r.betterPython(); version != "" {
		return "Try another Python:", map[string]any{"python": version}
	}
	if files := r.named(`No such file or directory: '([^/'][^']*/[^']*)'`); len(files) > 0 {
		return "Make what they miss, or at least its folder:", map[string]any{"setup": append(r.scripts(), "mkdir -p "+path.Dir(files[0]))}
	}
	switch {
	case len(r.named(`unable to open database file`)) > 0:
		return "Make the folder of the SQLite database:", map[string]any{"setup": append(r.scripts(), "mkdir -p FOLDER")}
	case len(r.named(`Missing staticfiles manifest entry`)) > 0:
		return "Gather Django's static files, which must all be in the repository:", map[string]any{"setup": distinct(r.scripts(), []string{within(r.Dir, collectStatic)})}
	case len(r.named(`(?i)webpack-stats|vite manifest|manifest\.json`)) > 0:
		return "It needs the front end's build, which would need a network. It is left out of every proof.", nil
	case len(r.named(`No module named|which could not be installed|fixture '\w+' not found`)) > 0:
		return "Declare the package among the project's test requirements: Sentinel installs only what the repository names, from the operator's indexes.", nil
	case len(r.named(`(?i)name resolution|dns\.resolver|Name or service not known|Network is unreachable|Failed to resolve|Max retries exceeded|failed to look up|playwright|webdriver|selenium`)) > 0:
		return "It needs the internet or a browser, which the sandbox does not have. It is left out of every proof.", nil
	}
	return "", nil
}
