package ci

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"sentinel/internal/config"

	"go.yaml.in/yaml/v3"
)

// workflow is the part of a workflow, or of a composite action, that bears on tests.
type workflow struct {
	Name     string
	On       yaml.Node
	Env      map[string]string
	Defaults defaults
	Jobs     map[string]workflowJob

	Inputs inputs
	Runs   struct{ Steps []workflowStep }
}

type inputs map[string]struct{ Default string }

type defaults struct {
	Run struct {
		Dir string `yaml:"working-directory"`
	}
}

type workflowJob struct {
	Name, Uses string
	With, Env  map[string]string
	RunsOn     words `yaml:"runs-on"`
	Defaults   defaults
	Strategy   struct{ Matrix yaml.Node }
	Container  container
	Services   map[string]container
	Steps      []workflowStep
}

type workflowStep struct {
	If, Uses, Run, Shell string
	Dir                  string `yaml:"working-directory"`
	With, Env            map[string]string
	Parallel             []workflowStep
}

// decode reads what it can of a YAML file: a value of another shape is left empty.
func decode[T any](text string) (value T) {
	_ = yaml.Unmarshal([]byte(text), &value)
	return value
}

func (r *reader) workflows() (jobs []Job) {
	for _, file := range r.snapshot.Files() {
		if ext := path.Ext(file.Path); path.Dir(file.Path) == ".github/workflows" && (ext == ".yml" || ext == ".yaml") {
			jobs = append(jobs, r.workflow(file.Path, nil, 0)...)
		}
	}
	// The runs of a matrix, or of a reusable workflow, are one job on several Pythons.
	var merged []Job
	for _, job := range jobs {
		if i := slices.IndexFunc(merged, func(m Job) bool { return m.Source == job.Source && m.merit == job.merit }); i < 0 {
			merged = append(merged, job)
		} else if merged[i].Test.widen(job.Test); len(job.Pythons) > 0 && !slices.Contains(merged[i].Pythons, job.Pythons[0]) {
			merged[i].Pythons = append(merged[i].Pythons, job.Pythons[0])
		}
	}
	return merged
}

func (r *reader) workflow(file string, with map[string]string, depth int) (jobs []Job) {
	if r.left -= 20; r.left < 0 {
		return nil
	}
	w := decode[workflow](r.text(file))
	var events words
	_ = w.On.Decode(&events)
	// One that only a clock or a person starts often tries what the project does not yet support.
	rare := len(events) > 0 && !slices.ContainsFunc(events, func(event string) bool { return among(event, "push pull_request merge_group workflow_call") })
	var on struct {
		Call struct{ Inputs inputs } `yaml:"workflow_call"`
	}
	_ = w.On.Decode(&on) // it may be just a list of events
	for _, id := range slices.Sorted(maps.Keys(w.Jobs)) {
		j := w.Jobs[id]
		for _, matrix := range combinations(&j.Strategy.Matrix) {
			c := contexts{"runner.os": "Linux", "runner.temp": "/tmp", "github.workspace": Workspace, "github.event_name": "pull_request"}
			c.setInputs(on.Call.Inputs, with)
			c.set("matrix.", matrix)
			if called, local := strings.CutPrefix(j.Uses, "./"); local && depth < maxDepth {
				jobs = append(jobs, r.workflow(called, c.filled(j.With), depth+1)...)
			} else if job, ok := r.job(w, j, c, path.Base(file)+" "+id+" "+j.Name, matrix); ok {
				if job.Source = file + ", job " + id; rare {
					job.merit -= 15
				}
				jobs = append(jobs, job)
			}
		}
	}
	return jobs
}

func (c contexts) set(prefix string, values map[string]string) {
	for name, value := range values {
		c[prefix+strings.ToLower(name)] = value
	}
}

func (c contexts) setInputs(declared inputs, with map[string]string) {
	for name, input := range declared {
		c["inputs."+strings.ToLower(name)] = input.Default
	}
	c.set("inputs.", with)
}

// filled leaves out the values that came to nothing, such as secrets.
func (c contexts) filled(values map[string]string) map[string]string {
	filled := map[string]string{}
	for name, value := range values {
		if now := c.fill(value); (now != "" || value == "") && len(now) <= maxValue {
			filled[name] = now
		}
	}
	return filled
}

