package servers

import (
	"fmt"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

func dieWithParent(attr *syscall.SysProcAttr) { attr.Pdeathsig = syscall.SIGTERM }

// showOnly gives the calling thread a mount namespace in which the closed
// folders above dirs, such as /root, are open and hold nothing but dirs.
func showOnly(dirs []string) error {
	if err := unix.Unshare(unix.CLONE_NEWNS); err != nil {
		return err
	}
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_SLAVE, ""); err != nil {
		return err
	}
	unix.Umask(0o022) // the thread's own, since the unshare
	handles := map[string]*os.File{}
	for _, dir := range dirs {
		handle, err := os.Open(dir)
		if err != nil {
			return err
		}
		defer handle.Close()
		if len(closedAbove([]string{dir})) > 0 {
			handles[dir] = handle
		}
	}
	for closed := closedAbove(dirs); len(closed) > 0; closed = closedAbove(dirs) {
		if err := unix.Mount("tmpfs", closed[0], "tmpfs", unix.MS_NOSUID|unix.MS_NODEV, "mode=755,size=1m"); err != nil {
			return err
		}
	}
	for dir, handle := range handles {
		if err := os.MkdirAll(dir, 0o755); err != nil {
			return err
		}
		if err := unix.Mount(fmt.Sprintf("/proc/self/fd/%d", handle.Fd()), dir, "", unix.MS_BIND, ""); err != nil {
			return err
		}
	}
	return nil
}
