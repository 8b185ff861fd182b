package environment

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"

	"sentinel/audit"
	"sentinel/internal/python/manifest"
	"sentinel/internal/repo"
	"sentinel/internal/sandbox"
	"sentinel/internal/toolchain"
)

//go:embed backend.py
var backendScript string

// maxBuilt bounds what a build may leave for us to read.
const maxBuilt = 500 << 20

// buildError is a failure of a package's own build, which a retry would repeat.
type buildError string

func (e buildError) Error() string { return string(e) }

// build runs a build back end in the sandbox, on the tree at "repo" in its
// scratch folder. Between the steps, uv adds the wheels that the back end asks for.
type build struct {
	*Builder
	python  toolchain.Interpreter
	scratch string
	tools   string // a folder of its own for each installation, which the sandbox cannot write
	layers  []string
	library string // the folder of a C library to build against, or ""
}

func (b *Builder) withBuild(ctx context.Context, python toolchain.Interpreter, work func(*build) error) error {
	scratch, err := sandbox.NewScratch()
	if err != nil {
		return err
	}
	defer func() { _ = sandbox.Remove(scratch) }()
	tools, err := sandbox.NewScratch()
	if err != nil {
		return err
	}
	defer os.RemoveAll(tools)
	if err := errors.Join(Furnish(scratch), os.Chmod(tools, 0o755)); err != nil {
		return err
	}
	if _, err := b.Tools.RunUV(ctx, "", "venv", "--no-project", "--allow-existing", "--python", python.Path, tools); err != nil {
		return err
	}
	return work(&build{Builder: b, python: python, scratch: scratch, tools: tools})
}

// step runs one command of backend.py and returns the file that it wrote.
func (b *build) step(ctx context.Context, args ...string) ([]byte, error) {
	c := Env{Dir: b.tools, Python: b.python}.Command(b.scratch, append([]string{"-c", backendScript}, args...)...)
	c.Env, c.Limits = append(c.Env, "BUILD_LAYERS="+strings.Join(b.layers, ":")), b.Limits
	if b.library != "" {
		c.Env, c.Read = against(b.library, c.Env), append(c.Read, b.library)
	}
	result, err := b.Sandbox.Run(ctx, c)
	switch {
	case err != nil:
		return nil, err
	case result.Stopped != "":
		return nil, fmt.Errorf("a build was stopped by %s", result.Stopped)
	case result.Exit != 0:
		return nil, buildError(LastWords(result.Output))
	}
	return sandbox.ReadFile(b.scratch, "answer", maxBuilt)
}

// run builds a "wheel" or an "editable" of the project in a folder of the tree, or gives the "arguments" of its setup.py.
func (b *build) run(ctx context.Context, kind, folder string) ([]byte, error) {
	content, _ := sandbox.ReadFile(b.scratch, filepath.Join("repo", folder, "pyproject.toml"), manifest.MaxFileSize)
	document, _ := manifest.ParseTOML(repo.Text(content))
	requires := texts(document.List("build-system", "requires"))
	if len(requires) == 0 {
		requires = []string{"setuptools<80", "wheel"} // old setup.py files use what later releases removed
	}
	backend := append([]string{folder, document.Text("build-system", "build-backend")}, texts(document.List("build-system", "backend-path"))...)
	if err := b.add(ctx, requires); err != nil {
		return nil, err
	}
	answer, err := b.step(ctx, append([]string{"requires", kind}, backend...)...)
	if err != nil || kind == "arguments" {
		return answer, err
	}
	if requires = nil; json.Unmarshal(answer, &requires) != nil {
		return nil, buildError("its back end gave no list of requirements")
	}
	if err := b.add(ctx, requires); err != nil {
		return nil, err
	}
	return b.step(ctx, append([]string{"build", kind}, backend...)...)
}

