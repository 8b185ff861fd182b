package main

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// asUser has the test run again without root's rights, which pass over a file's mode. It reports whether this is that run.
func asUser(t *testing.T) bool {
	if os.Getuid() != 0 {
		return true
	}
	const nobody = 65534
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags: syscall.CLONE_NEWUSER, UidMappings: []syscall.SysProcIDMap{{ContainerID: nobody, Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{ContainerID: nobody, Size: 1}},
	}
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("%v:\n%s", err, out)
	}
	return false
}

func TestOutputGoesByTheFilesOwnMode(t *testing.T) {
	if !asUser(t) {
		return
	}
	closed := t.TempDir()
	writable, readOnly := filepath.Join(closed, "report"), filepath.Join(t.TempDir(), "report")
	if err := errors.Join(os.WriteFile(writable, []byte("old"), 0o600), os.WriteFile(readOnly, []byte("old"), 0o400), os.Chmod(closed, 0o500)); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.Chmod(closed, 0o700) })

	err := errors.Join(checkWritable(writable), writeTo(writable, nil, func(w io.Writer) error {
		_, err := io.WriteString(w, "new")
		return err
	}))
	if content, _ := os.ReadFile(writable); err != nil || string(content) != "new" {
		t.Errorf("a writable file in a closed folder holds %q: %v", content, err)
	}
	if err := checkWritable(readOnly); err == nil || !strings.Contains(err.Error(), "read-only") {
		t.Errorf("a read-only file gives %v", err)
	}
	if err := checkWritable(filepath.Join(closed, "another")); err == nil {
		t.Error("a new file in a closed folder is taken for writable")
	}
}
