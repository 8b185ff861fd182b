package ci

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"sentinel/internal/python/ini"
	"sentinel/internal/python/manifest"
)

// tox follows the commands of the environment that is asked for, or of the usual one, and names the file.
func (s *shell) tox(args []string) (source string) {
	o, _ := allOptions(args, "-e -c -f")
	name := s.testingEnvironment(cmp.Or(strings.Join(o.all("-e"), ","), s.vars["TOXENV"]))
	source, env := s.toxEnvironment(name)
	if source == "" {
		return ""
	}
	inner := s.child()
	fill := func(text string) string { return inner.toxValue(text, name) }
	for line := range strings.Lines(fill(env["setenv"] + "\n" + env["set_env"])) {
		if name, value, ok := strings.Cut(line, "="); ok {
			inner.set(strings.TrimSpace(name), strings.TrimSpace(value))
		}
	}
	if len(s.job.Pythons) == 0 {
		s.job.addPython(env["basepython"] + env["base_python"])
	}
	for line := range strings.Lines(fill(env["deps"])) {
		line, _, _ = strings.Cut(line, "#")
		if file, ok := strings.CutPrefix(strings.TrimSpace(line), "-r"); ok {
			inner.installs(options{"-r": {strings.TrimSpace(file)}}, nil)
		} else {
			inner.installs(nil, []string{strings.TrimSpace(line)})
		}
	}
	inner.installs(options{"--extra": strings.Fields(fill(env["extras"] + "\n" + env["dependency_groups"]))}, nil)
	inner.cd(strings.TrimSpace(fill(env["changedir"] + env["change_dir"])))
	for line := range strings.Lines(strings.ReplaceAll(fill(env["commands_pre"]+"\n"+env["commands"]), "\\\n", " ")) {
		inner.child().run(strings.TrimLeft(line, "-! "))
	}
	return source
}

var runsTests = regexp.MustCompile(`\b(py\.?test|unittest|runtests|test)\b`)

// testingEnvironment chooses among the environments that are asked for the first that runs tests.
// If none is asked for, it tries the usual names.
func (s *shell) testingEnvironment(asked string) string {
	names := strings.Split(cmp.Or(asked, ",tests,test,py"), ",")
	for _, name := range names[:min(len(names), 10)] {
		if _, env := s.toxEnvironment(name); runsTests.MatchString(s.toxValue(env["commands"], name)) {
			return name
		}
	}
	return names[0]
}

// toxEnvironment gives an environment's settings over the common ones, as tox.ini would write them.
func (s *shell) toxEnvironment(name string) (source string, env map[string]string) {
	s.left -= 20
	if file, text := s.first(s.dir, "tox.ini", "setup.cfg"); strings.Contains(text, "[testenv") {
		sections := ini.Parse(text)
		env = map[string]string{}
		for _, section := range []string{"testenv", "testenv:" + cmp.Or(name, "tests"), "testenv:" + cmp.Or(name, "test")} {
			for key, value := range sections[section] {
				env[key] = value
			}
		}
		return file, env
	}
	file, text := s.first(s.dir, "tox.toml", "pyproject.toml")
	document, _ := manifest.ParseTOML(text)
	if path.Base(file) != "tox.toml" {
		document = document.Get("tool", "tox")
	}
	env = map[string]string{}
	for _, table := range []*manifest.Value{document.Get("env_run_base"), document.Get("env", name)} {
		for key, value := range table.Get("set_env").Fields() {
			env["set_env"] += key + "=" + value.Text() + "\n"
		}
		for _, key := range []string{"commands_pre", "commands"} {
			if table.Get(key) != nil {
				source, env[key] = file, ""
			}
			for _, command := range table.List(key) {
				var words []string
				for _, word := range command.List() {
					words = append(words, word.Text())
				}
				env[key] += quoted(slices.DeleteFunc(words, func(w string) bool { return w == "" })) + "\n"
			}
		}
	}
	return source, env
}

var (
	substitution = regexp.MustCompile(`\{(\w+|/)(?::([^{}]*))?\}`)
	condition    = regexp.MustCompile(`^([\w!.,{}-]+): +`)
	alternative  = regexp.MustCompile(`(?:\{[^}]*\}|[^,])+`)
	choice       = regexp.MustCompile(`^(!?)([^{]*)(?:\{([^}]*)\})?$`)
)

// meets reports whether an environment's name meets a condition such as `py{311,312}-!mysql,lint`.
func meets(environment, condition string) bool {
	factors := strings.Split(environment, "-")
	fails := func(factor string) bool {
		match := choice.FindStringSubmatch(factor)
		return match == nil || slices.ContainsFunc(strings.Split(match[3], ","), func(ending string) bool { return slices.Contains(factors, match[2]+ending) }) == (match[1] == "!")
	}
	return slices.ContainsFunc(alternative.FindAllString(condition, -1), func(all string) bool { return !slices.ContainsFunc(strings.Split(all, "-"), fails) })
}

// toxValue fills in tox's substitutions, and keeps of the lines with a condition those that the environment's name meets.
func (s *shell) toxValue(text, environment string) string {
	var kept strings.Builder
	for line := range strings.Lines(text) {
		if match := condition.FindStringSubmatch(line); match != nil {
			if line = line[len(match[0]):]; !meets(environment, match[1]) {
				continue
			}
		}
		kept.WriteString(line)
	}
	fill := func(match []string) string {
		switch name, fallback, _ := strings.Cut(match[2], ":"); strings.ReplaceAll(match[1], "_", "") {
		case "toxinidir", "toxroot":
			return path.Join(Workspace, s.dir)
		case "posargs":
			return match[2]
		case "envname":
			return environment
		case "env":
			if name == "TOX_ENV_NAME" {
				return environment
			}
			return cmp.Or(s.vars[name], fallback)
		case "envpython":
			return "python"
		case "envbindir":
			return "venv/bin"
		case "/":
			return "/"
		case "envtmpdir", "toxworkdir", "workdir", "tempdir", "envdir", "envlogdir":
			return "/tmp"
		}
		return ""
	}
	return replace(substitution, replace(substitution, kept.String(), fill), fill) // twice, for one within another
}