// add installs into a new layer, since uv would start the Python of an environment that it adds to.
func (b *build) add(ctx context.Context, requires []string) error {
	wanted := slices.DeleteFunc(parsed(requires), func(r manifest.Requirement) bool { return r.Direct })
	if len(wanted) == 0 {
		return nil
	}
	layer := filepath.Join(b.tools, fmt.Sprint("layer", len(b.layers)))
	b.layers = append(b.layers, layer)
	_, err := b.Tools.RunUV(ctx, lines(wanted), "pip", "install", "--python", b.python.Path, "--target", layer, "--only-binary", ":all:", "-r", "-")
	if err != nil && strings.Contains(err.Error(), "No solution found") {
		return buildError(err.Error())
	}
	return err
}

func texts(values []*manifest.Value) []string {
	var all []string
	for _, value := range values {
		all = append(all, value.Text())
	}
	return all
}

func (b *Builder) wheels(python toolchain.Interpreter) string {
	return filepath.Join(b.Dir, "wheels"+python.Version())
}

func (b *Builder) hasWheel(python toolchain.Interpreter, name string) bool {
	entries, _ := os.ReadDir(b.wheels(python))
	return slices.ContainsFunc(entries, func(entry os.DirEntry) bool { return isWheelOf(entry.Name(), name) })
}

func isWheelOf(file, name string) bool {
	stem, _, _ := strings.Cut(file, "-")
	return filepath.Ext(file) == ".whl" && filepath.Base(file) == file && manifest.Normalise(stem) == name
}

// buildWheel adds a package's wheel to those that installations find.
func (b *Builder) buildWheel(ctx context.Context, python toolchain.Interpreter, r manifest.Requirement, library string) error {
	source, err := b.Tools.Source(ctx, r, python)
	if err != nil {
		return err
	}
	text := "building " + r.Name + " " + source.Version + " for Python " + python.Version() + " in the sandbox"
	if library != "" {
		text += ", now with its C library"
	}
	audit.Emit(ctx, audit.Event{Kind: audit.Progress, Text: text})
	return b.withBuild(ctx, python, func(job *build) error {
		job.library = library
		if err := os.WriteFile(filepath.Join(job.scratch, source.File), source.Archive, 0o644); err != nil {
			return err
		}
		if _, err := job.step(ctx, "unpack", "./"+source.File); err != nil {
			return err
		}
		name, err := job.run(ctx, "wheel", ".")
		if err != nil {
			return err
		}
		if !isWheelOf(string(name), r.Name) {
			return buildError("it built another package's wheel")
		}
		wheel, err := sandbox.ReadFile(job.scratch, filepath.Join("out", string(name)), maxBuilt)
		if err != nil {
			return buildError(err.Error())
		}
		return renameio.WriteFile(filepath.Join(b.wheels(python), string(name)), wheel, 0o644)
	})
}

// Generate builds a project of the snapshot in place, and returns a zip archive
// of what that made: new files under "repo", and its metadata under "site".
func (b *Builder) Generate(ctx context.Context, python toolchain.Interpreter, snapshot *repo.Snapshot, root string) ([]byte, error) {
	return b.inTree(ctx, python, snapshot, "editable", root)
}

// inTree runs a project's back end on a copy of the snapshot.
func (b *Builder) inTree(ctx context.Context, python toolchain.Interpreter, snapshot *repo.Snapshot, kind, root string) (answer []byte, err error) {
	err = b.withBuild(ctx, python, func(job *build) error {
		tree := filepath.Join(job.scratch, "repo")
		if err := os.Mkdir(tree, 0o755); err != nil {
			return err
		}
		if err := snapshot.CopyTo(ctx, tree, nil); err != nil {
			return err
		}
		answer, err = job.run(ctx, kind, root)
		return err
	})
	return answer, err
}

// LastWords picks the line of a failed program's output that best says why.
func LastWords(output string) string {
	lines := slices.DeleteFunc(strings.Split(output, "\n"), func(line string) bool { return strings.TrimSpace(line) == "" })
	for _, line := range slices.Backward(lines) {
		if lower := strings.ToLower(line); strings.Contains(lower, "error:") || strings.Contains(lower, "exception:") && !strings.Contains(lower, "the following exception:") {
			return strings.TrimSpace(strings.TrimPrefix(line, "E "))
		}
	}
	if len(lines) == 0 {
		return "it printed nothing"
	}
	return strings.TrimSpace(strings.TrimPrefix(lines[len(lines)-1], "E "))
}
