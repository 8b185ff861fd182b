package ci

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"sentinel/internal/python/manifest"
)

// among reports whether a word is one of a list that is written apart by spaces.
func among(word, list string) bool { return slices.Contains(strings.Fields(list), word) }

const (
	// installers need a network, and Sentinel does their work itself or does without.
	installers = `pip pip3 pipx uv uvx poetry pipenv pdm hatch rye conda mamba micromamba pyenv virtualenv venv ensurepip pip-compile pip-sync build twine
		apt apt-get apt-key add-apt-repository dpkg apk yum dnf brew snap nix npm npx yarn pnpm bun node corepack gulp grunt playwright curl wget git gh cargo rustup go gem`
	// checkers look at the code or report on it, and some would rewrite it.
	checkers = `ruff flake8 pyflakes pylint mypy pyright basedpyright ty pyrefly black isort yapf autopep8 pycodestyle pydocstyle bandit safety pip-audit
		pre-commit pre_commit prek codespell djlint djhtml djade vulture deptry coverage coveralls codecov diff-cover sphinx-build mkdocs`
	// idlers only wait or print.
	idlers = "sleep dockerize chown ls pwd which whoami printenv env id uname nproc df free ps date tree pg_isready wait-for-it wait-for-it.sh nc wait kill"
)

// options are a command's, each with the values that it was given.
type options map[string][]string

func (o options) all(names ...string) (values []string) {
	for _, name := range names {
		values = append(values, o[name]...)
	}
	return values
}

// splitOptions reads the options that come before a command's first other word. Those in valued take the next word.
func splitOptions(args []string, valued string) (options, []string) {
	found := options{}
	for len(args) > 0 && strings.HasPrefix(args[0], "-") {
		name, value, joined := strings.Cut(args[0], "=")
		if args = args[1:]; name == "--" {
			break
		} else if !joined && len(args) > 0 && among(name, valued) {
			value, args = args[0], args[1:]
		}
		found[name] = append(found[name], value)
	}
	return found, args
}

// allOptions reads options wherever they stand.
func allOptions(args []string, valued string) (found options, others []string) {
	for found = (options{}); len(args) > 0; {
		some, rest := splitOptions(args, valued)
		for name, values := range some {
			found[name] = append(found[name], values...)
		}
		if args = rest; len(rest) > 0 {
			others, args = append(others, rest[0]), rest[1:]
		}
	}
	return found, others
}

const uvValued = "--extra --group --only-group --with --python -p --directory --project --package --env-file --no-group --resolution"

var pythonName = regexp.MustCompile(`^python(3[.\d]*)?$`)

// unwrap takes off the programs that only start another, and leaves any Python named "python".
func (s *shell) unwrap(args []string) []string {
	for len(args) > 1 {
		var o options
		switch name := path.Base(args[0]); {
		case among(name, "sudo time exec nice xvfb-run env"):
			for _, args = splitOptions(args[1:], "-u -s"); len(args) > 0 && strings.Contains(args[0], "="); args = args[1:] {
				s.setAll(byName(args[:1]))
			}
		case name == "timeout":
			args = args[2:]
		case among(name, "uv poetry pipenv pdm hatch rye dotenv") && args[1] == "run":
			o, args = splitOptions(args[2:], uvValued)
			s.installs(o, o.all("--with"))
			s.job.Installs.byDefault(name, o)
			if len(o.all("-m", "--module")) > 0 {
				args = append([]string{"python", "-m"}, args...)
			}
			s.cd(cmp.Or(o.all("--directory")...))
			for _, file := range o.all("--env-file") {
				s.setAll(byName(Dotenv(s.text(s.resolve(file)))))
			}
		case name == "uvx" || name == "pipx" && args[1] == "run":
			if _, rest := splitOptions(args[1+strings.Count(name, "pip"):], uvValued); len(rest) > 0 && among(rest[0], "tox nox") {
				return rest
			}
			return args
		case name == "coverage" && args[1] == "run":
			_, script := splitOptions(args[2:], "--source --omit --include --rcfile --concurrency --context --data-file")
			if slices.ContainsFunc(args[:len(args)-len(script)], func(arg string) bool { return among(arg, "-m --module") }) {
				script = slices.Concat([]string{"-m"}, script)
			}
			args = script
			args = append([]string{"python"}, args...)
		case pythonName.MatchString(name):
			i := 1
			for i < len(args) && strings.HasPrefix(args[i], "-") && !among(args[i], "-m -c -") {
				if i++; among(args[i-1], "-W -X") {
					i++
				}
			}
			if args = args[min(i, len(args)):]; len(args) < 2 || args[0] != "-m" || !among(args[1], installers+" "+checkers+" tox nox pytest") {
				return append([]string{"python"}, args...)
			}
			args = args[1:]
		case strings.HasSuffix(name, ".py") && s.exists(s.resolve(args[0])):
			return append([]string{"python"}, args...)
		case strings.Contains(args[0], "venv/bin/"):
			args = append([]string{name}, args[1:]...)
		default:
			return args
		}
	}
	return args
}

