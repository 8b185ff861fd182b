package sandbox

import (
	"bytes"
	"fmt"
	"os"
	"slices"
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
// Until then it tells how long they have been idle.
func watchProcesses(limits Limits, tell func(idle time.Duration)) string {
	var seen activity
	for {
		time.Sleep(time.Second / samplesPerSecond)
		var memory int64
		var threads int
		all := processes()
		for _, p := range all {
			memory, threads = memory+p.memory, threads+p.threads
		}
		if seen.add(all) {
			tell(seen.idle)
		}
		switch {
		case threads > limits.Processes:
			return fmt.Sprintf("the limit of %d processes", limits.Processes)
		case memory > limits.Memory:
			return "the memory limit of " + megabytes(limits.Memory)
		}
	}
}

const samplesPerSecond = 5

// activity tells waiting from work. On a busy machine, work may get little time but is always ready for it.
type activity struct {
	samples, ready int // within this second
	ticks          int // at its start
	idle           time.Duration
}

// add takes a sample, and reports whether that ends a second.
func (a *activity) add(all []process) bool {
	const pollingTicks = 2 // in a second: what an idle server, or a loop that waits for one, uses
	if a.samples++; slices.ContainsFunc(all, func(p process) bool { return p.ready }) {
		a.ready++
	}
	if a.samples < samplesPerSecond {
		return false
	}
	next := activity{}
	for _, p := range all {
		next.ticks += p.ticks
	}
	if used := next.ticks - a.ticks; used >= 0 && used <= pollingTicks && 2*a.ready < a.samples {
		next.idle = a.idle + time.Second
	}
	*a = next
	return true
}

type process struct {
	dir     string // in /proc
	memory  int64
	threads int
	ticks   int  // of processor time, with that of its dead children
	ready   bool // it runs, or waits only for a processor or a disk
}

// processes lists the others of our namespace, or else of our group.
func processes() (all []process) {
	const stateField, groupField, timeFields, threadsField, pagesField = 0, 2, 11, 17, 21 // of /proc/PID/stat, after the name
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
			p := process{dir: "/proc/" + entry.Name(), memory: pages * int64(os.Getpagesize()), threads: threads, ready: strings.ContainsAny(fields[stateField], "RD")}
			for _, field := range fields[timeFields : timeFields+4] {
				ticks, _ := strconv.Atoi(field)
				p.ticks += ticks
			}
			all = append(all, p)
		}
	}
	return all
}
