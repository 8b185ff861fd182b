package ci

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// circleJob is a job of CircleCI, or one of the executors and commands that jobs use.
type circleJob struct {
	Docker      []container // the first runs the steps, and shares its loopback with the others
	Executor    string
	Environment settings
	Steps       []yaml.Node
}

func (r *reader) circle() (jobs []Job) {
	const file = ".circleci/config.yml"
	all := decode[struct{ Jobs, Executors, Commands map[string]circleJob }](r.text(file))
	for _, id := range slices.Sorted(maps.Keys(all.Jobs)) {
		s, j := r.newShell("."), all.Jobs[id]
		s.vars["CI"] = "true"
		for i, c := range slices.Concat(all.Executors[j.Executor].Docker, j.Docker) {
			if name, tag := imageName(c.Image); i > 0 {
				c.Env = c.Environment
				s.job.addContainer("localhost", c, true)
			} else if s.setAll(c.Environment); name == "python" {
				s.usePython(tag)
			}
		}
		s.setAll(all.Executors[j.Executor].Environment)
		s.setAll(j.Environment)
		s.circleSteps(j.Steps, all.Commands)
		if job := s.finish(); job.Test.Runner != Unknown {
			job.Source, job.merit = file+", job "+id, r.merit(job, strings.ToLower(id), nil)-20
			jobs = append(jobs, job)
		}
	}
	return jobs
}

func (s *shell) circleSteps(steps []yaml.Node, commands map[string]circleJob) {
	for _, node := range steps {
		var short struct{ Run string }
		var long struct {
			Run struct {
				Command     string
				Environment settings
				Dir         string `yaml:"working_directory"`
			}
		}
		if s.left--; s.left < 0 || s.depth > maxDepth {
			return
		}
		_, _ = node.Decode(&short), node.Decode(&long) // a step has one of these shapes, or is a command's name
		inner := s.child()
		inner.setAll(long.Run.Environment)
		inner.cd(long.Run.Dir)
		inner.run(cmp.Or(short.Run, long.Run.Command))
		inner.circleSteps(commands[node.Value].Steps, commands)
	}
}
