package sandbox

import (
	"os"
	"strings"
	"unsafe"

	"github.com/elastic/go-seccomp-bpf/arch"
	"golang.org/x/sys/unix"
)

// The offsets of struct seccomp_data on a little-endian processor.
const (
	callOffset      = 0
	archOffset      = 4
	argumentsOffset = 16
)

// restrictCalls puts the calling thread under a seccomp filter.
func restrictCalls(o order) error {
	native, err := arch.GetInfo("")
	if err != nil {
		return err
	}
	filter := assemble(native, rules(o.Namespaces, o.LandlockABI))
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	if _, _, errno := unix.Syscall(unix.SYS_PRCTL, unix.PR_SET_SECCOMP, unix.SECCOMP_MODE_FILTER, uintptr(unsafe.Pointer(&program))); errno != 0 {
		return os.NewSyscallError("apply seccomp", errno)
	}
	return nil
}

// assemble writes the filter itself because the library's lets another
// architecture's calls through. Calls newer than the rules do not exist.
func assemble(native *arch.Info, rules []rule) []unix.SockFilter {
	filter := []unix.SockFilter{
		load(archOffset), jump(unix.BPF_JEQ, uint32(native.ID), 1, 0), answer(unix.ENOSYS),
		load(callOffset), jump(unix.BPF_JGT, unix.SYS_MSEAL, 0, 1), answer(unix.ENOSYS),
	}
	for _, r := range rules {
		body := append(r.when.test(), answer(r.errno))
		for name := range strings.FieldsSeq(r.calls) {
			if call, ok := native.SyscallNames[name]; ok {
				filter = append(append(filter, load(callOffset), jump(unix.BPF_JEQ, uint32(call), 0, len(body))), body...)
			}
		}
	}
	return append(filter, unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW})
}

// test skips the instruction that follows it when the argument is allowed.
func (c *condition) test() []unix.SockFilter {
	if c == nil {
		return nil
	}
	code := []unix.SockFilter{load(argumentsOffset + 8*c.argument), {Code: unix.BPF_ALU | unix.BPF_AND | unix.BPF_K, K: c.mask}}
	for i, value := range c.allowed {
		code = append(code, jump(unix.BPF_JEQ, value, len(c.allowed)-i, 0))
	}
	return code
}

func load(offset int) unix.SockFilter {
	return unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: uint32(offset)}
}

func jump(comparison uint16, value uint32, ifTrue, ifFalse int) unix.SockFilter {
	return unix.SockFilter{Code: unix.BPF_JMP | comparison | unix.BPF_K, K: value, Jt: uint8(ifTrue), Jf: uint8(ifFalse)}
}

func answer(errno unix.Errno) unix.SockFilter {
	return unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ERRNO | uint32(errno)}
}
