// Package embed turns text into vectors whose dot product measures likeness of
// meaning. The local embedder contacts only the model hub, once; the remote one
// only its provider.
package embed

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/blas/gonum"

	"sentinel/internal/llm"
)

// Embedder gives one vector of unit length for each text. It is safe for concurrent use.
type Embedder interface {
	Embed(ctx context.Context, texts []string) ([][]float32, error)
	// Name identifies the model: vectors under different names cannot be compared.
	Name() string
}

// Remote embeds with the client's model, over OpenAI's protocol. Calls are
// masked, metered and retried as the client's others are.
func Remote(client *llm.Client) Embedder { return remote{client} }

type remote struct{ client *llm.Client }

func (r remote) Name() string { return r.client.Model() }

func (r remote) Embed(ctx context.Context, texts []string) ([][]float32, error) {
	vectors := make([][]float32, 0, len(texts))
	for batch := range slices.Chunk(texts, llm.EmbedBatch) {
		some, err := r.client.Embed(ctx, batch)
		if err != nil {
			return nil, err
		}
		for _, vector := range some {
			vectors = append(vectors, Mean(vector))
		}
	}
	return vectors, nil
}

// Cosine compares two vectors of one embedder.
func Cosine(a, b []float32) float64 {
	return float64(gonum.Implementation{}.Sdot(min(len(a), len(b)), a, 1, b, 1))
}

// Mean is the direction of the vectors' mean, at unit length. It needs at least one.
func Mean(vectors ...[]float32) []float32 {
	var blas gonum.Implementation
	sum := make([]float32, len(vectors[0]))
	for _, vector := range vectors {
		blas.Saxpy(min(len(sum), len(vector)), 1, vector, 1, sum, 1)
	}
	if length := blas.Snrm2(len(sum), sum, 1); length > 0 {
		blas.Sscal(len(sum), 1/length, sum, 1)
	}
	return sum
}
