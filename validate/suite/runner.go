package suite

import (
	"cmp"
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"sentinel/internal/memo"
	"sentinel/internal/python/manifest"
	"sentinel/internal/repo"
	"sentinel/internal/sandbox"
	"sentinel/validate/environment"
)

//go:embed probe/*.py
var probe embed.FS

const (
	maxReport     = 256 << 20
	maxConcurrent = 4
)

// Runner runs suites, several at a time. Close it to delete its scratch copies.
type Runner struct {
	builder  *environment.Builder
	cacheDir string
	show     func(string) string
	turns    chan struct{}

	mu   sync.Mutex
	idle []*workspace // the last one is the warmest
}

// NewRunner runs suites in the builder's environments and sandbox. mask hides secrets in what tests say.
func NewRunner(builder *environment.Builder, cacheDir string, mask func(string) string) *Runner {
	return &Runner{builder: builder, cacheDir: cacheDir, show: shown(mask), turns: make(chan struct{}, min(runtime.GOMAXPROCS(0), maxConcurrent))}
}

// Close deletes the scratch copies. No run may be in flight.
func (r *Runner) Close() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	var err error
	for _, w := range r.idle {
		err = errors.Join(err, w.close())
	}
	r.idle = nil
	return err
}

// Setup is a suite with all that it needs to run.
type Setup struct {
	Suite
	Env     environment.Env
	folders []string       // the import path, within the repository
	extra   *repo.Snapshot // what is written beside the repository's files
}

// Prepare installs what the suite needs according to the snapshot's manifests.
func (r *Runner) Prepare(ctx context.Context, s Suite, snapshot *repo.Snapshot, set *manifest.Set) (Setup, error) {
	if err := sandbox.Available(); err != nil && !r.builder.Sandbox.Unconfined {
		return Setup{}, fmt.Errorf("%w; if you trust this repository, allow it with --unsandboxed-tests", err)
	}
	plan := environment.PlanFor(snapshot, set, s.Root)
	env, err := r.builder.Get(ctx, plan)
	if err != nil {
		return Setup{}, err
	}
	setup, files := Setup{Suite: s, Env: env}, map[string]string{}
	for _, project := range plan.Local {
		setup.folders = append(setup.folders, importPath(snapshot, project)...)
		maps.Copy(files, r.installed(ctx, &setup.Env, snapshot, project))
	}
	addScripts(files)
	scripts, _ := fs.Glob(probe, "probe/*")
	for _, name := range scripts {
		content, _ := probe.ReadFile(name)
		files[name] = string(content)
	}
	setup.extra = repo.FromFiles(files)
	return setup, ctx.Err()
}

// installed gives the files that installing a project would make. Where its build fails, the tests may still do without.
func (r *Runner) installed(ctx context.Context, env *environment.Env, snapshot *repo.Snapshot, project manifest.Project) map[string]string {
	if needsBuild(snapshot, project) {
		files, err := r.built(ctx, *env, snapshot, project)
		if err == nil {
			return files
		}
		env.Notes = strings.TrimPrefix(env.Notes+"; the project itself could not be built: "+r.show(err.Error()), "; ")
	}
	if project.Name == "" {
		return nil
	}
	return declaredMetadata(snapshot, project)
}

func (r *Runner) built(ctx context.Context, env environment.Env, snapshot *repo.Snapshot, project manifest.Project) (files map[string]string, err error) {
	entry := memo.In(r.cacheDir, "builds", snapshot.Digest(), project.Root, env.Python.Path)
	if entry.Load(&files, memo.Forever) {
		return files, nil
	}
	archive, err := r.builder.Generate(ctx, env.Python, snapshot, project.Root)
	if err != nil {
		return nil, err
	}
	if files, err = builtFiles(snapshot, archive); err == nil {
		entry.Save(files)
	}
	return files, err
}

// Fingerprint changes whenever a run's result may, other than by the snapshot.
func (s Setup) Fingerprint() string {
	return fmt.Sprint(s.Suite, s.Env.Python.Path, s.Env.Installed, s.Env.Spare, s.folders, s.extra.Digest())
}

