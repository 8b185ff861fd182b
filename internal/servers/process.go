package servers

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// patience bounds a start, which may replay a long log, and a stop.
const patience = 2 * time.Minute

// process is a program to run in a session of its own, so that an interrupt at
// the terminal reaches Sentinel first.
type process struct {
	options Options
	args    []string
	stdin   string
	log     string              // the file's name, without its extension
	account *syscall.Credential // nil to stay who we are
	needs   []string            // the folders that the account must reach
}

func (p process) start() (<-chan error, error) {
	log, err := openLog(filepath.Join(p.options.dir(), p.log+".log"))
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd := exec.Command(p.args[0], p.args[1:]...)
	cmd.Dir, cmd.Env = "/", []string{"PATH=/usr/bin:/bin", "LC_ALL=C", "TZ=UTC"}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(p.stdin), log, log
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Credential: p.account}
	if p.options.Disposable {
		dieWithParent(cmd.SysProcAttr)
	}
	started, exited := make(chan error), make(chan error, 1)
	go func() {
		// The thread is never unlocked: it may get a mount namespace, and it is the parent that a disposable server dies with.
		runtime.LockOSThread()
		err := p.openWay()
		if err == nil {
			err = cmd.Start()
		}
		if started <- err; err == nil {
			exited <- cmd.Wait()
		}
	}()
	return exited, <-started
}

// openLog appends to the log, after setting it aside if it has grown large.
func openLog(file string) (*os.File, error) {
	if info, err := os.Stat(file); err == nil && info.Size() > 10<<20 {
		_ = os.Rename(file, file+".old") // a failure only leaves the log long
	}
	return os.OpenFile(file, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
}

// openWay lets the account reach its folders, without opening anyone else's to it.
func (p process) openWay() error {
	if p.account == nil || len(closedAbove(p.needs)) == 0 || showOnly(p.needs) == nil {
		return nil
	}
	home, _ := filepath.EvalSymlinks(p.options.Home)
	personal, _ := os.UserHomeDir()
	for closed := closedAbove(p.needs); len(closed) > 0; closed = closedAbove(p.needs) {
		dir := closed[0]
		if dir == personal || dir != home && dir != filepath.Join(home, "servers") {
			return fmt.Errorf("it does not run as root, and %s is closed to other users: run Sentinel as another user, "+
				"or set SENTINEL_HOME=/var/lib/sentinel and SENTINEL_TOOLS=/opt/sentinel", dir)
		}
		if err := os.Chmod(dir, 0o711); err != nil {
			return err
		}
	}
	return nil
}

// closedAbove gives, for each folder that other users cannot reach, the highest folder in their way.
func closedAbove(dirs []string) (closed []string) {
	for _, dir := range dirs {
		highest := ""
		for dir = filepath.Dir(dir); dir != "/"; dir = filepath.Dir(dir) {
			if info, err := os.Stat(dir); err == nil && info.Mode()&0o001 == 0 {
				highest = dir
			}
		}
		if highest != "" {
			closed = append(closed, highest)
		}
	}
	return closed
}

// unprivileged is the account that a server runs as when we are root.
func unprivileged() (*syscall.Credential, error) {
	if os.Geteuid() != 0 {
		return nil, nil
	}
	account, err := user.Lookup("postgres")
	if err != nil {
		account, err = user.Lookup("nobody")
	}
	if err != nil {
		return nil, errors.New("it does not run as root, and there is no user postgres or nobody: run Sentinel as another user")
	}
	uid, uidErr := strconv.ParseUint(account.Uid, 10, 32)
	gid, gidErr := strconv.ParseUint(account.Gid, 10, 32)
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}, errors.Join(uidErr, gidErr)
}

var errStopped = errors.New("it stopped")

// await polls until done, unless the process exits first.
func await(ctx context.Context, exited <-chan error, done func() bool) error {
	ctx, cancel := context.WithTimeoutCause(ctx, patience, errors.New("it took too long"))
	defer cancel()
	for !done() {
		select {
		case err := <-exited:
			return errors.Join(errStopped, err)
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(25 * time.Millisecond):
		}
	}
	return nil
}

func tail(file string) string {
	content, _ := os.ReadFile(file)
	lines := strings.Split(strings.TrimSpace(string(content)), "\n")
	return strings.Join(lines[max(0, len(lines)-8):], "\n")
}
