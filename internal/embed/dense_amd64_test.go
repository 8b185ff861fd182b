package embed

import (
	"testing"

	"golang.org/x/sys/cpu"
)

// BenchmarkLimit gives the least that a token can cost on one core: its 10.6 million multiplications, with all data in the nearest cache.
func BenchmarkLimit(b *testing.B) {
	if !cpu.X86.HasAVX2 || !cpu.X86.HasFMA {
		b.Fatal("this processor lacks AVX2")
	}
	var sums [3][4]float32
	x := make([]float32, 4*width)
	for b.Loop() {
		for range 6 * 12 * width * width / (3 * 4 * width) {
			dots(&sums, &x[0], &x[width], &x[2*width], &x[0], width)
		}
	}
}
