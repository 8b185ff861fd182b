package sandbox

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/signal"
	"runtime"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// supervisorFlag is one that no other program accepts, so a binary that forgot
// to call Main exits instead of doing its usual work.
const supervisorFlag = "--sandbox-supervisor"

// Main must be the first call in main, and in the TestMain of a package whose
// tests use the sandbox. In a process that Run started it never returns.
func Main() {
	if len(os.Args) != 2 || os.Args[1] != supervisorFlag {
		return
	}
	runtime.LockOSThread() // keeps the main thread, which cannot exit, from being the confined one
	_ = json.NewEncoder(os.Stdin).Encode(supervise())
	if os.Getpid() == syscall.Getpgrp() {
		_ = syscall.Kill(0, syscall.SIGKILL)
	}
	os.Exit(0) // as the first process of a namespace, this kills all the others
}

// supervise starts the command and waits for its end, a limit or its caller's death.
func supervise() outcome {
	var o order
	if err := json.NewDecoder(os.Stdin).Decode(&o); err != nil {
		return outcome{Refused: err.Error()}
	}
	signal.Notify(make(chan os.Signal, 1), unix.SIGINT, unix.SIGTERM, unix.SIGHUP, unix.SIGQUIT) // tests may signal their group
	o.Limits.Disk = diskLimit(o.Scratch, o.Limits.Disk)
	pid, err := start(o)
	if err != nil {
		return outcome{Refused: err.Error()}
	}
	ended := make(chan outcome)
	go func() { ended <- outcome{Exit: reap(pid)} }()
	tell := func(idle time.Duration) { _ = json.NewEncoder(os.Stdin).Encode(outcome{Idle: &idle}) }
	go func() { ended <- outcome{Exit: -1, Stopped: watchProcesses(o.Limits, tell)} }()
	go func() { ended <- outcome{Exit: -1, Stopped: watchDisk(o.Scratch, o.Limits.Disk)} }()
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		ended <- outcome{Exit: -1}
	}()
	return <-ended
}

func start(o order) (pid int, err error) {
	if err := unix.CloseRange(3, math.MaxUint32, unix.CLOSE_RANGE_CLOEXEC); err != nil {
		return 0, fmt.Errorf("close inherited files: %w", err)
	}
	closed := isClosed(o)
	o.Read = append(systemPaths(), o.Read...)
	if o.Namespaces {
		if err := isolate(o.Command); err != nil {
			return 0, err
		}
	}
	reserveThreads()
	if err := errors.Join(setLimits(o), unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)); err != nil {
		return 0, err
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		runtime.LockOSThread() // never unlocked: the confined thread ends with this goroutine
		pid, err = launch(o, closed)
	}()
	<-done
	return pid, err
}

// reserveThreads leaves the runtime idle threads, since a command that forks to
// its limit would keep the supervisor from making another.
func reserveThreads() {
	const spare = 8
	var held, released sync.WaitGroup
	held.Add(spare)
	for range spare {
		released.Go(func() {
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			held.Done()
			held.Wait()
		})
	}
	released.Wait()
}

// launch confines the calling thread and starts the command from it.
func launch(o order, closed bool) (int, error) {
	null, err := os.Open(os.DevNull)
	if err != nil {
		return 0, err
	}
	defer null.Close()
	identity := unprivileged(closed)
	if err := errors.Join(
		unix.Prctl(unix.PR_CAP_AMBIENT, unix.PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0),
		unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0),
		restrictPaths(o),
		restrictCalls(o),
	); err != nil {
		return 0, err
	}
	pid, err := syscall.ForkExec(o.Args[0], o.Args, &syscall.ProcAttr{Dir: o.Dir, Env: o.Env, Files: []uintptr{null.Fd(), 1, 2}, Sys: identity})
	if err != nil {
		return 0, fmt.Errorf("run %s: %w", o.Args[0], err)
	}
	return pid, nil
}

// reap collects orphans until the command itself ends, and returns its status.
func reap(command int) int {
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, 0, nil)
		if pid == command {
			return status.ExitStatus()
		}
		if err != nil && !errors.Is(err, syscall.EINTR) {
			return -1
		}
	}
}
