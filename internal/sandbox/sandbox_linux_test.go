package sandbox

import (
	"context"
	"errors"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/gofrs/flock"

	"sentinel/internal/config"
	"sentinel/internal/toolchain"
)

func TestMain(m *testing.M) {
	Main()
	os.Exit(m.Run())
}

// inBothModes runs a test with namespaces, where the kernel allows, and without.
func inBothModes(t *testing.T, test func(*testing.T, *Sandbox)) {
	for name, without := range map[string]bool{"best": false, "no namespaces": true} {
		t.Run(name, func(t *testing.T) {
			var s Sandbox
			s.noNamespaces.Store(without)
			test(t, &s)
		})
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func python(t *testing.T, source string, args ...string) Command {
	path := must(toolchain.New(config.Default().Tools, false).Python(t.Context()))
	interpreter, _ := toolchain.InterpreterAt(path)
	scratch := must(NewScratch())
	t.Cleanup(func() { _ = Remove(scratch) })
	return Command{Args: append([]string{path, "-S", "-c", source}, args...), Scratch: scratch, Read: interpreter.Folders()}
}

func TestHostileCodeReachesNothing(t *testing.T) {
	t.Setenv("SANDBOX_TEST_SECRET", "1")
	inBothModes(t, func(t *testing.T, s *Sandbox) {
		outside, readable := must(os.MkdirTemp("", "outside")), t.TempDir()
		defer os.RemoveAll(outside)
		secret, library := filepath.Join(outside, "secret"), filepath.Join(readable, "library")
		for _, file := range []string{secret, library} { // open to all, so that only the sandbox protects them
			if err := errors.Join(os.WriteFile(file, []byte("text"), 0o666), os.Chmod(file, 0o666), os.Chmod(filepath.Dir(file), 0o777)); err != nil {
				t.Fatal(err)
			}
		}
		listener := must(net.Listen("tcp", "127.0.0.1:0"))
		defer listener.Close()
		defer must(net.Listen("unix", outside+"/socket")).Close()
		defer must(net.Listen("unix", "@"+outside)).Close()
		_ = os.Chmod(outside+"/socket", 0o777)

		c := python(t, string(must(os.ReadFile("testdata/hostile.py"))),
			outside, readable, strconv.Itoa(listener.Addr().(*net.TCPAddr).Port), strconv.Itoa(os.Getpid()))
		c.Read = append(c.Read, readable)
		if result := must(s.Run(t.Context(), c)); result.Output != "done\n" || result.Exit != 0 {
			t.Errorf("got %+v", result)
		}
		for _, file := range []string{secret, library} {
			if info := must(os.Stat(file)); info.Mode() != 0o666 || info.Size() != 4 {
				t.Errorf("%s is now %v, of %d bytes", file, info.Mode(), info.Size())
			}
		}
		if made := must(ReadFile(c.Scratch, "made", 100)); string(made) != "text" {
			t.Errorf("the scratch file holds %q", made)
		}
		if _, err := ReadFile(c.Scratch, "soft", 100); err == nil {
			t.Error("ReadFile followed a link out of the scratch folder")
		}
	})
}

func TestOrdinaryCodeWorks(t *testing.T) {
	const source = `
import asyncio, os, shutil, sqlite3, subprocess, sys, threading
os.makedirs("a/b"); open("a/f", "w").close(); os.rename("a/f", "a/b/f"); shutil.copytree("a", "c")
sqlite3.connect("db").execute("create table t (x)")
asyncio.run(asyncio.sleep(0)); threading.Thread().start()
print(subprocess.check_output("echo hi 2>/dev/null", shell=True, start_new_session=True).decode(), end="")
sys.exit(3)`
	inBothModes(t, func(t *testing.T, s *Sandbox) {
		if result := must(s.Run(t.Context(), python(t, source))); result != (Result{Exit: 3, Output: "hi\n"}) {
			t.Errorf("got %+v", result)
		}
	})
}

func TestPrivateFoldersAreEmptyAndEndWithTheRun(t *testing.T) {
	var s Sandbox
	const source = `
import os
for folder in "/var/tmp", "/sentinel-data/logs", "/etc", "/usr/lib", "/":
    try: print(os.listdir(folder) == [], open(folder + "/sentinel-made", "w").write("x"), end=" ")
    except OSError: print("denied", end=" ")`
	want := map[bool]string{true: "True 1 True 1 denied denied denied ", false: strings.Repeat("denied ", 5)}[s.PrivateNetwork(t.Context())]
	for range 2 {
		command := python(t, source)
		command.Private = []string{"/sentinel-data/logs", "/etc", "/", "/usr/lib", "/var/../usr/lib"}
		if result := must(s.Run(t.Context(), command)); result.Output != want {
			t.Errorf("got %+v", result)
		}
	}
}

func TestFilesMadeUnderAStrictUmaskCanBeRead(t *testing.T) {
	inBothModes(t, func(t *testing.T, s *Sandbox) {
		dir := t.TempDir()
		if err := errors.Join(os.Chmod(dir, 0o700), os.WriteFile(dir+"/library", []byte("text"), 0o600)); err != nil {
			t.Fatal(err)
		}
		c := python(t, "import sys; print(open(sys.argv[1]).read())", dir+"/library")
		c.Read = append(c.Read, dir)
		if result := must(s.Run(t.Context(), c)); result.Output != "text\n" {
			t.Errorf("got %+v", result)
		}
	})
}

func TestRulesForOlderKernels(t *testing.T) {
	const source = `
import os, subprocess
open("f", "w").write("kept"); subprocess.run(["/bin/true"], check=True)
for attempt in lambda: os.open("f", os.O_RDONLY | os.O_TRUNC), lambda: os.truncate("f", 0), lambda: os.kill(os.getpid(), 0):
    try: attempt(); print("worked")
    except OSError: pass
print(open("f").read())`
	s := Sandbox{landlockABI: 2}
	s.noNamespaces.Store(true)
	if result := must(s.Run(t.Context(), python(t, source))); result.Output != "kept\n" {
		t.Errorf("got %+v", result)
	}
}

func TestUnconfinedRunsAreStillLimited(t *testing.T) {
	t.Setenv("SANDBOX_TEST_SECRET", "1")
	c := python(t, "import os, sys\nwhile 'SANDBOX_TEST_SECRET' not in os.environ: print('x' * 9999)")
	c.Limits = Limits{Output: 1 << 20}.orDefault()
	if result := must(unconfined(t.Context(), c)); result.Stopped != "the output limit of 1 MB" {
		t.Errorf("stopped by %q", result.Stopped)
	}
}

func TestLoopbackWorksExactlyWithNamespaces(t *testing.T) {
	const source = `
import multiprocessing, socket
server = socket.create_server(("localhost", 0)); socket.create_connection(server.getsockname()); multiprocessing.Lock()
local = socket.socket(socket.AF_UNIX); local.bind("s"); local.listen(); socket.socket(socket.AF_UNIX).connect("s")`
	status := Probe(t.Context())
	result := must(new(Sandbox).Run(t.Context(), python(t, source)))
	if !status.Available || status.Namespaces != (result.Exit == 0) {
		t.Errorf("%+v, but got %+v", status, result)
	}
}

func TestLimits(t *testing.T) {
	inBothModes(t, func(t *testing.T, s *Sandbox) {
		for _, c := range []struct {
			source, want string
			limits       Limits
		}{
			{"", "time limit", Limits{Time: 300 * time.Millisecond}},
			{"while True: print('x' * 9999)", "output limit", Limits{Output: 1 << 20}},
			{"for _ in range(5): os.fork()", "16 processes", Limits{Processes: 16}},
			{"os.fork(); held = b'x' * (40 << 20)", "memory limit", Limits{Memory: 64 << 20}},
			{"for i in range(300): open(str(i), 'w')", "disk limit", Limits{Disk: 1 << 20}},
			{"held = [open('f', 'w') for _ in range(3) if not os.path.exists('f') or not os.remove('f')]; [f.write('x' * 700000) for f in held]", "disk limit", Limits{Disk: 1 << 20}},
		} {
			command := python(t, "import os, time\ntry:\n pass\n "+c.source+"\nfinally: time.sleep(60)")
			command.Limits = c.limits
			if result := must(s.Run(t.Context(), command)); !strings.Contains(result.Stopped, c.want) || len(result.Output) > keptOutput {
				t.Errorf("%q was stopped by %q, with %d bytes of output", c.source, result.Stopped, len(result.Output))
			}
		}
	})
}

func TestWaitingIsToldFromWork(t *testing.T) {
	inBothModes(t, func(t *testing.T, s *Sandbox) {
		t.Parallel()
		ctx, stop := context.WithTimeout(t.Context(), time.Minute)
		defer stop()
		command := python(t, "import time; time.sleep(600)")
		command.OnIdle = func(idle time.Duration) {
			if idle > time.Second {
				stop()
			}
		}
		if _, err := s.Run(ctx, command); !errors.Is(err, context.Canceled) {
			t.Errorf("a sleeper was never idle: %v", err)
		}
		command = python(t, "import os, time\nif os.fork(): os.wait()\nelse:\n    end = time.time() + 2.5\n    while time.time() < end: pass")
		command.OnIdle = func(idle time.Duration) {
			if idle > time.Second {
				t.Errorf("one whose child works was idle for %s", idle)
			}
		}
		must(s.Run(t.Context(), command))
	})
}

// daemon holds a lock for as long as its detached grandchild lives.
const daemon = `
import fcntl, os, sys, time
lock = open("lock", "w"); fcntl.flock(lock, fcntl.LOCK_EX)
if os.fork() == 0:
    os.setsid(); os.fork() and os._exit(0)
    open("ready", "w"); time.sleep(600)
while not os.path.exists("ready"): time.sleep(0.01)
time.sleep(int(sys.argv[1]))`

func awaitDaemon(scratch string) {
	for range 6000 {
		if _, err := os.Stat(filepath.Join(scratch, "ready")); err == nil {
			return
		}
		time.Sleep(10 * time.Millisecond)
	}
}

func requireDead(t *testing.T, scratch string) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	lock := flock.New(filepath.Join(scratch, "lock"), flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); err != nil {
		t.Errorf("a descendant lives on: %v", err)
	}
}

func TestDescendantsDie(t *testing.T) {
	inBothModes(t, func(t *testing.T, s *Sandbox) {
		ends := python(t, daemon, "0")
		must(s.Run(t.Context(), ends))
		requireDead(t, ends.Scratch)

		cancelled := python(t, daemon, "600")
		ctx, cancel := context.WithCancel(t.Context())
		go func() { awaitDaemon(cancelled.Scratch); cancel() }()
		if _, err := s.Run(ctx, cancelled); !errors.Is(err, context.Canceled) {
			t.Errorf("a cancelled run gave %v", err)
		}
		requireDead(t, cancelled.Scratch)
	})
}

func TestDescendantsDieWithTheCaller(t *testing.T) {
	inBothModes(t, func(t *testing.T, s *Sandbox) {
		c := python(t, daemon, "600")
		if scratch := os.Getenv("SANDBOX_TEST_CALLER"); scratch != "" {
			_ = Remove(c.Scratch)
			c.Scratch = scratch
			must(s.Run(t.Context(), c))
			return
		}
		caller := exec.Command(os.Args[0], "-test.run", "^"+t.Name()+"$")
		caller.Env = append(os.Environ(), "SANDBOX_TEST_CALLER="+c.Scratch)
		if err := caller.Start(); err != nil {
			t.Fatal(err)
		}
		awaitDaemon(c.Scratch)
		_ = errors.Join(caller.Process.Kill(), caller.Wait())
		requireDead(t, c.Scratch)
	})
}

func TestReadFileRefusesPipesAndLargeFiles(t *testing.T) {
	dir := t.TempDir()
	if err := errors.Join(syscall.Mkfifo(dir+"/pipe", 0o600), os.WriteFile(dir+"/large", make([]byte, 11), 0o600)); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"pipe", "large"} {
		if _, err := ReadFile(dir, name, 10); err == nil {
			t.Errorf("read %s", name)
		}
	}
}
