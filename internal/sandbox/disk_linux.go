package sandbox

import (
	"io/fs"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"
)

// block is the least that a file counts for, since a disk also runs out of files.
const block = 4096

// diskLimit lowers the limit where it would let a command take more than half of the free space.
func diskLimit(scratch string, limit int64) int64 {
	var disk unix.Statfs_t
	if unix.Statfs(scratch, &disk) != nil || disk.Blocks == 0 {
		return limit
	}
	if spare := int64(disk.Bavail) * disk.Bsize / 2; spare < limit {
		return min(limit, size(scratch)+spare)
	}
	return limit
}

// watchDisk returns the name of the limit once the command's files pass it. It looks less often at a large folder.
func watchDisk(scratch string, limit int64) string {
	for pause := time.Duration(0); ; {
		time.Sleep(max(pause, 500*time.Millisecond))
		start := time.Now()
		if size(scratch)+unlinked() > limit {
			return "the disk limit of " + megabytes(limit)
		}
		pause = min(10*time.Since(start), 5*time.Second)
	}
}

func size(dir string) (total int64) {
	_ = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error {
		var stat unix.Stat_t
		if unix.Lstat(path, &stat) == nil {
			total += max(stat.Blocks*512, block)
		}
		return nil
	})
	return total
}

// unlinked sums the open files that have no name, such as those in which pytest captures output.
func unlinked() (total int64) {
	seen := map[[2]uint64]bool{}
	for _, p := range processes() {
		files, _ := filepath.Glob(p.dir + "/fd/*")
		for _, file := range files {
			var stat unix.Stat_t
			if unix.Stat(file, &stat) == nil && stat.Nlink == 0 && !seen[[2]uint64{stat.Dev, stat.Ino}] {
				seen[[2]uint64{stat.Dev, stat.Ino}], total = true, total+stat.Blocks*512
			}
		}
	}
	return total
}
