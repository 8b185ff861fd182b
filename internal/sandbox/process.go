package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"syscall"
	"time"
)

// keptOutput is how much of the end of a command's output is returned.
const keptOutput = 32 << 10

// limitError is the cause of a context that a limit ended.
type limitError string

func (e limitError) Error() string { return string(e) }

// runLimited runs cmd, which must lead a session of its own, under the time
// and output limits, and then kills whatever is left of its process group.
func runLimited(ctx context.Context, cmd *exec.Cmd, limits Limits) (Result, error) {
	if err := ctx.Err(); err != nil {
		return Result{}, err
	}
	timed, cancel := context.WithTimeoutCause(ctx, limits.Time, limitError("the time limit of "+limits.Time.Round(time.Second).String()))
	defer cancel()
	limited, stop := context.WithCancelCause(timed)
	defer stop(nil)
	out := &tail{room: limits.Output, full: func() { stop(limitError("the output limit of " + megabytes(limits.Output))) }}
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = out, out, time.Second
	if err := cmd.Start(); err != nil {
		return Result{}, err
	}
	kill := func() { _ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	release := context.AfterFunc(limited, kill)
	_ = cmd.Wait() // the status is read below
	release()
	kill()
	result := Result{Exit: cmd.ProcessState.ExitCode(), Output: string(out.end())}
	if limit, ok := errors.AsType[limitError](context.Cause(limited)); ok {
		result.Exit, result.Stopped, result.TimedOut = -1, string(limit), timed.Err() != nil
	}
	return result, ctx.Err()
}

func unconfined(ctx context.Context, c Command) (Result, error) {
	return runLimited(ctx, &exec.Cmd{Path: c.Args[0], Args: c.Args, Dir: c.Dir, Env: append([]string{}, c.Env...),
		SysProcAttr: &syscall.SysProcAttr{Setsid: true}}, c.Limits)
}

// tail keeps the end of what is written, and calls full once there is too much.
type tail struct {
	kept []byte
	room int64
	full func()
}

func (t *tail) Write(p []byte) (int, error) {
	if t.room -= int64(len(p)); t.room < 0 {
		t.full()
	}
	if t.kept = append(t.kept, p...); len(t.kept) > 4*keptOutput {
		t.kept = append(t.kept[:0], t.end()...)
	}
	return len(p), nil
}

func (t *tail) end() []byte { return t.kept[max(0, len(t.kept)-keptOutput):] }

func megabytes(bytes int64) string { return fmt.Sprintf("%d MB", bytes>>20) }
