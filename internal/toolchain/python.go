package toolchain

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// oldestMinor is the oldest Python 3 that the pinned tools run on.
const oldestMinor = 10

// Interpreter is an installed CPython 3.
type Interpreter struct {
	Path  string // the executable itself, never a shim or a virtual environment's link
	Minor int
}

// Prefix is the folder that holds the interpreter and its standard library.
func (i Interpreter) Prefix() string { return filepath.Dir(filepath.Dir(i.Path)) }

// Folders are what must be readable to run the interpreter and to build against it.
func (i Interpreter) Folders() []string {
	var folders []string
	for _, name := range []string{"bin", "lib", "lib64", "include", "share/zoneinfo", "ssl"} { // the last two are conda-forge's
		folders = append(folders, filepath.Join(i.Prefix(), name))
	}
	return folders
}

// Version is written as "3.12".
func (i Interpreter) Version() string { return "3." + strconv.Itoa(i.Minor) }

// InterpreterAt recognises an interpreter by the name that its links lead to, without running it.
func InterpreterAt(path string) (Interpreter, bool) {
	resolved, err := filepath.EvalSymlinks(path)
	if err != nil {
		return Interpreter{}, false
	}
	match := regexp.MustCompile(`^python3\.(\d+)$`).FindStringSubmatch(filepath.Base(resolved))
	if match == nil {
		return Interpreter{}, false
	}
	minor, _ := strconv.Atoi(match[1])
	found := Interpreter{resolved, minor}
	library, _ := filepath.Glob(filepath.Join(found.Prefix(), "lib*", "python"+found.Version(), "os.py"))
	return found, len(library) > 0
}

// Python returns the interpreter that runs the tools: python3 on PATH, or the
// newest installed where that is too old. The choice is recorded, because
// asking a version manager's shim is slow.
func (t *Tools) Python(ctx context.Context) (string, error) {
	record := filepath.Join(t.dir, "python")
	if known, ok := InterpreterAt(record); ok {
		return known.Path, nil
	}
	chosen, ok := pythonOnPath(ctx)
	if all := Interpreters(); len(all) > 0 && (!ok || chosen.Minor < oldestMinor) {
		chosen, ok = all[0], true
	}
	if !ok {
		return "", cmp.Or(ctx.Err(), errors.New("no Python 3 was found: install one and put python3 on PATH"))
	}
	if chosen.Minor < oldestMinor {
		return "", fmt.Errorf("the newest Python here is %s: install 3.%d or later", chosen.Version(), oldestMinor)
	}
	// Without a record the next call only takes longer.
	_ = os.MkdirAll(t.dir, 0o755)
	_ = os.Remove(record)
	_ = os.Symlink(chosen.Path, record)
	return chosen.Path, nil
}

func pythonOnPath(ctx context.Context) (Interpreter, bool) {
	path, err := exec.LookPath("python3")
	if err != nil {
		return Interpreter{}, false
	}
	if found, ok := InterpreterAt(path); ok {
		return found, true
	}
	const ask = `import sys; print("%s/bin/python%d.%d" % ((sys.base_prefix,) + sys.version_info[:2]))`
	answer, err := Output(ctx, Command(ctx, path, "-I", "-c", ask))
	if err != nil {
		return Interpreter{}, false
	}
	return InterpreterAt(strings.TrimSpace(answer))
}

// Interpreters lists one interpreter for each version that is on PATH or that
// pyenv or uv has installed, newest first. It starts no process.
func Interpreters() []Interpreter { return interpreters() }

func interpreters(more ...string) []Interpreter {
	home, _ := os.UserHomeDir()
	data := cmp.Or(os.Getenv("XDG_DATA_HOME"), filepath.Join(home, ".local", "share"))
	folders := append(filepath.SplitList(os.Getenv("PATH")),
		filepath.Join(cmp.Or(os.Getenv("PYENV_ROOT"), filepath.Join(home, ".pyenv")), "versions", "3.*", "bin"),
		filepath.Join(cmp.Or(os.Getenv("UV_PYTHON_INSTALL_DIR"), filepath.Join(data, "uv", "python")), "cpython-*", "bin"))
	var all []Interpreter
	for _, folder := range slices.DeleteFunc(append(folders, more...), func(f string) bool { return !filepath.IsAbs(f) }) {
		paths, _ := filepath.Glob(filepath.Join(folder, "python3.*[0-9]"))
		for _, path := range paths {
			if found, ok := InterpreterAt(path); ok {
				all = append(all, found)
			}
		}
	}
	slices.SortStableFunc(all, func(a, b Interpreter) int { return cmp.Compare(b.Minor, a.Minor) })
	return slices.CompactFunc(all, func(a, b Interpreter) bool { return a.Minor == b.Minor })
}
