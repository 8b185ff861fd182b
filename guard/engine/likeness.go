package engine

import (
	"context"
	"crypto/sha256"
	"slices"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"

	"sentinel/internal/embed"
	"sentinel/internal/inert"
)

const (
	rememberedTexts = 20_000
	embeddedLength  = 4000 // characters, which fits every embedding model's context
)

// likeness compares texts with groups of examples. It remembers recent texts,
// since a conversation's earlier turns come again with each request.
type likeness struct {
	embedder embed.Embedder
	means    *attempt[[][]float32]
	known    *lru.Cache[[sha256.Size]byte, []float64]
}

func (b *builder) likeness(model string, groups [][]string) (*likeness, error) {
	if strings.EqualFold(strings.TrimPrefix(model, "sentence-transformers/"), embed.LocalName) {
		model = ""
	}
	embedder, err := b.Embedder(model)
	if err != nil {
		return nil, err
	}
	l := &likeness{embedder: embedder}
	l.means = newAttempt(func(ctx context.Context) ([][]float32, error) { return l.average(ctx, groups) })
	l.known, err = lru.New[[sha256.Size]byte, []float64](rememberedTexts)
	return l, err
}

func (l *likeness) average(ctx context.Context, groups [][]string) ([][]float32, error) {
	vectors, err := l.embedder.Embed(ctx, slices.Concat(groups...))
	if err != nil {
		return nil, err
	}
	means := make([][]float32, len(groups))
	for i, group := range groups {
		if len(group) > 0 {
			means[i], vectors = embed.Mean(vectors[:len(group)]...), vectors[len(group):]
		}
	}
	return means, nil
}

// of gives the text's cosine to each group's mean.
func (l *likeness) of(ctx context.Context, text string) ([]float64, error) {
	text = inert.Clip(text, embeddedLength)
	key := sha256.Sum256([]byte(text))
	if cosines, ok := l.known.Get(key); ok {
		return cosines, nil
	}
	means, err := l.means.get(ctx)
	if err != nil {
		return nil, err
	}
	vectors, err := l.embedder.Embed(ctx, []string{text})
	if err != nil {
		return nil, err
	}
	cosines := make([]float64, len(means))
	for i, mean := range means {
		cosines[i] = embed.Cosine(vectors[0], mean)
	}
	l.known.Add(key, cosines)
	return cosines, nil
}

func (l *likeness) warm(ctx context.Context) (err error) {
	if l != nil {
		_, err = l.means.get(ctx)
	}
	return err
}

func (l *likeness) close() {
	if l != nil {
		l.means.close()
	}
}
