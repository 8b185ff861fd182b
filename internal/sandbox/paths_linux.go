package sandbox

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/landlock-lsm/go-landlock/landlock"
	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"
)

// systemPaths are the programs, libraries and public tables that any command
// may read. Applications and their secrets live in the rest of /etc and /usr.
func systemPaths() []string {
	return strings.Fields(`/bin /sbin /lib /lib64 /nix/store
		/usr/bin /usr/sbin /usr/lib /usr/lib64 /usr/libexec /usr/include /usr/share
		/usr/local/bin /usr/local/lib /usr/local/include /usr/local/share
		/etc/ld.so.cache /etc/alternatives /etc/localtime /etc/timezone /etc/mime.types /etc/os-release /etc/debian_version
		/etc/protocols /etc/services /etc/fonts /etc/ssl/certs /etc/ssl/openssl.cnf /etc/pki/ca-trust /etc/pki/tls/certs`)
}

func devices() []string {
	return []string{"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom"}
}

// restrictPaths puts the calling thread in a Landlock domain, which also keeps
// it from tracing or signalling any process outside.
func restrictPaths(o order) error {
	write := []string{o.Scratch}
	if o.Namespaces {
		o.Read, write = []string{"/"}, append(o.private(), o.Scratch, "/tmp") // that root holds nothing else
	}
	rules := []landlock.Rule{landlock.RWFiles(devices()...).WithIoctlDev(), writable(write, o.LandlockABI)}
	for _, path := range o.Read {
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			rules = append(rules, landlock.RODirs(path))
		} else if err == nil {
			rules = append(rules, landlock.ROFiles(path))
		}
	}
	config := landlock.V11.BestEffort()
	config.HandledAccessNet = 0 // the network is private, or seccomp denies every socket
	ruleset, _, err := config.NewRulesetFD(rules...)
	if err == nil {
		defer unix.Close(ruleset)
		err = ll.LandlockRestrictSelf(ruleset, 0) // fails for the -1 that stands for no rules
	}
	if err != nil {
		return fmt.Errorf("apply Landlock: %w", err)
	}
	return nil
}

func writable(dirs []string, abi int) landlock.Rule {
	if abi < 2 {
		return landlock.RWDirs(dirs...) // asking for moves between folders would void the rules
	}
	return landlock.RWDirs(dirs...).WithRefer()
}

// unprivileged makes root's command run as nobody. If what it is given is
// closed to nobody, it keeps the one capability that passes file modes, which
// Landlock overrules.
func unprivileged(closed bool) *syscall.SysProcAttr {
	if os.Geteuid() != 0 {
		return nil
	}
	attr := &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	if closed {
		const noSetuidFixup = 1 << 2 // the capability must hold between setuid and exec, which drops the others
		_ = unix.Prctl(unix.PR_SET_SECUREBITS, noSetuidFixup, 0, 0, 0)
		attr.AmbientCaps = []uintptr{unix.CAP_DAC_READ_SEARCH}
		if held, _ := unix.PrctlRetInt(unix.PR_CAPBSET_READ, unix.CAP_DAC_READ_SEARCH, 0, 0, 0); held != 1 {
			attr.AmbientCaps = []uintptr{unix.CAP_DAC_OVERRIDE} // all that a default container grants
		}
	}
	return attr
}

// isClosed reports whether other users cannot get at the command's files: they
// were made under a strict umask or, without a private root, lie below a folder such as /root.
func isClosed(o order) bool {
	closed := func(path string) bool {
		info, err := os.Stat(path)
		return err == nil && info.Mode()&0o005 == 0
	}
	shutIn := func(path string) bool {
		for dir := filepath.Dir(path); !o.Namespaces && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			if closed(dir) {
				return true
			}
		}
		return false
	}
	return slices.ContainsFunc(o.Read, closed) || slices.ContainsFunc(o.Read, shutIn) || shutIn(o.Scratch)
}
