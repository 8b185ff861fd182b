package sandbox

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// setLimits sets the kernel's backstops, which hold between two looks of watch.
func setLimits(o order) error {
	processes := uint64(2 * o.Limits.Processes)
	if !o.Namespaces { // the user's other processes count too
		var host unix.Sysinfo_t
		_ = unix.Sysinfo(&host)
		processes += uint64(host.Procs)
	}
	for resource, most := range map[int]uint64{
		unix.RLIMIT_CORE: 0, unix.RLIMIT_NPROC: processes,
		unix.RLIMIT_FSIZE: uint64(o.Limits.Disk), unix.RLIMIT_DATA: uint64(max(2*o.Limits.Memory, 2<<30)),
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

// watch returns the name of the first limit that the command's processes pass together.
func watch(scratch string, limits Limits) string {
	const interval, looksPerDiskCheck = 200 * time.Millisecond, 15
	for look := 1; ; look++ {
		time.Sleep(interval)
		switch memory, threads := usage(); {
		case threads > limits.Processes:
			return fmt.Sprintf("the limit of %d processes", limits.Processes)
		case memory > limits.Memory:
			return "the memory limit of " + megabytes(limits.Memory)
		case look%looksPerDiskCheck == 0 && size(scratch) > limits.Disk:
			return "the disk limit of " + megabytes(limits.Disk)
		}
	}
}

// usage sums over the other processes of our namespace, or else of our group.
func usage() (memory int64, threads int) {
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
			count, _ := strconv.Atoi(fields[threadsField])
			pages, _ := strconv.ParseInt(fields[pagesField], 10, 64)
			memory, threads = memory+pages*int64(os.Getpagesize()), threads+count
		}
	}
	return memory, threads
}

func size(dir string) (total int64) {
	_ = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error {
		var stat unix.Stat_t
		if unix.Lstat(path, &stat) == nil {
			total += stat.Blocks * 512
		}
		return nil
	})
	return total
}
