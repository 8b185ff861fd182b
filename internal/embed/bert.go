package embed

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/gonum"
)

const (
	width     = LocalDimensions
	headWidth = width / 12
)

// bert is the encoder. Its matrices are flat, with one row a token.
type bert struct {
	words, positions, segments []float32
	norm                       affine
	layers                     [6]layer
}

type layer struct{ query, key, value, mix, mixNorm, widen, narrow, finalNorm affine }

// affine is the parameters of a dense layer or of a layer norm.
type affine struct{ weight, bias []float32 }

// embed pools the last layer by its mean, as sentence-transformers does.
func (m *bert) embed(tokens []int) []float32 {
	x := make([]float32, len(tokens)*width)
	for i := range x {
		x[i] = m.words[tokens[i/width]*width+i%width] + m.segments[i%width]
	}
	x = m.norm.normalise(x, m.positions)
	for _, l := range m.layers {
		x = l.mixNorm.normalise(l.mix.dense(attend(l.query.dense(x), l.key.dense(x), l.value.dense(x))), x)
		x = l.finalNorm.normalise(l.narrow.dense(gelu(l.widen.dense(x))), x)
	}
	return Mean(slices.Collect(slices.Chunk(x, width))...)
}

// normalise adds the residual to x and applies the layer norm, in place.
func (a affine) normalise(x, residual []float32) []float32 {
	gonum.Implementation{}.Saxpy(len(x), 1, residual, 1, x, 1)
	for row := range slices.Chunk(x, width) {
		var sum, squares float64
		for _, v := range row {
			sum, squares = sum+float64(v), squares+float64(v)*float64(v)
		}
		mean := sum / width
		scale := float32(1 / math.Sqrt(squares/width-mean*mean+1e-12))
		for i, v := range row {
			row[i] = (v-float32(mean))*scale*a.weight[i] + a.bias[i]
		}
	}
	return x
}

func attend(query, key, value []float32) []float32 {
	n := len(query) / width
	scores, out := make([]float32, n*n), make([]float32, len(query))
	gemm, scale := gonum.Implementation{}.Sgemm, float32(1/math.Sqrt(headWidth))
	for head := 0; head < width; head += headWidth {
		gemm(blas.NoTrans, blas.Trans, n, n, headWidth, scale, query[head:], width, key[head:], width, 0, scores, n)
		for row := range slices.Chunk(scores, n) {
			softmax(row)
		}
		gemm(blas.NoTrans, blas.NoTrans, n, headWidth, n, 1, scores, n, value[head:], width, 0, out[head:], width)
	}
	return out
}

func softmax(row []float32) {
	top, sum := slices.Max(row), float32(0)
	for i, v := range row {
		row[i] = float32(math.Exp(float64(v - top)))
		sum += row[i]
	}
	gonum.Implementation{}.Sscal(len(row), 1/sum, row, 1)
}

func gelu(x []float32) []float32 {
	for i, v := range x {
		x[i] = v * float32(1+math.Erf(float64(v)/math.Sqrt2)) / 2
	}
	return x
}
