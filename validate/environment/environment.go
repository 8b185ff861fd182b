// Package environment builds the Python environments that a repository's tests
// run in. The installer is given only parsed names, versions and hashes, and
// installs only wheels. Source distributions are built in the sandbox, and an
// environment's own Python never starts outside it, since .pth files would run.
package environment

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"sentinel/audit"
	"sentinel/internal/python/manifest"
	"sentinel/internal/sandbox"
	"sentinel/internal/toolchain"
)

// These files record in an environment how it falls short of its plan.
const notesFile, withoutFile = "sentinel-notes", "sentinel-without"

// Env is a virtual environment.
type Env struct {
	Dir       string
	Python    toolchain.Interpreter
	Installed map[string]string // versions by normalised name
	// Spare is a folder of packages to fall back on for pytest, or "".
	Spare string
	Notes string // how it falls short of what the repository asks for
	// Without are the packages that it asks for and that could not be installed.
	Without []string

	home      string   // the interpreter's folder as the environment names it, which may go through links
	libraries []string // the folders of C libraries that its wheels may load
	loaded    []string // those in which its programs look for libraries by name
	ours      bool     // it was built for a plan, and may be written to
}

// Furnish makes the folders that Command names. They lie apart, since tests
// may take whatever is in the temporary folder for their own.
func Furnish(scratch string) error {
	return errors.Join(os.MkdirAll(filepath.Join(scratch, "home"), 0o755), os.MkdirAll(filepath.Join(scratch, "tmp"), 0o755))
}

// Command prepares a run of the environment's Python in a clean setting.
func (e Env) Command(scratch string, args ...string) sandbox.Command {
	bin := filepath.Join(e.Dir, "bin")
	c := sandbox.Command{
		Args: append([]string{filepath.Join(bin, "python")}, args...), Scratch: scratch,
		Read: slices.Concat(e.Python.Folders(), e.libraries, []string{e.Dir}),
		Env: []string{"PATH=" + strings.Join([]string{filepath.Join(scratch, "bin"), bin, "/usr/local/bin:/usr/bin:/bin"}, ":"),
			"HOME=" + filepath.Join(scratch, "home"), "TMPDIR=" + filepath.Join(scratch, "tmp"), "VIRTUAL_ENV=" + e.Dir,
			"USER=sandbox", "LANG=C.UTF-8", "TZ=UTC", "PYTHONHASHSEED=0", "PYTHONNOUSERSITE=1"},
	}
	if folders := strings.Join(e.loaded, ":"); folders != "" { // ctypes asks the linker, and then the loader
		c.Env = append(c.Env, "LIBRARY_PATH="+folders, "LD_LIBRARY_PATH="+folders)
	}
	if e.home != "" {
		c.Read = append(c.Read, toolchain.Interpreter{Path: filepath.Join(e.home, "python")}.Folders()...)
	}
	if e.Spare != "" {
		c.Read = append(c.Read, e.Spare)
	}
	return c
}

// Builder provides environments.
type Builder struct {
	Tools   *toolchain.Tools
	Sandbox *sandbox.Sandbox
	Limits  sandbox.Limits
	Dir     string // where environments and built wheels are kept
	Cache   string // where what was learnt by running or asking is kept; "" for nowhere
	Ready   string // the operator's environment, which then serves every plan

	pythons   sync.Map // each attempt to install one, by minor version
	announcer announcer
}

// Get returns an environment for the plan, building it if none is kept.
func (b *Builder) Get(ctx context.Context, plan Plan) (Env, error) {
	if b.Ready != "" {
		return b.ready(ctx)
	}
	usual, err := b.Usual(ctx)
	if err != nil {
		return Env{}, err
	}
	python, note, err := b.interpreter(ctx, plan, usual)
	if err != nil {
		return Env{}, err
	}
	env, err := b.on(ctx, plan, python, usual)
	notes := slices.DeleteFunc(append(slices.Clone(plan.notes), note, env.Notes), func(note string) bool { return note == "" })
	env.Notes, env.libraries = strings.Join(notes, "; "), b.libraries()
	return env, err
}

func (b *Builder) on(ctx context.Context, plan Plan, python, usual toolchain.Interpreter) (Env, error) {
	bare := plan.on(python).bare()
	if bare && python.Minor == usual.Minor {
		return b.shared(ctx)
	}
	env, err := b.install(ctx, plan, python)
	if err != nil && bare && ctx.Err() == nil {
		return b.shared(ctx)
	}
	return env, err
}

