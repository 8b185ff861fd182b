package sandbox

import "golang.org/x/sys/unix"

// rule answers system calls without making them.
type rule struct {
	calls string     // names, apart by spaces; those that this processor lacks are passed over
	errno unix.Errno // zero pretends that the call worked
	when  *condition // nil for always
}

// condition holds when the masked low word of an argument is none of the values.
type condition struct {
	argument int
	mask     uint32
	allowed  []uint32
}

func unless(argument int, allowed ...uint32) *condition {
	return &condition{argument, ^uint32(0), allowed}
}

// rules lists what no command may do, and what it may not do when it shares
// the host's network, processes and mounts.
func rules(namespaces bool, landlockABI int) []rule {
	const newNamespaces = unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWNET |
		unix.CLONE_NEWIPC | unix.CLONE_NEWUTS | unix.CLONE_NEWCGROUP
	always := []rule{
		{"io_uring_setup io_uring_enter io_uring_register clone3", unix.ENOSYS, nil},
		{"ptrace process_vm_readv process_vm_writev process_madvise process_mrelease pidfd_getfd kcmp move_pages migrate_pages", unix.EPERM, nil},
		{"unshare setns mount umount2 pivot_root chroot open_tree move_mount fsopen fsmount fspick mount_setattr", unix.EPERM, nil},
		{"bpf perf_event_open userfaultfd keyctl add_key request_key syslog open_by_handle_at fanotify_init modify_ldt", unix.EPERM, nil},
		{"clone", unix.EPERM, &condition{0, newNamespaces, []uint32{0}}},
	}
	if namespaces {
		return append(always, rule{"socket socketpair", unix.EAFNOSUPPORT, unless(0, unix.AF_UNIX, unix.AF_INET, unix.AF_INET6, unix.AF_NETLINK)})
	}
	return append(append(always, sharedHostRules()...), oldLandlockRules(landlockABI)...)
}

func sharedHostRules() []rule {
	const fionread, fionbio, fionclex, fioclex = 0x541b, 0x5421, 0x5450, 0x5451
	return []rule{
		{"socket", unix.EACCES, nil},
		// A datagram pair could still send to a socket of the host.
		{"socketpair", unix.EACCES, &condition{1, 0xf, []uint32{unix.SOCK_STREAM}}},
		{"socketpair", unix.EACCES, unless(0, unix.AF_UNIX)},
		// Every descendant stays in the process group that is killed at the end.
		{"setsid setpgid", 0, nil},
		// Landlock does not cover a file's mode, times and attributes.
		{"chmod fchmod fchmodat fchmodat2 chown fchown lchown fchownat utime utimes futimesat utimensat", 0, nil},
		{"setxattr lsetxattr fsetxattr removexattr lremovexattr fremovexattr getxattr lgetxattr", unix.ENOTSUP, nil},
		{"ioctl", unix.ENOTTY, unless(1, fionread, fionbio, fionclex, fioclex)},
		{"shmget shmat shmctl semget semop semtimedop semctl msgget msgsnd msgrcv msgctl mq_open mq_unlink", unix.EPERM, nil},
		{"setpriority ioprio_set inotify_add_watch", unix.EPERM, nil},
		{"prlimit64 sched_setaffinity sched_setscheduler sched_setparam sched_setattr", unix.EPERM, unless(0, 0)},
	}
}

// oldLandlockRules make up for what older kernels' Landlock leaves open.
func oldLandlockRules(abi int) []rule {
	var extra []rule
	if abi < 6 { // signals
		extra = append(extra,
			rule{"kill tkill tgkill rt_sigqueueinfo rt_tgsigqueueinfo pidfd_send_signal", unix.EPERM, nil},
			rule{"fcntl", unix.EPERM, unless(1, unix.F_DUPFD, unix.F_DUPFD_CLOEXEC, unix.F_GETFD, unix.F_SETFD, unix.F_GETFL, unix.F_SETFL,
				unix.F_GETLK, unix.F_SETLK, unix.F_SETLKW)})
	}
	if abi < 3 { // truncation
		writesToTruncate := []uint32{unix.O_RDONLY, unix.O_WRONLY, unix.O_RDWR, unix.O_WRONLY | unix.O_TRUNC, unix.O_RDWR | unix.O_TRUNC}
		extra = append(extra,
			rule{"truncate openat2", unix.ENOSYS, nil},
			rule{"open", unix.EACCES, &condition{1, unix.O_ACCMODE | unix.O_TRUNC, writesToTruncate}},
			rule{"openat", unix.EACCES, &condition{2, unix.O_ACCMODE | unix.O_TRUNC, writesToTruncate}})
	}
	return extra
}
