package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"time"
)

// command is one run of a program.
type command struct {
	args    []string
	dir     string
	env     []string
	allowed []int // exit statuses, besides 0, that are no failure
}

// outcome is what a run printed and took.
type outcome struct {
	stdout    []byte
	wall, cpu time.Duration
	peakMB    int64
}

func (o outcome) String() string { return fmt.Sprintf("%.2f s", o.wall.Seconds()) }

func (c command) run(ctx context.Context) (outcome, error) {
	cmd := exec.CommandContext(ctx, c.args[0], c.args[1:]...)
	var stderr bytes.Buffer
	cmd.Dir, cmd.Env, cmd.Stderr, cmd.WaitDelay = c.dir, append(os.Environ(), c.env...), &stderr, time.Second
	started := time.Now()
	stdout, err := cmd.Output()
	o := outcome{stdout: stdout, wall: time.Since(started)}
	if exit, ok := errors.AsType[*exec.ExitError](err); err != nil && (!ok || !slices.Contains(c.allowed, exit.ExitCode())) {
		return o, fmt.Errorf("%v: %w: %s", c.args, err, stderr.Bytes()[max(0, stderr.Len()-1000):])
	}
	o.cpu = cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	if usage, ok := cmd.ProcessState.SysUsage().(*syscall.Rusage); ok {
		o.peakMB = usage.Maxrss >> 10
	}
	return o, nil
}

// median makes n runs and returns the one of middle wall time.
func median(n int, run func() (outcome, error)) (outcome, error) {
	outcomes := make([]outcome, max(n, 1))
	for i := range outcomes {
		var err error
		if outcomes[i], err = run(); err != nil {
			return outcome{}, err
		}
	}
	slices.SortFunc(outcomes, func(a, b outcome) int { return cmp.Compare(a.wall, b.wall) })
	return outcomes[len(outcomes)/2], nil
}

// fresh makes an empty folder that lasts as long as the run.
func (b *bench) fresh() string {
	dir, err := os.MkdirTemp(b.scratch, "")
	if err != nil {
		panic(err)
	}
	return dir
}

// copyOf copies a folder, so that no tool can change the material.
func (b *bench) copyOf(ctx context.Context, dir string) (string, error) {
	to := b.fresh()
	_, err := command{args: []string{"cp", "-R", dir + "/.", to}}.run(ctx)
	return to, err
}

// audit is Sentinel's command with no model and the given cache.
func (b *bench) audit(dir, cache string, flags ...string) command {
	return command{
		args:    append([]string{b.sentinel, "audit", dir, "--no-model"}, flags...),
		env:     []string{"SENTINEL_CACHE=" + cache, "SENTINEL_HOME=" + b.fresh()},
		allowed: []int{3},
	}
}
