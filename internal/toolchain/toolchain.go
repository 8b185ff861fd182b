// Package toolchain installs and finds the Python programs that Sentinel runs.
// It writes only under the folders that it is given, fetches only wheels, and
// only from the package indexes that the operator has set for pip or uv. On
// demand it also installs Pythons, servers and C libraries, from conda-forge or with uv.
package toolchain

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"sync"

	"sentinel/audit"
)

// Tool names a program that Sentinel pins.
type Tool string

// The tools.
const (
	UV       Tool = "uv"
	Ruff     Tool = "ruff"
	Semgrep  Tool = "semgrep"
	PipAudit Tool = "pip-audit"
	// Pytest tests a repository that has no dependencies.
	Pytest Tool = "pytest"
)

func allTools() []Tool { return []Tool{UV, Ruff, Pytest, PipAudit, Semgrep} }

// Version is the tool's pinned version.
func (t Tool) Version() string {
	return map[Tool]string{UV: "0.14.0", Ruff: "0.17.8", Semgrep: "1.190.0", PipAudit: "2.10.1", Pytest: "8.4.2"}[t]
}

func (t Tool) requirements() []string { return []string{string(t) + "==" + t.Version()} }

// installable is what the installer is asked for. Semgrep's later releases have no wheel for an Intel
// Mac or for glibc before 2.34, so there the installer takes the newest that has one.
func (t Tool) installable() []string {
	if t == Semgrep {
		return []string{"semgrep>=" + oldestSemgrep + ",<=" + t.Version()}
	}
	return t.requirements()
}

// oldestSemgrep is the last release with wheels for glibc 2.17.
const oldestSemgrep = "1.157.0"

// ErrNotInstalled reports that something is absent and cannot be fetched offline.
var ErrNotInstalled = errors.New("not installed, and Sentinel is offline: run `sentinel setup` with a network")

// Tools is a folder of installed programs. It is safe for concurrent use, also
// by several processes.
type Tools struct {
	dir     string
	offline bool
	indexes func() indexes
}

// New uses the tools in dir. When offline, it installs nothing.
func New(dir string, offline bool) *Tools {
	return &Tools{dir: dir, offline: offline, indexes: sync.OnceValue(readIndexes)}
}

// Offline reports whether the network may not be used.
func (t *Tools) Offline() bool { return t.offline }

// Path returns a tool's executable, installing it first if need be. Finding an
// installed tool starts no process.
func (t *Tools) Path(ctx context.Context, tool Tool) (string, error) {
	dir := t.folder(string(tool), tool.requirements())
	var err error
	if tool == UV {
		err = t.provide(ctx, string(tool), dir, func() error { return t.installUV(ctx, dir) })
	} else {
		_, err = t.env(ctx, string(tool), dir, tool.installable())
	}
	if err != nil {
		return "", err
	}
	return filepath.Join(dir, "bin", string(tool)), nil
}

// Env returns the bin folder of a virtual environment that holds the
// requirements, installing it first if need be. They must be ones that we trust.
func (t *Tools) Env(ctx context.Context, name string, requirements ...string) (string, error) {
	return t.env(ctx, name, t.folder(name, requirements), requirements)
}

func (t *Tools) env(ctx context.Context, name, dir string, requirements []string) (string, error) {
	err := t.provide(ctx, name, dir, func() error {
		python, err := t.Python(ctx)
		if err != nil {
			return err
		}
		if _, err := t.RunUV(ctx, "", "venv", "--no-project", "--allow-existing", "--python", python, dir); err != nil {
			return err
		}
		_, err = t.RunUV(ctx, strings.Join(requirements, "\n"),
			"pip", "install", "--python", dir, "--only-binary", ":all:", "--compile-bytecode", "-r", "-")
		return err
	})
	if err != nil {
		return "", err
	}
	return filepath.Join(dir, "bin"), nil
}

// Install installs every tool that is absent.
func (t *Tools) Install(ctx context.Context) error {
	for _, tool := range allTools() {
		if _, err := t.Path(ctx, tool); err != nil {
			return err
		}
	}
	return nil
}

// Status says whether one tool is installed.
type Status struct {
	Tool      Tool
	Version   string
	Path      string
	Installed bool
}

// Status lists every tool, and installs none.
func (t *Tools) Status() []Status {
	var all []Status
	for _, tool := range allTools() {
		dir := t.folder(string(tool), tool.requirements())
		version := tool.Version()
		if found, _ := filepath.Glob(filepath.Join(dir, "lib", "*", "site-packages", string(tool)+"-*.dist-info")); len(found) > 0 {
			version = strings.TrimSuffix(strings.TrimPrefix(filepath.Base(found[0]), string(tool)+"-"), ".dist-info")
		}
		all = append(all, Status{tool, version, filepath.Join(dir, "bin", string(tool)), Built(dir)})
	}
	return all
}

func (t *Tools) folder(name string, requirements []string) string {
	return filepath.Join(t.dir, name+"-"+audit.Hash([]byte(strings.Join(requirements, "\n")))[:12])
}

func (t *Tools) provide(ctx context.Context, name, dir string, install func() error) error {
	if t.offline && !Built(dir) {
		return fmt.Errorf("%s is %w", name, ErrNotInstalled)
	}
	err := Build(ctx, dir, func() error {
		audit.Emit(ctx, audit.Event{Kind: audit.Progress, Text: "installing " + name})
		return install()
	})
	if err != nil {
		return fmt.Errorf("install %s: %w", name, err)
	}
	return nil
}
