package ci

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// testIn recognises a command that runs tests.
func (s *shell) testIn(args []string) (Test, bool) {
	name, t := path.Base(args[0]), Test{Dir: s.dir}
	at := func(i int) string { return append(slices.Clone(args), "", "", "")[i] }
	var rest []string
	switch script := path.Base(at(1)); {
	case name == "pytest" || name == "py.test":
		t.Runner, t.Args, rest = Pytest, []string{"-m", "pytest", "-q"}, args[1:]
	case name == "django-admin" && at(1) == "test":
		t.Runner, t.Args, rest = Django, []string{"-m", "django", "test", "--noinput"}, args[2:]
	case name != "python":
		module := ""
		if at(1) == "test" {
			module = s.manager(name)
		}
		if module == "" {
			return t, false
		}
		t.Runner, t.Args, rest = Django, []string{"-m", module, "test", "--noinput"}, args[2:]
	case at(1) == "-m" && among(at(2), "django manage") && at(3) == "test":
		t.Runner, t.Args, rest = Django, []string{"-m", at(2), "test", "--noinput"}, args[4:]
	case strings.HasSuffix(script, "manage.py") && at(2) == "test":
		t.Runner, t.Args, rest = Django, []string{args[1], "test", "--noinput"}, args[3:]
	case at(1) == "-m" && at(2) == "unittest":
		t.Runner, t.Args, rest = Unittest, []string{"-m", "unittest"}, args[3:]
	case testScript.MatchString(script) && s.exists(s.resolve(args[1])):
		t.Runner, t.Args, rest = Unittest, []string{args[1]}, args[2:]
	default:
		return t, false
	}
	for _, arg := range essential(rest) {
		file, _, _ := strings.Cut(arg, "::")
		value := strings.HasPrefix(arg, "-") || among(t.Args[len(t.Args)-1], "--ignore --ignore-glob --deselect -c -k -o -p --pattern")
		if before, _, pattern := strings.Cut(file, "*"); pattern && !value { // the shell would have listed its folder
			file = path.Dir(before + "_")
			arg = file
		}
		if file = s.resolve(file); file != "" && file != s.dir && s.exists(file) && !value {
			t.Paths = append(t.Paths, file)
		}
		t.Args = append(t.Args, arg)
	}
	return t, true
}

// manager gives the module of a program of the project's own that stands for Django's manage.py, or "".
func (s *shell) manager(program string) string {
	s.left -= 20
	_, manifest := s.first(s.dir, "pyproject.toml", "setup.cfg", "setup.py")
	match := regexp.MustCompile(`(?m)(?:^|["'\s])` + regexp.QuoteMeta(strings.ToValidUTF8(program, "")) + `"? *= *["']?([\w.]+):`).FindStringSubmatch(manifest)
	if match == nil {
		return ""
	}
	file := strings.ReplaceAll(match[1], ".", "/") + ".py"
	if _, text := s.first(s.dir, file, "src/"+file); !strings.Contains(text, "execute_from_command_line") || !strings.Contains(text, "__main__") {
		return ""
	}
	return match[1]
}

var testScript = regexp.MustCompile(`^((run|quick|unit)[-_]?tests?|tests)\.py$`)

// The options that concern only output, coverage, order, retries and parallel runs.
var (
	needless = regexp.MustCompile(`^(-[vqsxlb]+\d?|-r\w+|-n\w+|--(no-)?(cov|junit|html|self-contained|color|input|header|benchmark|codspeed|store-durations)[\w-]*|` +
		`--(verbose|quiet|noinput|failfast|exitfirst|keepdb|reuse-db|create-db|timing|buffer|showlocals|force-color|reverse|ruff|flake8|mypy|black|isort))(=.*)?$`)
	needlessValued = regexp.MustCompile(`^(-n|-r|-v|--(cov|cov-report|cov-config|cov-fail-under|cov-context|junitxml|junit-xml|html|color|numprocesses|maxprocesses|dist|parallel|shuffle|` +
		`verbosity|tb|maxfail|durations[\w-]*|reruns[\w-]*|timeout[\w-]*|splits|group|splitting-algorithm|basetemp|log-[\w-]*|randomly-seed))(=.*)?$`)
)

func essential(args []string) (kept []string) {
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case needlessValued.MatchString(arg):
			if next := append(args[i+1:len(args):len(args)], "-")[0]; !strings.Contains(arg, "=") && !strings.HasPrefix(next, "-") && takes(arg, next) {
				i++
			}
		case !needless.MatchString(arg) && arg != "":
			kept = append(kept, arg)
		}
	}
	return kept
}

// takes tells whether an option whose value may be left out has the next word for it.
func takes(option, next string) bool {
	return !among(option, "-v --parallel --shuffle") || next == "auto" || strings.Trim(next, "0123456789") == ""
}

// picks reports whether the command runs only the tests of some tag, marker or name.
func (t Test) picks() bool {
	for i := 1; i < len(t.Args); i++ {
		option, value, joined := strings.Cut(t.Args[i], "=")
		if !joined && i+1 < len(t.Args) {
			value = t.Args[i+1]
		}
		if among(option, "--tag -m -k") && !strings.HasPrefix(value, "not ") {
			return true
		}
	}
	return false
}

// addTest keeps a job's first test command, and widens it by later ones like it. A script gives way to a runner.
func (s *shell) addTest(t Test) {
	if first := &s.job.Test; first.Runner == Unknown || first.Runner == Unittest && t.Runner != Unittest {
		*first, s.job.Vars = t, s.exported()
	} else {
		first.widen(t)
	}
}

// widen adds what another command of the same kind names, if this one runs only a part of the tests.
func (t *Test) widen(other Test) {
	if t.Runner != other.Runner || t.Dir != other.Dir || len(t.Args) > 50 {
		return
	}
	if labels := func(t Test) []string { return t.Args[slices.Index(t.Args, "--noinput")+1:] }; t.Runner == Django {
		isOption := func(arg string) bool { return strings.HasPrefix(arg, "-") }
		if len(labels(*t)) > 0 && !slices.ContainsFunc(slices.Concat(labels(*t), labels(other)), isOption) {
			t.Args = append(slices.Clip(t.Args), slices.DeleteFunc(slices.Clone(labels(other)), func(label string) bool { return slices.Contains(t.Args, label) })...)
		}
		return
	}
	for _, file := range other.Paths {
		overlaps := func(own string) bool { return strings.HasPrefix(file+"/", own+"/") }
		if t.Runner == Pytest && len(t.Paths) > 0 && !slices.ContainsFunc(t.Paths, overlaps) {
			t.Args, t.Paths = append(slices.Clip(t.Args), path.Join(Workspace, file)), append(slices.Clip(t.Paths), file)
		}
	}
}
