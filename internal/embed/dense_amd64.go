package embed

import "golang.org/x/sys/cpu"

// addProductFast is addProduct with AVX2, which gonum does not use. It reports
// whether it could run. In must be a multiple of 8, and out of 4.
func addProductFast(y, x, weight []float32, in, out int) bool {
	if !cpu.X86.HasAVX2 || !cpu.X86.HasFMA {
		return false
	}
	last := len(x)/in - 1
	var sums [3][4]float32
	for column := 0; column < out; column += 4 {
		for row := 0; row <= last; row += 3 {
			dots(&sums, &x[row*in], &x[min(row+1, last)*in], &x[min(row+2, last)*in], &weight[column*in : (column+4)*in][0], in)
			for i := range min(3, last+1-row) {
				for j, sum := range sums[i] {
					y[(row+i)*out+column+j] += sum
				}
			}
		}
	}
	return true
}

// dots sets sums to the dot products of three rows of length n with the four rows that start at w.
//
//go:noescape
func dots(sums *[3][4]float32, a, b, c, w *float32, n int)
