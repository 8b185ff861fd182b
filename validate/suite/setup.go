package suite

import (
	"context"
	"embed"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"sentinel/internal/memo"
	"sentinel/internal/python/manifest"
	"sentinel/internal/repo"
	"sentinel/internal/sandbox"
	"sentinel/validate/environment"
)

//go:embed probe/*.py
var probe embed.FS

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
	plan := s.plan(snapshot, set)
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

func (s Setup) command(scratch string) sandbox.Command {
	c := s.Env.Command(scratch, s.Args...)
	if c.Dir = filepath.Join(scratch, "repo", s.Dir); s.Command != "" {
		c.Args = []string{"/bin/sh", "-c", s.Command}
	}
	if s.CollectStatic {
		const script = `env -u SENTINEL_PROBE "$0" manage.py collectstatic --noinput >/dev/null; exec "$0" "$@"`
		c.Args = append([]string{"/bin/sh", "-c", script}, c.Args...)
	}
	imports := []string{filepath.Join(scratch, "probe")}
	for _, folder := range s.folders {
		imports = append(imports, filepath.Join(scratch, "repo", folder))
	}
	c.Env = append(c.Env, "PYTHONPATH="+strings.Join(append(imports, filepath.Join(scratch, "site")), ":"),
		"DJANGO_TEST_PROCESSES=1")
	for _, variable := range s.Vars { // none replaces one of ours, or an earlier one
		name, _, _ := strings.Cut(variable, "=")
		if !slices.ContainsFunc(c.Env, func(ours string) bool { return strings.HasPrefix(ours, name+"=") }) {
			c.Env = append(c.Env, variable)
		}
	}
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
		"running": filepath.Join(scratch, runningFile), "skip": s.Skip, "only": keys, "files": files, "trace": request.Trace, "seconds": limit.Seconds(), "alone": s.Runner == Pytest,
	})
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(scratch, "order"), order, 0o644)
}
