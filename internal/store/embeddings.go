package store

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/pgvector/pgvector-go"

	"sentinel/audit"
	"sentinel/internal/track"
)

// Text is something to embed.
type Text struct{ Hash, Text string }

func textOf(text string) Text { return Text{audit.Hash([]byte(text)), clean(text)} }

// findingText is what stands for a finding in the semantic cache.
func findingText(f audit.Finding) Text { return textOf(track.Site(f)) }

// Unembedded lists up to limit texts of the repository that the model has not embedded: findings first, then chunks.
func (s *Store) Unembedded(ctx context.Context, repository int64, model string, limit int) ([]Text, error) {
	const missing = ` NOT EXISTS (SELECT FROM embeddings e WHERE e.repository_id = $1 AND e.model = $2 AND e.hash = x.hash) LIMIT $3`
	findings, err := all[struct {
		Hash    string
		Finding audit.Finding
	}](ctx, s.pool, `SELECT DISTINCT ON (hash) * FROM (SELECT d.text_hash AS hash, d.finding FROM findings f
		JOIN finding_details d ON d.finding_id = f.id WHERE f.repository_id = $1 AND f.analyst = 'security') x WHERE`+missing, repository, model, limit)
	if err != nil {
		return nil, err
	}
	texts, err := all[Text](ctx, s.pool, `SELECT DISTINCT ON (hash) hash, text FROM chunks x WHERE repository_id = $1 AND`+missing, repository, model, limit-len(findings))
	for _, f := range findings {
		texts = slices.Insert(texts, 0, Text{f.Hash, findingText(f.Finding).Text})
	}
	return texts, err
}

// SaveEmbeddings keeps a vector for each text.
func (s *Store) SaveEmbeddings(ctx context.Context, repository int64, model string, texts []Text, vectors [][]float32) error {
	var batch pgx.Batch
	for i, text := range texts {
		batch.Queue(`INSERT INTO embeddings (repository_id, model, hash, embedding) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING`,
			repository, model, text.Hash, pgvector.NewVector(vectors[i]))
	}
	return s.pool.SendBatch(ctx, &batch).Close()
}

// Embedded reports whether the model has embedded anything of the repository, or for 0 of any.
func (s *Store) Embedded(ctx context.Context, repository int64, model string) (bool, error) {
	return value[bool](ctx, s.pool, `SELECT EXISTS (SELECT FROM embeddings WHERE ($1::bigint = 0 OR repository_id = $1) AND model = $2)`, repository, model)
}
