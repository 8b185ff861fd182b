package mask_test

import (
	"os"
	"path/filepath"
	"testing"

	"sentinel/internal/mask"
	"sentinel/internal/repo"
)

// BenchmarkLearn learns Django's package.
func BenchmarkLearn(b *testing.B) {
	dir := filepath.Join(os.Getenv("SENTINEL_BENCH_MATERIAL"), "django", "django")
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