// Request says what to run.
type Request struct {
	Snapshot *repo.Snapshot
	Only     []Test        // nil for all
	Trace    bool          // record the lines that each test executes
	Explain  bool          // let pytest spell out failed assertions, which slows its start
	Time     time.Duration // by default, and at most, the operator's limit
}

// Run runs tests. An error means that they could not be started.
func (r *Runner) Run(ctx context.Context, s Setup, request Request) (Report, error) {
	w, err := r.take(ctx)
	if err != nil {
		return Report{}, err
	}
	defer r.give(w)
	report, err := r.runIn(ctx, w, s, request)
	if s.isPytest() && strings.Contains(report.Problem, "unrecognized arguments") { // its settings name a plug-in that it does not declare
		s.Args = append(slices.Clone(s.Args), "-o", "addopts=")
		return r.runIn(ctx, w, s, request)
	}
	return report, err
}

func (r *Runner) take(ctx context.Context) (*workspace, error) {
	select {
	case r.turns <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.idle) == 0 {
		return &workspace{}, nil
	}
	w := r.idle[len(r.idle)-1]
	r.idle = r.idle[:len(r.idle)-1]
	return w, nil
}

func (r *Runner) give(w *workspace) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.idle = append(r.idle, w)
	<-r.turns
}

func (r *Runner) runIn(ctx context.Context, w *workspace, s Setup, request Request) (Report, error) {
	if err := w.prepare(ctx, request.Snapshot, s.extra); err != nil {
		return Report{}, err
	}
	if s.isPytest() && !request.Explain {
		s.Args = append(slices.Clone(s.Args), "--assert=plain")
	}
	c := s.command(w.dir)
	c.Limits = r.builder.Limits
	c.Limits.Time = min(cmp.Or(request.Time, c.Limits.Time), c.Limits.Time)
	if err := s.writeOrder(w.dir, request, c.Limits.Time); err != nil {
		return Report{}, err
	}
	start := time.Now()
	result, err := r.builder.Sandbox.Run(ctx, c)
	if err != nil || result.Stopped != "" {
		return Report{Stopped: result.Stopped}, err
	}
	content, _ := sandbox.ReadFile(w.dir, "report", maxReport) // without one there are no tests, and the output says why
	report, _ := parse(content, r.show)
	if report.Took = time.Since(start); report.Problem == "" && len(report.Tests) == 0 {
		report.Problem = r.show(environment.LastWords(strings.NewReplacer(w.dir+"/repo/", "", w.dir, "").Replace(result.Output)))
	}
	return report, nil
}

func (s Setup) command(scratch string) sandbox.Command {
	c := s.Env.Command(scratch, s.Args...)
	if c.Dir = filepath.Join(scratch, "repo", s.Dir); s.Command != "" {
		c.Args = []string{"/bin/sh", "-c", s.Command}
	}
	imports := []string{filepath.Join(scratch, "probe")}
	for _, folder := range s.folders {
		imports = append(imports, filepath.Join(scratch, "repo", folder))
	}
	c.Env = append(c.Env, "PYTHONPATH="+strings.Join(append(imports, filepath.Join(scratch, "site")), ":"),
		"SENTINEL_PROBE="+filepath.Join(scratch, "order"), "PYTEST_PLUGINS=sentinel_pytest", "DJANGO_TEST_PROCESSES=1")
	return c
}

// writeOrder tells the probe what to do.
func (s Setup) writeOrder(scratch string, request Request, limit time.Duration) error {
	var keys, files []string
	seen := map[string]bool{}
	for _, test := range request.Only {
		if keys = append(keys, test.Key); !seen[test.File] {
			seen[test.File], files = true, append(files, path.Clean(test.File))
		}
	}
	order, err := json.Marshal(map[string]any{
		"root": filepath.Join(scratch, "repo"), "report": filepath.Join(scratch, "report"), "spare": s.Env.Spare,
		"only": keys, "files": files, "trace": request.Trace, "seconds": limit.Seconds(), "alone": s.isPytest(),
	})
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(scratch, "order"), order, 0o644)
}
