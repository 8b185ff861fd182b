package ci

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// recipes are the targets of a Makefile, a justfile or a Taskfile.
type recipes map[string]recipe

type recipe struct{ needs, lines []string }

// follow runs targets after what they need, each once, and each line in a shell of its own.
func (s *shell) follow(all recipes, targets []string, fill func(string) string) {
	for _, name := range targets {
		if r, ok := all[name]; ok {
			delete(all, name)
			s.follow(all, strings.Fields(fill(strings.Join(r.needs, " "))), fill)
			for _, line := range r.lines {
				s.child().run(strings.TrimLeft(fill(line), "@-+ \t"))
			}
		}
	}
}

var (
	assignment   = regexp.MustCompile(`^(export +)?(\w+) *([:?+]*)= *(.*)`)
	target       = regexp.MustCompile(`^@?([^\s:#=][^:#=]*):([^#;]*)`)
	makeVariable = regexp.MustCompile(`\$\$|\$[({]([^(){}]*)[)}]`)
	placeholder  = regexp.MustCompile(`\{\{ *\.?([^{}]*?) *\}\}`)
)

// parseRecipes reads the rules and variables of a Makefile or a justfile. It sets those that are exported.
func (s *shell) parseRecipes(text string, unquote bool) (recipes, map[string]string) {
	all, values, current := recipes{}, maps.Clone(s.vars), ""
	s.left -= 20
	var branches conditionals
	for line := range strings.Lines(strings.ReplaceAll(text, "\\\n", " ")) {
		if !branches.keeps(line, values) {
			continue
		}
		if line[0] == '\t' || line[0] == ' ' {
			r := all[current]
			r.lines = append(r.lines, strings.TrimSpace(line))
			all[current] = r
		} else if match := assignment.FindStringSubmatch(line); match != nil {
			value := strings.TrimSpace(match[4])
			if unquote {
				value = strings.Trim(value, `"'`)
			}
			if _, set := values[match[2]]; !set || match[3] == ":" || match[3] == "" {
				values[match[2]] = value
			}
			if match[1] != "" && !strings.Contains(value, "$") {
				s.set(match[2], value)
			}
		} else if match := target.FindStringSubmatch(line); match != nil {
			current, _, _ = strings.Cut(match[1], " ")
			all[current] = recipe{needs: append(all[current].needs, strings.Fields(match[2])...)}
		}
	}
	return all, values
}

// make follows a Makefile's targets, and names the file.
func (s *shell) make(args []string) (source string) {
	o, targets := allOptions(args, "-C -f")
	inner := s.child()
	inner.cd(cmp.Or(o.all("-C")...))
	source, text := s.first(inner.dir, append(o.all("-f"), "GNUmakefile", "makefile", "Makefile")...)
	all, values := inner.parseRecipes(text, false)
	maps.Copy(values, byName(append(targets, "MAKE=make", "CURDIR="+Workspace+"/"+inner.dir, "PWD="+Workspace+"/"+inner.dir)))
	fill := func(line string) string { return expandMake(line, values) }
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if strings.Contains(name, "$") && s.left > 0 {
			all[fill(name)] = all[name]
			s.left--
		}
	}
	inner.follow(all, targets, fill)
	return source
}

func expandMake(line string, values map[string]string) string {
	for range maxDepth {
		line = replace(makeVariable, line, func(match []string) string {
			if match[0] == "$$" {
				return "$$"
			}
			if match[1] == "shell uname" || match[1] == "shell uname -s" {
				return "Linux"
			}
			return values[match[1]]
		})
	}
	return strings.ReplaceAll(line, "$$", "$")
}

func (s *shell) just(targets []string) (source string) {
	inner := s.child()
	source, text := s.first(s.dir, "justfile", "Justfile", ".justfile")
	all, values := inner.parseRecipes(regexp.MustCompile(`(?m)^([\w@-]+) [^:\n]*[=*+][^:\n]*:`).ReplaceAllString(text, "$1:"), true)
	inner.args = targets
	inner.follow(all, targets[:min(1, len(targets))], func(line string) string {
		return replace(placeholder, line, func(match []string) string {
			if value, ok := values[match[1]]; ok || !strings.EqualFold(match[1], "args") {
				return value
			}
			return quoted(targets[1:])
		})
	})
	return source
}

func (s *shell) task(targets []string) (source string) {
	source, text := s.first(s.dir, "Taskfile.yml", "Taskfile.yaml")
	s.left -= 20
	file := decode[struct {
		Env, Vars map[string]string
		Tasks     map[string]struct {
			Deps words
			Cmds []yaml.Node
		}
	}](text)
	inner, all := s.child(), recipes{}
	inner.setAll(file.Env)
	inner.setAll(s.vars) // Task leaves alone what is set already
	for name, task := range file.Tasks {
		r := recipe{needs: task.Deps}
		for _, command := range task.Cmds {
			r.lines = append(r.lines, command.Value)
		}
		all[name] = r
	}
	if i := slices.Index(targets, "--"); i >= 0 {
		targets = targets[:i]
	}
	inner.follow(all, targets, func(line string) string {
		return replace(placeholder, line, func(match []string) string { return file.Vars[match[1]] })
	})
	return source
}
