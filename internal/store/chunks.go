package store

import (
	"context"
	"errors"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/pgvector/pgvector-go"

	"sentinel/audit"
)

// Chunk is a function, a class or a run of module code, masked.
type Chunk struct {
	File      string `json:"file"`
	FirstLine int    `json:"first_line"`
	LastLine  int    `json:"last_line"`
	Symbol    string `json:"symbol"`
	Text      string `json:"text"`
}

// Text is something to embed.
type Text struct{ Hash, Text string }

func textOf(text string) Text { return Text{audit.Hash([]byte(text)), clean(text)} }

// findingText is what stands for a finding in the semantic cache.
func findingText(f audit.Finding) Text { return textOf(site(f)) }

// Indexed reports whether the repository's chunks are those of the commit.
func (s *Store) Indexed(ctx context.Context, repository int64, commit string) (bool, error) {
	return value[bool](ctx, s.pool, `SELECT indexed_commit = $2 FROM repositories WHERE id = $1`, repository, commit)
}

// SaveChunks replaces the repository's chunks, unless an audit that pinned its commit later has.
// It may come after the audit's end, but not after another worker has taken the audit over.
func (l *Lease) SaveChunks(ctx context.Context, commit string, chunks []Chunk) error {
	repository := l.Audit.RepositoryID
	return l.store.tx(ctx, func(tx pgx.Tx) error {
		// Writers of chunks queue here, so that the repository's row is locked only at the end.
		if err := exec(ctx, tx, `SELECT pg_advisory_xact_lock($1)`, repository); err != nil {
			return err
		}
		current, err := value[bool](ctx, tx, `SELECT (r.history_at > a.pinned_at) IS NOT TRUE OR r.head = $3
			FROM audits a JOIN repositories r ON r.id = a.repository_id WHERE a.id = $1 AND a.run = $2`, l.Audit.ID, l.Audit.Run, commit)
		if !current {
			return lost(err)
		}
		if err := exec(ctx, tx, `DELETE FROM chunks WHERE repository_id = $1`, repository); err != nil {
			return err
		}
		_, err = tx.CopyFrom(ctx, pgx.Identifier{"chunks"}, []string{"repository_id", "file", "first_line", "last_line", "symbol", "hash", "text"},
			pgx.CopyFromSlice(len(chunks), func(i int) ([]any, error) {
				c, text := chunks[i], textOf(chunks[i].Text)
				return storable([]any{repository, c.File, c.FirstLine, c.LastLine, c.Symbol, text.Hash, text.Text}), nil
			}))
		return errors.Join(err, exec(ctx, tx, `UPDATE repositories SET indexed_commit = $2 WHERE id = $1`, repository, commit))
	})
}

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
