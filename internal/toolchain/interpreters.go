package toolchain

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
)

// Interpreters adds those that InstallPython has installed to the machine's own, newest first.
func (t *Tools) Interpreters() []Interpreter {
	var folders []string
	for _, pattern := range []string{"python-3.*/env/bin", "python-3.*/cpython-*/bin"} {
		matches, _ := filepath.Glob(filepath.Join(t.dir, added, pattern))
		folders = append(folders, slices.DeleteFunc(matches, func(bin string) bool { return !Built(filepath.Dir(filepath.Dir(bin))) })...)
	}
	return interpreters(folders...)
}

// InstallPython installs a version of Python 3 once: from conda-forge where the operator
// has an installer for that, and else with uv, from uv's own source or its mirror.
func (t *Tools) InstallPython(ctx context.Context, minor int) (Interpreter, error) {
	version := Interpreter{Minor: minor}.Version()
	name := "python-" + version
	_, err := t.Conda(ctx, name, "python="+version)
	if err != nil && ctx.Err() == nil {
		dir, fromConda := filepath.Join(t.dir, added, name), err
		err = t.provide(ctx, "Python "+version, dir, func() error {
			cmd, err := t.uvCommand(ctx, "python", "install", "--no-bin", "--install-dir", dir, version)
			if err == nil {
				cmd.Env = append(cmd.Env, "UV_PYTHON_DOWNLOADS=manual")
				_, err = Output(ctx, cmd)
			}
			return err
		})
		if err != nil && !errors.Is(fromConda, ErrNoConda) && !t.offline {
			err = fmt.Errorf("python %s is %w; %w", version, fromConda, err)
		}
	}
	all := t.Interpreters()
	if i := slices.IndexFunc(all, func(i Interpreter) bool { return i.Minor == minor }); i >= 0 {
		return all[i], nil
	} else if err == nil {
		err = fmt.Errorf("the installer left no Python %s", version)
	}
	return Interpreter{}, err
}
