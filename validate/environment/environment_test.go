package environment

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sentinel/internal/python/simple"
	"sentinel/internal/toolchain"
)

func TestTheRepositorysPythonIsChosen(t *testing.T) {
	prefix := t.TempDir()
	for _, minor := range []int{7, 9, 11, 13} {
		for _, file := range []string{"bin/python3.%d", "lib/python3.%d/os.py"} {
			path := filepath.Join(prefix, fmt.Sprintf(file, minor))
			if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, nil, 0o755)); err != nil {
				t.Fatal(err)
			}
		}
	}
	for _, name := range []string{"PATH", "PYENV_ROOT", "UV_PYTHON_INSTALL_DIR"} {
		t.Setenv(name, filepath.Join(prefix, "bin"))
	}
	usual := toolchain.Interpreter{Minor: 11}
	for _, c := range []struct {
		requires, named string
		want            int
	}{{"", "", 11}, {">=3.8", "", 11}, {">=3.12", "", 13}, {"<3.11", "", 9}, {"", "3.9", 9}, {"", "3.14", 13}, {">=3.10", "3.7", 11}} {
		if got, err := (Plan{RequiresPython: c.requires, PythonVersion: c.named}).Interpreter(usual); err != nil || got.Minor != c.want {
			t.Errorf("%+v: got %v, %v", c, got, err)
		}
	}
	if _, err := (Plan{RequiresPython: ">=3.14"}).Interpreter(usual); err == nil || !strings.Contains(err.Error(), "uv python install") {
		t.Errorf("got %v", err)
	}
}

func TestWheelsThatFit(t *testing.T) {
	const anywhere = "manylinux1.macosx_11_0_universal2"
	for tags, want := range map[string]bool{
		"py2.py3-none-any": true, "cp311-cp311-" + anywhere: true, "cp37-abi3-" + anywhere: true,
		"cp38-cp38-" + anywhere: false, "cp312-abi3-" + anywhere: false, "cp311-cp311-win_amd64": false, "py2-none-any": false,
	} {
		if got := fits(simple.File{Name: "a-1.0-" + tags + ".whl"}, toolchain.Interpreter{Minor: 11}); got != want {
			t.Errorf("%s: got %v", tags, got)
		}
	}
}
