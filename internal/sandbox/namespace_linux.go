package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// tree is a detached copy of a mount.
type tree struct {
	fd  int
	dir bool
}

// isolate gives this process, the first of fresh namespaces, a loopback and a
// root that holds only what the command may see, each at its usual path.
func isolate(c Command) error {
	defer unix.Umask(unix.Umask(0o022))
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return fmt.Errorf("make mounts private: %w", err)
	}
	trees, err := cloneTrees(c)
	if err != nil {
		return err
	}
	// The scratch folder is cloned by now, so its path is free to hold the new root.
	if err := errors.Join(mountNew("tmpfs", c.Scratch, "mode=755"), os.Chdir(c.Scratch)); err != nil {
		return err
	}
	if err := furnish(trees, c); err != nil {
		return err
	}
	if err := unix.PivotRoot(".", "."); err != nil {
		return fmt.Errorf("change root: %w", err)
	}
	return errors.Join(unix.Unmount(".", unix.MNT_DETACH), os.Chdir("/"),
		unix.MountSetattr(unix.AT_FDCWD, "/", 0, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY}),
		unix.Sethostname([]byte("localhost")), raiseLoopback())
}

func cloneTrees(c Command) (map[string]tree, error) {
	trees := map[string]tree{}
	for _, path := range slices.Concat(c.Read, devices(), []string{c.Scratch}) {
		info, err := os.Stat(path)
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
			continue
		} else if err != nil {
			return nil, err
		}
		attr := unix.MountAttr{Attr_set: unix.MOUNT_ATTR_NOSUID | unix.MOUNT_ATTR_RDONLY}
		if path == c.Scratch {
			attr.Attr_set = unix.MOUNT_ATTR_NOSUID | unix.MOUNT_ATTR_NODEV
		}
		fd, err := unix.OpenTree(unix.AT_FDCWD, path, unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|unix.AT_RECURSIVE)
		if err == nil {
			err = unix.MountSetattr(fd, "", unix.AT_EMPTY_PATH|unix.AT_RECURSIVE, &attr)
		}
		if err != nil {
			return nil, fmt.Errorf("bind %s: %w", path, err)
		}
		trees[path] = tree{fd, info.IsDir()}
	}
	return trees, nil
}

// furnish fills the current folder, the root to be.
func furnish(trees map[string]tree, c Command) error {
	user := os.Geteuid()
	if user == 0 {
		user = nobody
	}
	var err error
	for _, folder := range c.private() { // while no link or tree can lead elsewhere
		err = errors.Join(err, mountNew("tmpfs", "."+folder, "mode=1777,size=256m"))
	}
	err = errors.Join(err,
		mountNew("proc", "proc", ""), mountNew("tmpfs", "tmp", "mode=1777,size=512m"),
		os.Symlink("/proc/self/fd", "dev/fd"), os.Symlink("fd/0", "dev/stdin"), os.Symlink("fd/1", "dev/stdout"), os.Symlink("fd/2", "dev/stderr"),
		os.Mkdir("etc", 0o755),
		os.WriteFile("etc/hosts", fmt.Appendf(nil, "127.0.0.1 localhost localhost.localdomain %s\n::1 localhost ip6-localhost\n", strings.Join(c.Hosts, " ")), 0o644),
		os.WriteFile("etc/nsswitch.conf", []byte("hosts: files\n"), 0o644),
		os.WriteFile("etc/passwd", fmt.Appendf(nil, "root:x:0:0::/:/bin/sh\nsandbox:x:%d:%[1]d::/tmp:/bin/sh\n", user), 0o644),
		os.WriteFile("etc/group", fmt.Appendf(nil, "root:x:0:\nsandbox:x:%d:\n", user), 0o644),
	)
	for _, path := range slices.Sorted(maps.Keys(trees)) { // a folder before what is in it
		err = errors.Join(err, trees[path].attach("."+path))
	}
	return err
}

func (t tree) attach(path string) error {
	defer unix.Close(t.fd)
	if _, err := os.Lstat(path); err != nil {
		if t.dir {
			err = os.MkdirAll(path, 0o755)
		} else {
			err = errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, nil, 0o644))
		}
		if err != nil {
			return err
		}
	}
	return os.NewSyscallError("mount "+path[1:], unix.MoveMount(t.fd, "", unix.AT_FDCWD, path, unix.MOVE_MOUNT_F_EMPTY_PATH|unix.MOVE_MOUNT_T_SYMLINKS))
}

func mountNew(kind, path, options string) error {
	if err := os.MkdirAll(path, 0o755); err != nil {
		return err
	}
	flags := uintptr(unix.MS_NOSUID | unix.MS_NODEV)
	if kind == "proc" {
		flags |= unix.MS_NOEXEC | unix.MS_RDONLY
	}
	return os.NewSyscallError("mount "+path, unix.Mount(kind, path, kind, flags, options))
}

func raiseLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP | unix.IFF_LOOPBACK | unix.IFF_RUNNING)
	return os.NewSyscallError("raise loopback", unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request))
}
