package suite

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"sentinel/internal/config"
	"sentinel/internal/repo"
	"sentinel/internal/sandbox"
	"sentinel/validate/ci"
	"sentinel/validate/environment"
)

// Origin is where a choice about a suite came from. The zero value is the project's files.
type Origin struct {
	Settings bool   // .sentinel.yml
	Job      string // one of CI's
	Remedied bool   // a run showed the need of it, or of a part
}

func (o Origin) String() string {
	const complaints = "what the tests complained of"
	switch {
	case o.Settings:
		return config.RepoFile
	case o.Remedied && o.Job != "":
		return o.Job + ", and " + complaints
	case o.Remedied:
		return complaints
	}
	return cmp.Or(o.Job, "the project's files")
}

// Origins are those of a suite's choices.
type Origins struct{ Command, Python, Vars, Services, Steps Origin }

// learn takes from the first job that tests this project, among those whose folders are roots.
func (s *Suite) learn(jobs []ci.Job, roots map[string][]string) {
	i := slices.IndexFunc(jobs, func(job ci.Job) bool {
		root, _ := innermost(roots, path.Join(cmp.Or(append(slices.Clip(job.Test.Paths), job.Test.Dir)...), "_"))
		return root == s.Root || s.Command != ""
	})
	if i < 0 { // a job that starts above the project still says what the project needs
		if i = slices.IndexFunc(jobs, func(job ci.Job) bool { return job.Test.Dir == "." && len(job.Test.Paths) == 0 }); i < 0 {
			return
		}
		jobs = []ci.Job{jobs[i]}
		i, jobs[0].Test = 0, ci.Test{}
	}
	job, from := jobs[i], Origin{Job: jobs[i].Source}
	sets := slices.Clone(job.Installs.Sets)
	if job.Installs.AllExtras {
		sets = append(sets, environment.AllExtras)
	}
	if job.Installs.AllGroups {
		sets = append(sets, environment.AllGroups)
	}
	s.Wants = environment.Wants{Pythons: job.Pythons, Files: job.Installs.Files, Sets: sets, Folders: job.Installs.Folders, Packages: slices.Concat(s.Packages, job.Installs.Packages)}
	if len(job.Pythons) > 0 {
		s.From.Python = from
	}
	if sandbox.Available() != nil {
		return // outside a sandbox, CI's steps and addresses would act on this machine
	}
	s.Vars, s.Services, s.Steps, s.Lacking = slices.Concat(job.Vars, s.Vars), job.Services, job.Steps, job.Lacking
	s.From.Vars, s.From.Services, s.From.Steps = from, from, from
	if runner, ok := map[ci.Runner]Kind{ci.Pytest: Pytest, ci.Django: Django, ci.Unittest: Other}[job.Test.Runner]; ok && s.Command == "" && s.Runner != None && !isSideSuite(job.Test, roots[s.Root]) {
		if runner == Django && s.Runner == Django && !slices.ContainsFunc(job.Vars, isSettings) {
			s.Vars = job.Vars // CI does without the settings module that was guessed
		}
		usual := s.Invocation
		s.Invocation, s.Usual, s.From.Command = Invocation{Runner: runner, Dir: job.Test.Dir, Args: job.Test.Args}, &usual, from
	}
}

// isSideSuite reports whether a command names under a tenth of the test files among a project's, as for the code that deploys it.
func isSideSuite(test ci.Test, files []string) bool {
	files = slices.DeleteFunc(slices.Clone(files), func(file string) bool { return !repo.IsTest(file) })
	named := 0
	for _, file := range files {
		if slices.ContainsFunc(test.Paths, func(own string) bool { return strings.HasPrefix(file+"/", own+"/") }) {
			named++
		}
	}
	return len(test.Paths) > 0 && named*10 < len(files)
}

// override lays the repository's settings over what was learnt.
func (s *Suite) override(settings config.Repo) {
	if settings.Python != "" {
		s.Pythons, s.From.Python = []string{settings.Python}, Origin{Settings: true}
	}
	if settings.Setup != nil {
		s.Steps, s.From.Steps = nil, Origin{Settings: true}
		for _, script := range settings.Setup {
			s.Steps = append(s.Steps, ci.Step{Dir: ".", Script: script})
		}
	}
	if settings.Services != nil {
		s.Services, s.Lacking, s.From.Services = nil, nil, Origin{Settings: true}
		for _, text := range settings.Services {
			if service, err := config.ParseTestService(text); err == nil { // the settings were checked as they were read
				s.Services = append(s.Services, service)
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(settings.Env)) {
		s.Fixed = append(s.Fixed, name+"="+settings.Env[name])
	}
}
