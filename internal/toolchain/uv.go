package toolchain

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	"sentinel/internal/inert"
)

// uvCommand prepares a run of uv with the operator's indexes and certificates.
// It starts in a folder where no repository's settings can be found, and it
// downloads no Python unasked.
func (t *Tools) uvCommand(ctx context.Context, args ...string) (*exec.Cmd, error) {
	uv, err := t.Path(ctx, UV)
	if err != nil {
		return nil, err
	}
	cmd := Command(ctx, uv, args...)
	cmd.Env = append(cmd.Env, t.indexes().forUV()...)
	cmd.Env = append(cmd.Env, "UV_PYTHON_DOWNLOADS=never", "UV_NO_PROGRESS=1", "NO_COLOR=1", "UV_COMPILE_BYTECODE=0")
	if os.Getenv("UV_CACHE_DIR") == "" {
		cmd.Env = append(cmd.Env, "UV_CACHE_DIR="+filepath.Join(t.dir, "uv-cache"))
	}
	if t.offline {
		cmd.Env = append(cmd.Env, "UV_OFFLINE=1")
	}
	if slices.Contains(args, "--find-links") { // the flag would hide the operator's own
		for _, link := range t.indexes().links() {
			cmd.Args = append(cmd.Args, "--find-links", link)
		}
	}
	if t.indexes().noIndex && len(args) > 0 && args[0] == "pip" {
		cmd.Args = append(cmd.Args, "--no-index")
	}
	return cmd, nil
}

// RunUV runs uv on the input, with the operator's indexes, and returns what it printed.
func (t *Tools) RunUV(ctx context.Context, input string, args ...string) (string, error) {
	cmd, err := t.uvCommand(ctx, args...)
	if err != nil {
		return "", err
	}
	cmd.Stdin = strings.NewReader(input)
	return Output(ctx, cmd)
}

// installUV fetches uv with pip, which a virtual environment supplies where
// the Python has none of its own.
func (t *Tools) installUV(ctx context.Context, dir string) error {
	python, err := t.Python(ctx)
	if err != nil {
		return err
	}
	if _, err := Output(ctx, Command(ctx, python, "-c", "import pip")); err != nil {
		seed := filepath.Join(dir, "seed")
		defer os.RemoveAll(seed)
		if _, err := Output(ctx, Command(ctx, python, "-m", "venv", seed)); err != nil {
			return fmt.Errorf("%s has neither pip nor venv: install python3-pip or python3-venv: %w", python, err)
		}
		python = filepath.Join(seed, "bin", "python")
	}
	cmd := Command(ctx, python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--no-input",
		"--no-deps", "--only-binary", ":all:", "--no-compile", "--target", dir, UV.requirements()[0])
	cmd.Env = append(append(cmd.Env, "PIP_USER=0", "PIP_REQUIRE_VIRTUALENV=0"), t.indexes().forPip()...)
	_, err = Output(ctx, cmd)
	return err
}

// Command prepares a program that dies, with its children, when ctx ends.
func Command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = "/"
	cmd.Env = append(os.Environ(), "PYTHONPATH=", "VIRTUAL_ENV=")
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = time.Second
	return cmd
}

// Complaint is what a failed installer printed, on one line and less any password in a URL.
type Complaint string

// Error leaves out the progress that came before the failure.
func (c Complaint) Error() string {
	return inert.Clip(string(c[max(0, strings.Index(string(c), "error: ")):]), 600)
}

// Output runs cmd, and makes a Complaint of its failure.
func Output(ctx context.Context, cmd *exec.Cmd) (string, error) {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if ctx.Err() != nil {
		return "", ctx.Err()
	}
	if err == nil || stderr.Len() == 0 {
		return string(out), err
	}
	complaint := regexp.MustCompile(`://[^/\s]+@`).ReplaceAllString(stderr.String(), "://")
	return "", Complaint(strings.Join(strings.Fields(complaint), " "))
}
