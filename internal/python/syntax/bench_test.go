package syntax

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// BenchmarkParse parses django's package, and reports speed by CPU time.
func BenchmarkParse(b *testing.B) {
	var files [][]byte
	size := 0
	root := filepath.Join(os.Getenv("SENTINEL_BENCH_MATERIAL"), "django", "django")
	err := filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
		if err == nil && strings.HasSuffix(path, ".py") {
			var src []byte
			src, err = os.ReadFile(path)
			files, size = append(files, src), size+len(src)
		}
		return err
	})
	if err != nil {
		b.Fatalf("set SENTINEL_BENCH_MATERIAL to the folder that holds django: %v", err)
	}
	start := cpuSeconds()
	for b.Loop() {
		for _, src := range files {
			if _, err := Parse(src); err != nil {
				b.Fatal(err)
			}
		}
	}
	b.ReportMetric(float64(size*b.N)/1e6/(cpuSeconds()-start), "MB/cpu-s")
}

func cpuSeconds() float64 {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return float64(usage.Utime.Nano()+usage.Stime.Nano()) / 1e9
}
