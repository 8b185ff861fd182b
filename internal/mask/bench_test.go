package mask_test

import (
	"os"
	"testing"

	"sentinel/internal/mask"
	"sentinel/internal/repo"
)

// BenchmarkLearn learns the folder that BENCH_REPO names, by default this project's.
func BenchmarkLearn(b *testing.B) {
	dir := os.Getenv("BENCH_REPO")
	if dir == "" {
		dir = "../.."
	}
	snapshot, err := repo.Open(b.Context(), dir)
	if err != nil {
		b.Fatal(err)
	}
	defer snapshot.Close()
	for name, cache := range map[string]string{"cold": "", "cached": b.TempDir()} {
		b.Run(name, func(b *testing.B) {
			_, _ = mask.New().Learn(b.Context(), snapshot, cache)
			for b.Loop() {
				if _, err := mask.New().Learn(b.Context(), snapshot, cache); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