// Usual is the interpreter that serves a repository that names none.
func (b *Builder) Usual(ctx context.Context) (toolchain.Interpreter, error) {
	path, err := b.Tools.Python(ctx)
	python, _ := toolchain.InterpreterAt(path)
	return python, err
}

// shared is the tools' own pytest, which needs no network.
func (b *Builder) shared(ctx context.Context) (Env, error) {
	pytest, err := b.Tools.Path(ctx, toolchain.Pytest)
	if err != nil {
		return Env{}, err
	}
	return open(filepath.Dir(filepath.Dir(pytest)))
}

func (b *Builder) ready(ctx context.Context) (Env, error) {
	env, err := open(b.Ready)
	if err != nil {
		return env, fmt.Errorf("check the setting test_environment: %w", err)
	}
	if env.Installed["pytest"] == "" {
		if shared, err := b.shared(ctx); err == nil {
			env.Spare = shared.sitePackages()
		}
	}
	return env, nil
}

func (b *Builder) install(ctx context.Context, plan Plan, python toolchain.Interpreter) (Env, error) {
	key := audit.Hash(fmt.Appendln(nil, python.Path, len(plan.named()) > 0, lines(plan.Needed), lines(plan.ForTests), lines(plan.Pins), plan.own(), plan.Before, plan.Elsewhere))
	// The name has no version of Python, since the dependencies may call for another.
	dir, reason := filepath.Join(b.Dir, key[:16]), b.announcer.reason(plan)
	_ = os.Chtimes(dir, time.Now(), time.Now()) // marks it as in use, if it is there
	err := toolchain.Build(ctx, dir, func() error {
		return b.fill(ctx, dir, plan, python, reason)
	})
	if err != nil {
		return Env{}, fmt.Errorf("install the dependencies: %w", err)
	}
	env, err := open(dir)
	env.ours = true
	return env, err
}

// Compile caches the bytecode of the environment's files among those that a run imported.
// Tests cannot write here, so each run would compile them again.
func (e Env) Compile(ctx context.Context, imported []string) {
	own := slices.DeleteFunc(slices.Clone(imported), func(file string) bool {
		inner, ok := strings.CutPrefix(file, e.sitePackages()+"/")
		return !e.ours || !ok || !fs.ValidPath(inner) || strings.ContainsAny(inner, "\r\n")
	})
	var group sync.WaitGroup
	for files := range slices.Chunk(own, len(own)/runtime.GOMAXPROCS(0)+1) {
		cmd := toolchain.Command(ctx, e.Python.Path, "-I", "-S", "-m", "compileall", "-qq", "-i", "-") // -S keeps .pth files from running
		cmd.Stdin = strings.NewReader(strings.Join(files, "\n") + "\n")
		group.Go(func() { _ = cmd.Run() }) // without bytecode the tests are only slower
	}
	group.Wait()
}

// open reads an environment without running it.
func open(dir string) (Env, error) {
	resolved, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return Env{}, err
	}
	env := Env{Installed: map[string]string{}}
	if env.Dir, err = filepath.Abs(resolved); err != nil {
		return env, err
	}
	var ok bool
	if env.Python, ok = toolchain.InterpreterAt(filepath.Join(env.Dir, "bin", "python")); !ok {
		return env, fmt.Errorf("%s has no bin/python that links to a Python 3: make it with `python3 -m venv`", dir)
	}
	entries, _ := os.ReadDir(env.sitePackages())
	for _, entry := range entries {
		if stem, ok := strings.CutSuffix(entry.Name(), ".dist-info"); ok {
			name, version, _ := strings.Cut(stem, "-")
			env.Installed[manifest.Normalise(name)] = version
		}
	}
	if target, err := os.Readlink(filepath.Join(env.Dir, "bin", "python")); err == nil && filepath.IsAbs(target) && filepath.Dir(filepath.Dir(target)) != env.Python.Prefix() {
		env.home = filepath.Dir(target)
	}
	notes, _ := os.ReadFile(filepath.Join(env.Dir, notesFile))
	without, _ := os.ReadFile(filepath.Join(env.Dir, withoutFile))
	env.Notes, env.Without = string(notes), strings.Fields(string(without))
	return env, nil
}

func (e Env) sitePackages() string {
	return filepath.Join(e.Dir, "lib", "python"+e.Python.Version(), "site-packages")
}
