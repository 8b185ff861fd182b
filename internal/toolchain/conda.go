package toolchain

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"

	"sentinel/audit"
)

// added is the folder of what is installed on demand, which a container keeps in a volume.
const added = "added"

// ErrNoConda reports that nothing here can install from conda-forge.
var ErrNoConda = errors.New("not installed: get micromamba with `\"${SHELL}\" <(curl -L micro.mamba.pm/install.sh)` and run `sentinel setup`")

// CondaPrefix gives the folder of what Conda has installed under a name, if it has.
func (t *Tools) CondaPrefix(name string) (string, bool) {
	for _, dir := range []string{filepath.Join(t.dir, name), filepath.Join(t.dir, added, name)} {
		if prefix, err := filepath.EvalSymlinks(filepath.Join(dir, "env")); err == nil && Built(dir) {
			return prefix, true
		}
	}
	return "", false
}

// Conda installs conda-forge's packages once, under a name, and gives the folder that holds their
// bin and lib. Their scripts run outside the sandbox, so no repository may choose them.
func (t *Tools) Conda(ctx context.Context, name string, packages ...string) (string, error) {
	if prefix, ok := t.CondaPrefix(name); ok {
		return prefix, nil
	}
	installer := condaInstaller()
	if installer == "" {
		return "", ErrNoConda
	} else if t.offline {
		return "", ErrNotInstalled
	}
	dir := filepath.Join(t.dir, added, name)
	err := Build(ctx, dir, func() error {
		audit.Emit(ctx, audit.Event{Kind: audit.Progress, Text: "installing " + strings.Join(packages, " and ") + " from conda-forge, once"})
		// Whatever our umask, a server's own account must be able to read its programs.
		args := append([]string{"-c", `umask 022; exec "$@" >&2`, "sh", installer,
			"create", "--yes", "--quiet", "--prefix", filepath.Join(dir, "env"), "--override-channels", "--channel", "conda-forge"}, packages...)
		_, err := Output(ctx, Command(ctx, "/bin/sh", args...))
		return err
	})
	if err != nil {
		return "", fmt.Errorf("not installed, since %s failed: %w", filepath.Base(installer), err)
	}
	return filepath.EvalSymlinks(filepath.Join(dir, "env"))
}

func condaInstaller() string {
	for _, name := range []string{"micromamba", "mamba", "conda"} {
		if program, err := exec.LookPath(name); err == nil {
			return program
		}
	}
	return ""
}
