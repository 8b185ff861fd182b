package embed

import (
	"runtime"
	"sync"

	"golang.org/x/sys/cpu"
)

const (
	// cachedFloats is how much of x stays in the second-level cache while the weights pass.
	cachedFloats = 36 << 10
	// leastShare is the fewest multiplications that are worth another goroutine.
	leastShare = 1 << 20
)

// addProductFast is addProduct with AVX2, which gonum does not use. It reports whether it could run.
func addProductFast(y, x, weight []float32, in, out int) bool {
	if !cpu.X86.HasAVX2 || !cpu.X86.HasFMA {
		return false
	}
	shares := max(1, min(runtime.GOMAXPROCS(0), len(x)*out/leastShare))
	edge := func(share int) int { return out / 4 * share / shares * 4 }
	var others sync.WaitGroup
	for share := 1; share < shares; share++ {
		others.Go(func() { addColumns(y[edge(share):], x, weight[edge(share)*in:edge(share+1)*in], in, out) })
	}
	addColumns(y, x, weight[:edge(1)*in], in, out)
	others.Wait()
	return true
}

// addColumns adds to one column of y for each row of weight, three rows by four columns at a time.
func addColumns(y, x, weight []float32, in, out int) {
	rows, block := len(x)/in, cachedFloats/in/3*3
	var sums [3][4]float32
	for first := 0; first < rows; first += block {
		last := min(first+block, rows) - 1
		for column := 0; column*in < len(weight); column += 4 {
			for row := first; row <= last; row += 3 {
				dots(&sums, &x[row*in], &x[min(row+1, last)*in], &x[min(row+2, last)*in], &weight[column*in : (column+4)*in][0], in)
				for i := range min(3, last+1-row) {
					to, sum := (*[4]float32)(y[(row+i)*out+column:]), &sums[i]
					to[0], to[1], to[2], to[3] = to[0]+sum[0], to[1]+sum[1], to[2]+sum[2], to[3]+sum[3]
				}
			}
		}
	}
}

// dots sets sums to the dot products of three rows of length n with the four rows that start at w.
//
//go:noescape
func dots(sums *[3][4]float32, a, b, c, w *float32, n int)
