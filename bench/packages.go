package main

import (
	"context"
	"os"
	"os/exec"
)

// packages runs the benchmarks that live beside the code they measure.
func (b *bench) packages(ctx context.Context) error {
	cmd := exec.CommandContext(ctx, "go", "test", "-p", "1", "-run", "^$", "-bench", ".", "-timeout", "2h", "./...")
	cmd.Env = append(os.Environ(), "SENTINEL_BENCH_MATERIAL="+b.material)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	return cmd.Run()
}
