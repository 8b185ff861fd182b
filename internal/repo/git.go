package repo

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// git runs plumbing commands on one git directory. It never checks files out,
// so no hook, filter or attribute of a repository takes effect.
type git struct {
	dir       string
	folder    string      // the audited folder, in which to look for submodules; none when empty
	index     string      // the index file, if not the usual one
	protocols string      // what it may contact; nothing when empty
	config    [][2]string // passed in the environment, where other users cannot read it
}

func (g git) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", append([]string{"--git-dir=" + g.dir}, args...)...)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool {
		return strings.HasPrefix(v, "GIT_") && !strings.HasPrefix(v, "GIT_SSL_") || strings.HasPrefix(v, "SSH_ASKPASS=")
	})
	config := append([][2]string{
		{"core.hooksPath", os.DevNull}, {"core.fsmonitor", "false"}, {"credential.helper", ""},
		{"gc.auto", "0"}, {"maintenance.auto", "false"},
		{"http.lowSpeedLimit", "1"}, {"http.lowSpeedTime", "60"},
	}, g.config...)
	cmd.Env = append(cmd.Env, "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_TERMINAL_PROMPT=0", "LC_ALL=C",
		"GIT_ALLOW_PROTOCOL="+g.protocols, "GIT_CONFIG_COUNT="+strconv.Itoa(len(config)))
	if g.index != "" {
		cmd.Env = append(cmd.Env, "GIT_INDEX_FILE="+g.index)
	}
	for i, pair := range config {
		cmd.Env = append(cmd.Env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", i, pair[0]), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", i, pair[1]))
	}
	// A busy machine may be slow to read the last of git's output, but a stop must be quick.
	cmd.WaitDelay = 30 * time.Second
	cmd.Cancel = func() error {
		cmd.WaitDelay = 200 * time.Millisecond
		return cmd.Process.Signal(syscall.SIGTERM) // git then removes its lock files and ends its children
	}
	return cmd
}

func (g git) run(ctx context.Context, args ...string) (string, error) {
	out, err := g.command(ctx, args...).Output()
	if ctx.Err() != nil {
		return "", context.Cause(ctx)
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(exit.Stderr) > 0 {
		return "", fmt.Errorf("git %s: %.400s", args[0], bytes.TrimSpace(exit.Stderr))
	}
	if errors.Is(err, exec.ErrNotFound) {
		return "", errors.New("git is not on PATH: install it")
	}
	if err != nil {
		return "", fmt.Errorf("git %s: %w", args[0], err)
	}
	return strings.TrimSuffix(string(out), "\n"), nil
}

// commit resolves a revision to a commit that is present.
func (g git) commit(ctx context.Context, revision string) (string, error) {
	return g.run(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", revision+"^{commit}")
}

// stream runs git and stops it if read fails.
func (g git) stream(ctx context.Context, in io.Reader, read func(*bufio.Reader) error, args ...string) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	cmd := g.command(ctx, args...)
	var stderr strings.Builder
	cmd.Stdin, cmd.Stderr = in, &stderr
	out, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	if err := read(bufio.NewReaderSize(out, 64<<10)); err != nil {
		stop()
		_ = cmd.Wait()
		return err
	}
	if err := cmd.Wait(); err != nil {
		return fmt.Errorf("git %s: %w: %.400s", args[0], err, strings.TrimSpace(stderr.String()))
	}
	return nil
}
