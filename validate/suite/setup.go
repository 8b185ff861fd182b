package suite

import (
	"context"
	"embed"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"sentinel/audit"
	"sentinel/internal/memo"
	"sentinel/internal/python/manifest"
	"sentinel/internal/repo"
	"sentinel/internal/sandbox"
	"sentinel/internal/toolchain"
	"sentinel/validate/environment"
)

//go:embed probe/*.py
var probe embed.FS

// Setup is a suite with all that it needs to run.
type Setup struct {
	Suite
	Env        environment.Env
	Shortfalls []string // what it needs and could not be given

	builder   *environment.Builder
	snapshot  *repo.Snapshot // whose manifests it follows
	plan      environment.Plan
	servers   []server
	installed []toolchain.Interpreter
	folders   []string       // the import path, within the repository
	extra     *repo.Snapshot // what is written beside the repository's files
}

// Prepare installs what the suite needs according to the snapshot's manifests.
func (r *Runner) Prepare(ctx context.Context, s Suite, snapshot *repo.Snapshot, set *manifest.Set) (Setup, error) {
	if err := sandbox.Available(); err != nil && !r.builder.Sandbox.Unconfined {
		return Setup{}, fmt.Errorf("%w; if you trust this repository, allow it with --unsandboxed-tests", err)
	}
	plan := r.builder.Plan(ctx, snapshot, set, s.Root, s.Wants)
	if s.From.Python.Settings {
		plan.RequiresPython = ""
	}
	env, err := r.builder.Get(ctx, plan)
	if err != nil {
		return Setup{}, err
	}
	env.Notes = r.mask(env.Notes)
	setup, files := Setup{Suite: s, Env: env, builder: r.builder, snapshot: snapshot, plan: plan, installed: r.builder.Tools.Interpreters()}, map[string]string{}
	r.findServers(ctx, &setup)
	for _, library := range s.Libraries {
		if err := r.builder.Load(ctx, &setup.Env, library); err != nil {
			setup.Shortfalls = append(setup.Shortfalls, r.show("they ran without the C library "+library+", which is "+err.Error()))
		}
	}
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
	return audit.Hash(fmt.Append(nil, s.Suite.Fingerprint(), len(s.servers), s.Env.Python.Path, s.Env.Installed, s.Env.Spare, s.folders, s.extra.Digest()))
}

// command prepares a run in a scratch folder, with some variables of our own.
func (s Setup) command(scratch string, limits sandbox.Limits, ours ...string) (sandbox.Command, error) {
	c := s.Env.Command(scratch)
	for _, arg := range s.Args {
		c.Args = append(c.Args, placed(arg, scratch))
	}
	c.Private = slices.Clip(s.Private)
	for _, socket := range s.Sockets {
		c.Private = append(c.Private, path.Dir(socket.Path))
	}
	if c.Dir, c.Limits = filepath.Join(scratch, "repo", s.Dir), limits; s.Command != "" {
		c.Args = []string{"/bin/sh", "-c", s.Command}
	}
	imports := []string{filepath.Join(scratch, "probe")}
	for _, folder := range s.folders {
		imports = append(imports, filepath.Join(scratch, "repo", folder))
	}
	c.Env = slices.Concat(c.Env, ours, []string{"PYTHONPATH=" + strings.Join(append(imports, filepath.Join(scratch, "site")), ":"), "DJANGO_TEST_PROCESSES=1"})
	return s.launched(c, limits.Time)
}
