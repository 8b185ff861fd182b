package environment

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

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
