package embed

import (
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/gonum"
)

// lanes is the number of floats that the processor takes at once. A dense layer's sizes are multiples of it.
const lanes = 8

// dense applies a dense layer to each row of x. Nearly all of the model's time goes here.
func (a affine) dense(x []float32) []float32 {
	out := len(a.bias)
	in := len(a.weight) / out
	y := slices.Repeat(a.bias, len(x)/in)
	if !addProductFast(y, x, a.weight, in, out) {
		addProduct(y, x, a.weight, in, out)
	}
	return y
}

// addProduct adds to y the product of x, with rows of length in, and the transpose of weight.
func addProduct(y, x, weight []float32, in, out int) {
	gonum.Implementation{}.Sgemm(blas.NoTrans, blas.Trans, len(x)/in, out, in, 1, x, in, weight, in, 1, y, out)
}
