package toolchain

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	"sentinel/internal/config"
)

func TestInstalledToolsAreFoundOffline(t *testing.T) {
	dir := config.Default().Tools
	if err := New(dir, false).Install(t.Context()); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", "")
	offline := New(dir, true)
	for _, status := range offline.Status() {
		path, err := offline.Path(t.Context(), status.Tool)
		if _, missing := os.Stat(path); err != nil || missing != nil || !status.Installed || path != status.Path {
			t.Errorf("%+v: Path = %q, %v, %v", status, path, err, missing)
		}
	}
	version, err := offline.RunUV(t.Context(), "", "--version")
	if err != nil || !strings.HasPrefix(version, "uv "+UV.Version()) {
		t.Errorf("uv --version = %q, %v", version, err)
	}
}

func TestAbsentToolOffline(t *testing.T) {
	_, err := New(t.TempDir(), true).Path(t.Context(), Ruff)
	if !errors.Is(err, ErrNotInstalled) || !strings.Contains(err.Error(), "sentinel setup") {
		t.Errorf("got %v", err)
	}
}

func TestBuildFillsOnceAndForgetsFailures(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "env")
	if err := Build(t.Context(), dir, func() error { return os.ErrInvalid }); !errors.Is(err, os.ErrInvalid) || Built(dir) {
		t.Fatalf("a failed fill gave %v, built %v", err, Built(dir))
	}
	var fills atomic.Int32
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			if err := Build(t.Context(), dir, func() error { fills.Add(1); return nil }); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	if fills.Load() != 1 || !Built(dir) {
		t.Errorf("%d fills, built %v", fills.Load(), Built(dir))
	}
}

func TestPipFile(t *testing.T) {
	const file = "# ours\r\n[global]\r\nIndex_URL: https://a.test/simple\r\nextra-index-url =\r\n  https://b.test\r\n\r\n\thttps://c.test\r\n[list]\r\nformat=json\r\n"
	got := map[string]string{}
	readPipFile(file, got)
	want := map[string]string{"index-url": "https://a.test/simple", "extra-index-url": "https://b.test https://c.test"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestANamedPipFileReplacesTheUsers(t *testing.T) {
	dir := t.TempDir()
	own, named := filepath.Join(dir, "pip", "pip.conf"), filepath.Join(dir, "named.conf")
	if err := errors.Join(os.Mkdir(filepath.Dir(own), 0o755), os.WriteFile(own, []byte("[global]\nours = 1"), 0o644)); err != nil {
		t.Fatal(err)
	}
	t.Setenv("XDG_CONFIG_HOME", dir)
	t.Setenv("PIP_CONFIG_FILE", named)
	before := readIndexes().pip["ours"]
	if err := os.WriteFile(named, nil, 0o644); err != nil {
		t.Fatal(err)
	}
	if after := readIndexes().pip["ours"]; before != "1" || after != "" {
		t.Errorf("the user's setting is %q without the named file and %q with it", before, after)
	}
}

func FuzzPipFile(f *testing.F) {
	f.Add("[global]\na = b\n c\n")
	f.Fuzz(func(t *testing.T, text string) {
		options := map[string]string{}
		readPipFile(text, options)
		for option, value := range options {
			if strings.Contains(option+value, "\n") {
				t.Errorf("%q = %q spans lines", option, value)
			}
		}
	})
}
