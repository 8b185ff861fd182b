// Package sandbox runs a repository's code so that it can harm nothing. The code
// is never root, reads only what it is given and the system's libraries, writes
// only to its scratch folder, reaches no network or other process, and dies with
// all its descendants. Landlock and seccomp are always the walls; where the
// kernel allows, fresh namespaces add a private root, /tmp and loopback.
package sandbox

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"time"
)

// Command is a program to run and all that it may touch.
type Command struct {
	Args    []string // the first is an absolute path
	Env     []string // the whole environment
	Scratch string   // the one folder that may be written
	Dir     string   // where to start, by default Scratch
	Read    []string // what may be read besides the system's libraries; absent paths are passed over
	Hosts   []string // names, besides localhost, for the private loopback
	Private []string // empty folders, besides /tmp and /var/tmp, for a private root; see CanBePrivate
	Limits  Limits
	// OnIdle is told every second, in a sandbox, for how long the processes have done nothing but wait.
	OnIdle func(time.Duration) `json:"-"`
}

// MaxPrivate bounds a command's private folders, which are held in memory.
const MaxPrivate = 4

// CanBePrivate reports whether a folder lies apart from what the sandbox itself provides.
func CanBePrivate(folder string) bool {
	inner, absolute := strings.CutPrefix(folder, "/")
	top, _, _ := strings.Cut(inner, "/")
	return absolute && fs.ValidPath(inner) && len(inner) < 200 && !strings.Contains(inner, "\x00") &&
		!slices.Contains(strings.Fields(". bin dev etc lib lib64 nix proc sbin sys tmp usr"), top)
}

// private lists the folders of a private root that may be written, each before what is in it.
func (c Command) private() []string {
	asked := slices.DeleteFunc(slices.Clone(c.Private), func(folder string) bool { return !CanBePrivate(folder) })
	all := append(asked[:min(len(asked), MaxPrivate)], "/dev/shm", "/var/tmp")
	slices.Sort(all)
	return slices.Compact(all)
}

// Limits bound a run. A zero field takes its default.
type Limits struct {
	Time      time.Duration // 10 minutes
	Memory    int64         // bytes in all processes; 4 GB
	Disk      int64         // bytes in the scratch folder; 4 GB, and at most half of the free space
	Output    int64         // bytes printed; 32 MB
	Processes int           // with their threads; 1,024
}

func (l Limits) orDefault() Limits {
	return Limits{cmp.Or(l.Time, 10*time.Minute), cmp.Or(l.Memory, 4<<30), cmp.Or(l.Disk, 4<<30),
		cmp.Or(l.Output, 32<<20), cmp.Or(l.Processes, 1024)}
}

// Result is how a command ended.
type Result struct {
	Exit int // its exit status, or -1 when it was killed
	// Stopped names the limit that ended it, as in "the time limit of 10m0s".
	Stopped  string
	TimedOut bool   // that limit was the one on time
	Output   string // the end of what it printed, which is untrusted
}

// ErrUnavailable reports that this system cannot confine a program.
var ErrUnavailable = errors.New("there is no sandbox here")

// Sandbox runs commands. Its zero value is ready, and it is safe for concurrent use.
type Sandbox struct {
	// Unconfined lets commands run with only their time and output limited
	// where there is no sandbox. Where there is one, it changes nothing.
	Unconfined bool

	noNamespaces atomic.Bool // the kernel has refused them
	landlockABI  int         // to use the rules of an older kernel; zero for this one's
}

// Run runs the command and returns once it and its descendants are dead. An
// error means that it could not be started, or that ctx ended.
func (s *Sandbox) Run(ctx context.Context, c Command) (Result, error) {
	c.Limits, c.Dir = c.Limits.orDefault(), cmp.Or(c.Dir, c.Scratch)
	switch err := Available(); {
	case err == nil:
		return s.confine(ctx, c)
	case s.Unconfined:
		return unconfined(ctx, c)
	default:
		return Result{}, err
	}
}

// PrivateNetwork reports whether commands get a loopback of their own.
func (s *Sandbox) PrivateNetwork(ctx context.Context) bool { return s.probe(ctx).Namespaces }

// Status says what the sandbox can do on this system.
type Status struct {
	Available  bool
	Namespaces bool   // tests get a private loopback, /tmp and /proc
	Detail     string // one line for a person
}

// Probe runs a trivial command to learn how well the sandbox works.
func Probe(ctx context.Context) Status { return new(Sandbox).probe(ctx) }

func (s *Sandbox) probe(ctx context.Context) Status {
	if err := Available(); err != nil {
		return Status{Detail: err.Error()}
	}
	scratch, err := NewScratch()
	if err != nil {
		return Status{Detail: err.Error()}
	}
	defer os.RemoveAll(scratch)
	result, err := s.Run(ctx, Command{Args: []string{"/bin/sh", "-c", ":"}, Scratch: scratch})
	switch {
	case err != nil:
		return Status{Detail: err.Error()}
	case result.Exit != 0:
		return Status{Detail: "a shell failed in the sandbox: " + result.Output}
	case s.noNamespaces.Load():
		return Status{Available: true, Detail: "Landlock and seccomp; user namespaces are denied, so tests can open no socket"}
	}
	return Status{Available: true, Namespaces: true, Detail: "Landlock, seccomp and namespaces"}
}
