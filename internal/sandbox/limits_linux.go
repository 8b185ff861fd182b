package sandbox

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// setLimits sets the kernel's backstops, which hold between two measurements.
func setLimits(o order) error {
	tasks := uint64(2 * o.Limits.Processes)
	if !o.Namespaces { // the user's other processes count too
		var host unix.Sysinfo_t
		_ = unix.Sysinfo(&host)
		tasks += uint64(host.Procs)
	}
	for resource, most := range map[int]uint64{
		unix.RLIMIT_CORE: 0, unix.RLIMIT_NPROC: tasks,
		unix.RLIMIT_FSIZE: uint64(o.Limits.Disk) + block, unix.RLIMIT_DATA: uint64(max(2*o.Limits.Memory, 2<<30)),
	} {
		var limit syscall.Rlimit
		if err := syscall.Getrlimit(resource, &limit); err != nil {
			return err
		}
		most = min(most, limit.Max)
		if err := syscall.Setrlimit(resource, &syscall.Rlimit{Cur: most, Max: most}); err != nil {
			return fmt.Errorf("set resource limit %d: %w", resource, err)
		}
	}
	return nil
}

// watchProcesses returns the name of the first limit that the command's processes pass together.
func watchProcesses(limits Limits) string {
	for {
		time.Sleep(200 * time.Millisecond)
		var memory int64
		var threads int
		for _, p := range processes() {
			memory, threads = memory+p.memory, threads+p.threads
		}
		switch {
		case threads > limits.Processes:
			return fmt.Sprintf("the limit of %d processes", limits.Processes)
		case memory > limits.Memory:
			return "the memory limit of " + megabytes(limits.Memory)
		}
	}
}

type process struct {
	dir     string // in /proc
	memory  int64
	threads int
}

// processes lists the others of our namespace, or else of our group.
func processes() (all []process) {
	const groupField, threadsField, pagesField = 2, 17, 21 // of /proc/PID/stat, after the name
	self := strconv.Itoa(os.Getpid())
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if _, err := strconv.Atoi(entry.Name()); err != nil || entry.Name() == self {
			continue
		}
		stat, _ := os.ReadFile("/proc/" + entry.Name() + "/stat")
		fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
		if len(fields) > pagesField && (self == "1" || fields[groupField] == self) {
			threads, _ := strconv.Atoi(fields[threadsField])
			pages, _ := strconv.ParseInt(fields[pagesField], 10, 64)
			all = append(all, process{"/proc/" + entry.Name(), pages * int64(os.Getpagesize()), threads})
		}
	}
	return all
}
