package toolchain

import (
	"archive/tar"
	"compress/gzip"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"sentinel/internal/config"
)

// withUV is an empty tools folder that has uv.
func withUV(t *testing.T) *Tools {
	uv, err := New(config.Default().Tools, false).Path(t.Context(), UV)
	tools := New(t.TempDir(), false)
	if err := errors.Join(err, os.Symlink(filepath.Dir(filepath.Dir(uv)), tools.folder("uv", UV.requirements()))); err != nil {
		t.Fatal(err)
	}
	return tools
}

func TestUVInstallsAMissingPythonFromItsMirror(t *testing.T) {
	tools, mirror := withUV(t), t.TempDir()
	file, err := os.Create(filepath.Join(mirror, "python.tar.gz"))
	if err != nil {
		t.Fatal(err)
	}
	zipped := gzip.NewWriter(file)
	archive := tar.NewWriter(zipped)
	for name, content := range map[string]string{"bin/python3.99": "", "lib/python3.99/os.py": "", "lib/python3.99/_sysconfigdata__linux_x.py": "# system configuration generated and used by the sysconfig module\nbuild_time_vars = {}\n"} {
		err = errors.Join(err, archive.WriteHeader(&tar.Header{Name: "python/" + name, Mode: 0o755, Size: int64(len(content))}))
		_, _ = archive.Write([]byte(content))
	}
	listing, _ := json.Marshal(map[string]any{"one": map[string]any{
		"name": "cpython", "os": runtime.GOOS, "libc": map[string]string{"linux": "gnu", "darwin": "none"}[runtime.GOOS], "major": 3, "minor": 99, "patch": 0,
		"arch": map[string]string{"family": map[string]string{"amd64": "x86_64", "arm64": "aarch64"}[runtime.GOARCH]}, "url": "file://" + file.Name(),
	}})
	if err := errors.Join(err, archive.Close(), zipped.Close(), file.Close(), os.WriteFile(mirror+"/list.json", listing, 0o644)); err != nil {
		t.Fatal(err)
	}
	t.Setenv("UV_PYTHON_DOWNLOADS_JSON_URL", mirror+"/list.json")
	t.Setenv("PATH", "/bin:/usr/bin")
	if condaInstaller() != "" {
		t.Setenv("PATH", "")
	}
	if _, err := New(tools.dir, true).InstallPython(t.Context(), 99); !errors.Is(err, ErrNotInstalled) {
		t.Errorf("offline, got %v", err)
	}
	python, err := tools.InstallPython(t.Context(), 99)
	if err != nil || !strings.HasPrefix(python.Path, tools.dir) || New(tools.dir, true).Interpreters()[0] != python {
		t.Errorf("got %v, %v", python, err)
	}
}

func TestSemgrepHasAWheelForOlderSystems(t *testing.T) {
	tools := New(config.Default().Tools, false)
	for platform, pinned := range map[string]bool{"x86_64-apple-darwin": false, "x86_64-manylinux_2_28": false, "aarch64-manylinux_2_34": true} {
		resolved, err := tools.RunUV(t.Context(), Semgrep.installable()[0], "pip", "compile", "-", "--no-deps", "--no-header", "--only-binary", ":all:",
			"--python-version", "3.12", "--python-platform", platform)
		if err != nil || !strings.HasPrefix(resolved, "semgrep==") || strings.Contains(resolved, Semgrep.Version()) != pinned {
			t.Errorf("%s: got %q, %v", platform, resolved, err)
		}
	}
}
