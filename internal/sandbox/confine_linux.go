package sandbox

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"time"

	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"
)

// nobody is the user and group that run the command when we are root.
const nobody = 65534

// order is what the supervisor is told on its standard input.
type order struct {
	Command
	Namespaces  bool
	LandlockABI int
}

// outcome is the supervisor's answer, or with Idle set, its word that the command goes on.
type outcome struct {
	Idle    *time.Duration
	Exit    int
	Stopped string
	Refused string // why the command was not started
}

// Available returns nil when this system can confine a program.
func Available() error {
	if runtime.GOARCH != "amd64" && runtime.GOARCH != "arm64" {
		return fmt.Errorf("%w: it needs x86-64 or arm64", ErrUnavailable)
	}
	if landlockABI() < 1 {
		return fmt.Errorf("%w: it needs Linux 5.13 or later with Landlock turned on", ErrUnavailable)
	}
	return nil
}

func landlockABI() int {
	version, err := ll.LandlockGetABIVersion()
	if err != nil {
		return 0
	}
	return version
}

// confine tries namespaces first: some systems grant one and then deny its use.
func (s *Sandbox) confine(ctx context.Context, c Command) (Result, error) {
	if err := handOver(c.Scratch); err != nil {
		return Result{}, fmt.Errorf("hand the scratch folder to an unprivileged user: %w", err)
	}
	abi := cmp.Or(s.landlockABI, landlockABI())
	if !s.noNamespaces.Load() {
		if result, err := supervised(ctx, order{c, true, abi}); err == nil || ctx.Err() != nil {
			return result, err
		}
	}
	result, err := supervised(ctx, order{c, false, abi})
	if err == nil {
		s.noNamespaces.Store(true)
	}
	return result, err
}

func handOver(scratch string) error {
	if os.Geteuid() != 0 {
		return nil
	}
	root, err := os.OpenRoot(scratch)
	if err != nil {
		return err
	}
	defer root.Close()
	return fs.WalkDir(root.FS(), ".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		return root.Lchown(path, nobody, nobody)
	})
}

// supervised starts this program again as the supervisor, and talks to it over
// a socket. The supervisor ends everything when our end closes, as it does if we die.
func supervised(ctx context.Context, o order) (Result, error) {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return Result{}, err
	}
	ours, theirs := os.NewFile(uintptr(pair[0]), "supervisor"), os.NewFile(uintptr(pair[1]), "supervisor")
	defer ours.Close()
	go func() { _ = json.NewEncoder(ours).Encode(o) }() // a supervisor that gets no order says so
	cmd := &exec.Cmd{Path: "/proc/self/exe", Args: []string{"sentinel", supervisorFlag}, Dir: "/",
		Env: []string{"GOMAXPROCS=1"}, Stdin: theirs, SysProcAttr: attributes(o.Namespaces)}
	answers := make(chan outcome, 1)
	go listen(ours, o.OnIdle, answers)
	result, err := runLimited(ctx, cmd, o.Limits)
	theirs.Close()
	if err != nil || result.Stopped != "" {
		return result, err
	}
	answer, answered := <-answers
	switch {
	case !answered && strings.Contains(result.Output, supervisorFlag[1:]):
		return Result{}, errors.New("start the sandbox: this program must call sandbox.Main first")
	case !answered:
		answer = outcome{Exit: -1, Stopped: "the loss of its supervisor"}
	case answer.Refused != "":
		return Result{}, errors.New("start the sandbox: " + answer.Refused)
	}
	return Result{Exit: answer.Exit, Stopped: answer.Stopped, Output: result.Output}, nil
}

// listen hands on the supervisor's answer, if it gives one.
func listen(supervisor io.Reader, onIdle func(time.Duration), answers chan<- outcome) {
	defer close(answers)
	for decoder := json.NewDecoder(supervisor); ; {
		var said outcome
		switch err := decoder.Decode(&said); {
		case err != nil:
			return
		case said.Idle == nil:
			answers <- said
			return
		case onIdle != nil:
			onIdle(*said.Idle)
		}
	}
}

func attributes(namespaces bool) *syscall.SysProcAttr {
	attr := &syscall.SysProcAttr{Setsid: true}
	if !namespaces {
		return attr
	}
	attr.Cloneflags = unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWNET | unix.CLONE_NEWIPC | unix.CLONE_NEWUTS
	if os.Geteuid() == 0 {
		attr.UidMappings = []syscall.SysProcIDMap{{Size: nobody + 1}}
		attr.GidMappings, attr.GidMappingsEnableSetgroups = attr.UidMappings, true
		return attr
	}
	attr.UidMappings = []syscall.SysProcIDMap{{ContainerID: os.Geteuid(), HostID: os.Geteuid(), Size: 1}}
	attr.GidMappings = []syscall.SysProcIDMap{{ContainerID: os.Getegid(), HostID: os.Getegid(), Size: 1}}
	attr.AmbientCaps = []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_NET_ADMIN}
	return attr
}
