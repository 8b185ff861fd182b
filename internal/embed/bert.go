package embed

import (
	"math"
	"slices"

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
	exp, normal                *curve
}

type layer struct{ query, key, value, mix, mixNorm, widen, narrow, finalNorm affine }

// affine is the parameters of a dense layer or of a layer norm.
type affine struct{ weight, bias []float32 }

// embed pools the last layer by its mean, as sentence-transformers does.
func (m *bert) embed(tokens []int) []float32 {
	x := make([]float32, len(tokens)*width)
	for i, token := range tokens {
		for j, v := range m.words[token*width:][:width] {
			x[i*width+j] = v + m.segments[j]
		}
	}
	x = m.norm.normalise(x, m.positions)
	for _, l := range m.layers {
		x = l.mixNorm.normalise(l.mix.dense(m.attend(l.query.dense(x), l.key.dense(x), l.value.dense(x))), x)
		x = l.finalNorm.normalise(l.narrow.dense(m.gelu(l.widen.dense(x))), x)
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

// attend runs each head as two dense layers, whose weights are the keys and
// then the values. Tokens of zeros pad those to a length that dense takes.
func (m *bert) attend(query, key, value []float32) []float32 {
	n := len(query) / width
	padded := (n + lanes - 1) / lanes * lanes
	queries, out := make([]float32, n*headWidth), make([]float32, len(query))
	keys := affine{make([]float32, padded*headWidth), make([]float32, padded)}
	values := affine{make([]float32, headWidth*padded), make([]float32, headWidth)}
	for head := 0; head < width; head += headWidth {
		for token := range n {
			at := token*width + head
			copy(queries[token*headWidth:], query[at:at+headWidth])
			copy(keys.weight[token*headWidth:], key[at:at+headWidth])
			for i, v := range value[at : at+headWidth] {
				values.weight[i*padded+token] = v
			}
		}
		scores := keys.dense(queries)
		for row := range slices.Chunk(scores, padded) {
			m.softmax(row[:n])
		}
		mixed := values.dense(scores)
		for token := range n {
			copy(out[token*width+head:], mixed[token*headWidth:][:headWidth])
		}
	}
	return out
}

// softmax turns one token's scores into shares, in place.
func (m *bert) softmax(row []float32) {
	top, sum, scale := row[0], float32(0), float32(1/math.Sqrt(headWidth))
	for _, v := range row {
		if v > top { // slices.Max is slower, for its care about NaN
			top = v
		}
	}
	for i, v := range row {
		row[i] = m.exp.at((v - top) * scale)
		sum += row[i]
	}
	gonum.Implementation{}.Sscal(len(row), 1/sum, row, 1)
}

func (m *bert) gelu(x []float32) []float32 {
	for i, v := range x {
		x[i] = v * m.normal.at(v)
	}
	return x
}
