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

// Composed lists the servers of the Compose file nearest to a folder, each at its own port and at the one that it publishes.
func Composed(snapshot *repo.Snapshot, dir string) []config.TestService {
	s := (&reader{snapshot, maxStatements}).newShell(dir)
	_, services := s.composeFiles(nil)
	for _, beside := range []bool{true, false} {
		s.start(services, slices.Sorted(maps.Keys(services)), beside)
	}
	return s.job.Services
}

// composeFiles reads the named files, or else those that Compose would find, with their variables filled in.
func (s *shell) composeFiles(named []string) (first string, services map[string]container) {
	var files []string
	if len(named) == 0 {
		named = strings.FieldsFunc(s.vars["COMPOSE_FILE"], func(r rune) bool { return r == ':' })
	}
	for _, name := range named {
		files = append(files, s.resolve(name))
	}
	for dir := s.dir; len(files) == 0; dir = path.Dir(dir) {
		if file, _ := s.first(dir, "compose.yaml", "compose.yml", "docker-compose.yml", "docker-compose.yaml"); file != "" {
			files = []string{file, strings.TrimSuffix(file, path.Ext(file)) + ".override" + path.Ext(file)}
		} else if dir == "." || dir == "/" {
			return "", nil
		}
	}
	dir := path.Dir(files[0])
	known := byName(append(Dotenv(s.text(path.Join(dir, ".env"))), s.variables()...))
	services = map[string]container{}
	for _, file := range files {
		if s.left -= 20; s.left < 0 {
			break
		}
		for name, c := range decode[struct{ Services map[string]container }](s.text(file)).Services {
			all := services[name]
			if all.Env == nil {
				all.Env = map[string]string{}
			}
			for _, file := range c.EnvFile[:min(len(c.EnvFile), 4)] {
				if s.left -= 5; s.left > 0 {
					maps.Copy(all.Env, byName(Dotenv(s.text(path.Join(dir, file)))))
				}
			}
			for name, value := range c.Environment {
				all.Env[name] = interpolate(value, known)
			}
			all.Image, all.DependsOn = cmp.Or(interpolate(c.Image, known), all.Image), append(all.DependsOn, c.DependsOn...)
			all.Ports = append(all.Ports, strings.Fields(interpolate(strings.Join(c.Ports, " "), known))...)
			if c.Build != (build{}) {
				all.Build.Dockerfile = path.Join(dir, c.Build.Context, cmp.Or(c.Build.Dockerfile, "Dockerfile"))
			}
			if c.Command != nil {
				all.Command = c.Command
			}
			services[name] = all
		}
	}
	return files[0], services
}

var reference = regexp.MustCompile(`\$\$|\$(\w+)|\$\{(\w+)(?::?-([^}]*)|[^}]*)\}`)

// interpolate fills in variables as Compose does.
func interpolate(text string, known map[string]string) string {
	return replace(reference, text, func(match []string) string {
		if match[0] == "$$" {
			return "$"
		}
		return cmp.Or(known[match[1]+match[2]], match[3])
	})
}

// replace puts values in the place of a pattern's matches, until the text would grow too long.
func replace(pattern *regexp.Regexp, text string, value func(match []string) string) string {
	room := maxValue
	return pattern.ReplaceAllStringFunc(text, func(whole string) string {
		if room < 0 {
			return ""
		}
		filled := value(pattern.FindStringSubmatch(whole))
		room -= len(filled) + 1
		return filled
	})
}

// start adds the servers among some services and those that they depend on.
func (s *shell) start(services map[string]container, names []string, beside bool) {
	seen := map[string]bool{}
	for names = slices.Clone(names); len(names) > 0 && s.left > 0; names = names[1:] {
		if name := names[0]; !seen[name] {
			s.left--
			seen[name], names = true, append(names, services[name].DependsOn...)
			s.job.addContainer(name, services[name], beside)
		}
	}
}

// compose follows `up`, and what `run` and `exec` run.
func (s *shell) compose(args []string) {
	options, args := splitOptions(args, "-f --file -p --project-name --profile --env-file")
	if len(args) == 0 || !slices.Contains([]string{"up", "start", "run", "exec"}, args[0]) {
		return
	}
	_, services := s.composeFiles(options.all("-f", "--file"))
	options, rest := splitOptions(args[1:], "-e --env -u --user -w --workdir -v --volume --entrypoint --name --wait-timeout")
	switch {
	case args[0] == "run" || args[0] == "exec":
		if len(rest) > 0 {
			s.inside(services, rest[0], byName(options.all("-e", "--env")), rest[1:])
		}
	case len(rest) == 0:
		s.start(services, slices.Sorted(maps.Keys(services)), false)
	default:
		s.start(services, rest, false)
	}
}

// inside follows a command in a service that is built from the repository.
func (s *shell) inside(services map[string]container, name string, more map[string]string, command []string) {
	c, inner := services[name], s.child()
	image, _ := imageName(c.Image)
	if _, server := config.ServiceKindOf(image); server {
		if among(cmp.Or(command...), "psql createdb createuser mysql") {
			s.step(quoted(command))
		}
		return
	}
	s.start(services, c.DependsOn, true)
	inner.setAll(c.Env)
	inner.setAll(more)
	if len(command) == 0 {
		if command = c.Command; len(command) == 1 {
			command = []string{"sh", "-c", command[0]}
		}
	}
	inner.contained(c.Build.Dockerfile, command)
}

// composedTests follows a service that is named for the tests.
func (s *shell) composedTests() (source string) {
	file, services := s.composeFiles(nil)
	for _, name := range []string{"test", "tests"} {
		if _, ok := services[name]; ok {
			s.inside(services, name, nil, nil)
			return file + ", service " + name
		}
	}
	return ""
}