// job follows one run of a job, and reports whether it runs tests on Linux.
func (r *reader) job(w workflow, j workflowJob, c contexts, names string, matrix map[string]string) (Job, bool) {
	system := strings.ToLower(c.fill(strings.Join(j.RunsOn, " ")))
	if r.left--; r.left < 0 || strings.Contains(system, "windows") || strings.Contains(system, "macos") {
		return Job{}, false
	}
	s := r.newShell(".")
	s.vars = map[string]string{"CI": "true", "GITHUB_ACTIONS": "true", "GITHUB_WORKFLOW": cmp.Or(w.Name, "tests")}
	for _, env := range []map[string]string{w.Env, j.Env, j.Container.Env} {
		c.set("env.", s.vars)
		s.setAll(c.filled(env))
	}
	c.set("env.", s.vars)
	if name, tag := imageName(c.fill(j.Container.Image)); name == "python" {
		s.usePython(tag)
	}
	for _, name := range slices.Sorted(maps.Keys(j.Services)) {
		service := j.Services[name]
		service.Image, service.Env = c.fill(service.Image), c.filled(service.Env)
		service.Ports = strings.Fields(c.fill(strings.Join(service.Ports, " ")))
		for _, mapping := range service.Ports {
			outer, inner := ports(mapping)
			c["job.services."+strings.ToLower(name)+".ports."+inner] = outer
		}
		s.job.addContainer(name, service, j.Container.Image != "")
	}
	s.steps(j.Steps, c, c.fill(cmp.Or(j.Defaults.Run.Dir, w.Defaults.Run.Dir)))
	if strings.Contains(strings.ToLower(fmt.Sprint(matrix)), "sqlite") { // the job's databases are for its other runs
		s.job.Services = slices.DeleteFunc(s.job.Services, func(service config.TestService) bool { return service.Kind != config.Redis })
	}
	job := s.finish()
	job.merit = r.merit(job, strings.ToLower(names), matrix)
	return job, job.merit > 0
}

// merit prefers the job that runs the most tests with the least around them.
func (r *reader) merit(job Job, names string, matrix map[string]string) int {
	merit := 200
	if job.Test.Runner == Unknown {
		if _, own, _ := strings.Cut(names, " "); !strings.Contains(own, "test") || len(job.Pythons)+len(job.Services) == 0 {
			return 0
		}
		merit = 50
	}
	values := strings.ToLower(strings.Join(slices.Collect(maps.Values(matrix)), " "))
	if regexp.MustCompile(`e2e|end.to.end|browser|playwright|selenium|cypress|jmeter|bench|fuzz|lint|docs|release|publish|deploy|nightly|pypy`).MatchString(names + " " + values) {
		merit -= 30
	}
	if len(job.Test.Paths) > 0 {
		merit -= 10 + int(8*(1-r.share(job.Test.Paths)))
	}
	if job.Test.picks() {
		merit -= 20
	}
	if strings.Contains(names+values, "sqlite") {
		merit += 2
	}
	if strings.Contains(names, "coverage") || strings.Contains(names, "docker") {
		merit--
	}
	return merit - min(8, len(job.Services)+len(job.Lacking))
}

// steps follows a job's steps, or a composite action's. Each has a shell of its own.
func (s *shell) steps(steps []workflowStep, c contexts, dir string) {
	for _, step := range steps {
		c.set("env.", s.vars)
		if s.left--; s.left < 0 || !c.holds(step.If) {
			continue
		}
		inner := s.child()
		inner.kept = s.vars
		inner.setAll(c.filled(step.Env))
		c = maps.Clone(c)
		c.set("env.", inner.vars)
		if step.Uses != "" {
			s.action(step.Uses, c.filled(step.With), c)
			inner.wrapped(step.Uses, c.filled(step.With))
		} else if len(step.Parallel) > 0 {
			s.steps(step.Parallel, c, dir)
		} else if program, _, _ := strings.Cut(step.Shell, " "); program == "" || program == "bash" || program == "sh" {
			inner.cd(cmp.Or(c.fill(step.Dir), dir))
			inner.run(c.fill(step.Run))
		}
	}
}

// wrapped follows the command that an action is given to run, as those for retries, displays and reports are.
func (s *shell) wrapped(uses string, with map[string]string) {
	if strings.HasPrefix(uses, "./") {
		return
	}
	s.cd(cmp.Or(with["working-directory"], with["workingDirectory"]))
	s.run(cmp.Or(with["run"], with["command"], with["coverageCommand"], with["custom-pytest"]))
	if file := strings.Fields(with["compose-file"]); len(file) > 0 {
		s.compose([]string{"-f", file[0], "up"})
	}
}

func (s *shell) action(uses string, with map[string]string, c contexts) {
	if folder, local := strings.CutPrefix(uses, "./"); local && s.depth < maxDepth {
		_, text := s.first(folder, "action.yml", "action.yaml")
		action, inner := decode[workflow](text), s.child()
		c, inner.vars = maps.Clone(c), s.vars
		c.setInputs(action.Inputs, with)
		s.left -= 20
		inner.steps(action.Runs.Steps, c, "")
		return
	}
	s.job.addPython(with["python-version"])
	if file := with["python-version-file"]; path.Base(file) == ".python-version" {
		s.job.addPython(s.text(path.Clean(file)))
	}
	name, _, _ := strings.Cut(path.Base(uses), "@")
	for word := range strings.SplitSeq(name, "-") { // as in setup-postgres and redis-github-action
		s.job.addServer(word, "localhost", "", with)
	}
}