// command notes what a command does. One that is none of Sentinel's business becomes a step, as script says it.
func (s *shell) command(args []string, script string) {
	name, rest := path.Base(args[0]), args[1:]
	if test, ok := s.testIn(args); ok {
		s.addTest(test)
		*s.changed++
		return
	}
	switch {
	case among(name, "pip pip3 uv poetry pdm pipenv"):
		s.install(name, rest)
	case name == "tox":
		s.tox(rest)
	case name == "nox":
		s.nox(rest)
	case name == "invoke" || name == "inv":
		s.invoke(rest)
	case name == "make":
		s.make(rest)
	case name == "task":
		s.task(rest)
	case name == "just":
		s.just(rest)
	case name == "docker":
		s.docker(rest)
	case name == "docker-compose":
		s.compose(rest)
	case among(name, "systemctl service") || strings.HasPrefix(args[0], "/etc/init.d/"):
		for _, word := range append(rest, name) { // GitHub's runners come with these, and with this password
			word = strings.TrimSuffix(strings.TrimSuffix(word, ".service"), "-server")
			s.job.addServer(word, "localhost", "", map[string]map[string]string{"mysql": {"root password": "root"}}[word])
		}
	case among(name, installers+" "+checkers+" "+idlers) || name == "python" && len(rest) == 0 && !strings.Contains(script, "<") || isCheck(args):
	default:
		s.other(args, script)
		return
	}
	*s.changed++
}

// isCheck tells the commands that change nothing by their own word.
func isCheck(args []string) bool {
	return slices.ContainsFunc(args, func(arg string) bool { return among(arg, "--check --dry-run --version --help") }) ||
		len(args) > 2 && path.Base(args[1]) == "manage.py" && among(args[2], "check showmigrations runserver") ||
		len(args) > 2 && args[1] == "setup.py" && among(args[2], "install develop sdist")
}

// other looks into a shell script, which may hold the tests, and keeps anything else as a step.
func (s *shell) other(args []string, script string) {
	file := args[0]
	if among(path.Base(file), "sh bash") {
		o, rest := splitOptions(args[1:], "-c -ec -lc -o")
		if inline := cmp.Or(o.all("-c", "-ec", "-lc")...); inline != "" {
			s.orAsWritten(script, func() { s.run(inline) })
			return
		}
		if args = rest; len(rest) == 0 {
			return
		}
		file = rest[0]
	}
	if text := s.text(s.resolve(file)); strings.HasSuffix(file, ".sh") && text != "" || shebang.MatchString(text) {
		s.orAsWritten(script, func() { s.script(s.resolve(file), args[1:]) })
	} else if script != "" {
		s.step(script)
	}
}

var shebang = regexp.MustCompile(`^#!.*\b(ba)?sh\b`)

// install notes what pip, uv, Poetry or PDM is asked for.
func (s *shell) install(installer string, args []string) {
	o, words := allOptions(args, uvValued+" -r --requirement -c --constraint -e --editable -E --extras -G -i --index-url --extra-index-url -f --find-links --without --no-binary --only-binary")
	switch {
	case slices.Contains(words, "python"):
		s.job.addPython(words[len(words)-1])
	case slices.Contains(words, "tool") || slices.Contains(words, "self"):
	case slices.Contains(words, "sync"):
		s.installs(o, nil)
		s.job.Installs.byDefault(installer, o)
	case slices.Contains(words, "install"):
		s.installs(o, append(words[slices.Index(words, "install")+1:], o.all("-e", "--editable")...))
		if !slices.Contains(words, "pip") {
			s.job.Installs.byDefault(installer, o)
		}
	}
}

// byDefault adds the groups that a project manager installs unless it is told otherwise.
func (i *Installs) byDefault(installer string, o options) {
	switch {
	case len(o.all("--no-dev", "--only", "--only-group", "--prod", "--no-default-groups", "--no-sync")) > 0:
	case installer == "poetry":
		i.AllGroups = true
	case among(installer, "uv pdm pipenv") && !slices.Contains(i.Sets, "dev"):
		i.Sets = append(i.Sets, "dev")
	}
}

// isProject tells an installer's folder from the name of a package in an index, which anyone could have registered.
func (s *shell) isProject(word string) bool {
	dir := s.resolve(word)
	return s.exists(dir) && (strings.ContainsAny(word, "./") || s.exists(path.Join(dir, "setup.py")) || s.exists(path.Join(dir, "pyproject.toml")))
}

func (s *shell) installs(o options, named []string) {
	all := &s.job.Installs
	add := func(list *[]string, item string) {
		if item != "" && len(*list) < 100 && !slices.Contains(*list, item) {
			*list = append(*list, item)
		}
	}
	s.job.addPython(cmp.Or(o.all("--python", "-p")...))
	for _, file := range o.all("-r", "--requirement") {
		add(&all.Files, s.resolve(file))
	}
	all.AllExtras, all.AllGroups = all.AllExtras || o["--all-extras"] != nil, all.AllGroups || o["--all-groups"] != nil
	sets := o.all("--extra", "--extras", "-E", "--group", "--only-group", "-G")
	for _, text := range named {
		if folder, extras, _ := strings.Cut(strings.TrimSuffix(text, "]"), "["); s.isProject(folder) {
			sets = append(sets, extras)
			add(&all.Folders, s.resolve(folder))
		} else if r, ok := manifest.ParseRequirement(text); ok && !r.Direct && !among(r.Name, installers+" "+checkers+" setuptools wheel pip-tools nox") && !strings.HasPrefix(r.Name, "tox") {
			add(&all.Packages, manifest.Requirement{Name: r.Name, Extras: r.Extras}.String())
		}
	}
	for _, set := range strings.FieldsFunc(strings.Join(sets, ","), func(r rune) bool { return r == ',' || r == ' ' }) {
		add(&all.Sets, manifest.Normalise(set))
	}
}
