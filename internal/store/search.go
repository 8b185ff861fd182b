package store

import (
	"context"
	"strings"

	"github.com/pgvector/pgvector-go"
)

// Query is a search of code. Without a vector it matches text alone.
type Query struct {
	RepositoryID int64 // 0 for all
	Text         string
	Model        string
	Vector       []float32
	Limit        int
}

// Hit is a chunk that a search found.
type Hit struct {
	Repository string `json:"repo"`
	Chunk
	Score float64 `json:"score"`
}

// Search ranks chunks by the words that they contain and by their nearness in
// meaning, and fuses the two rankings by reciprocal rank.
func (s *Store) Search(ctx context.Context, scope Scope, q Query) ([]Hit, error) {
	words, err := s.searchWords(ctx, q.Text)
	if err != nil {
		return nil, err
	}
	var vector *pgvector.Vector
	if q.Vector != nil {
		vector = new(pgvector.NewVector(q.Vector))
	}
	return all[Hit](ctx, s.pool, `WITH
		searched AS NOT MATERIALIZED (SELECT c.ctid AS place, c.* FROM chunks c
			WHERE`+visible("repository_id")+`AND ($2::bigint = 0 OR repository_id = $2)),
		by_text AS (SELECT place, row_number() OVER (ORDER BY text ILIKE $3 DESC,
				(SELECT sum((text ILIKE w)::int + (symbol ILIKE w)::int) FROM unnest($4::text[]) w) DESC, length(text), file, first_line) AS n,
				CASE WHEN text ILIKE $3 THEN 2 WHEN text ILIKE ALL ($4) THEN 1 ELSE 0.25 END AS weight
			FROM searched WHERE text ILIKE ANY ($4) ORDER BY n LIMIT 200),
		by_meaning AS (SELECT place, row_number() OVER (ORDER BY e.embedding <=> $6::vector) AS n, 1 AS weight
			FROM searched JOIN embeddings e USING (repository_id, hash) WHERE e.model = $5 AND $6::vector IS NOT NULL ORDER BY n LIMIT 200),
		fused AS (SELECT place, sum(weight / (10.0 + n)) AS score FROM (TABLE by_text UNION ALL TABLE by_meaning) ranked GROUP BY place)
		SELECT r.name AS repository, c.file, c.first_line, c.last_line, c.symbol, c.text, fused.score
		FROM fused JOIN chunks c ON c.ctid = fused.place JOIN repositories r ON r.id = c.repository_id
		ORDER BY score DESC, r.name, c.file, c.first_line LIMIT $7`,
		scope.ids(), q.RepositoryID, containing(strings.TrimSpace(q.Text)), words, q.Model, vector, Page{Size: q.Limit}.limit())
}

// searchWords gives a pattern for each word's stem, so that "passwords" finds password_hash. English's commonest words count only where there are no others.
func (s *Store) searchWords(ctx context.Context, text string) ([]string, error) {
	var words []string
	err := s.pool.QueryRow(ctx, `SELECT coalesce(array_agg(CASE WHEN starts_with(lower(w), stem[1]) THEN stem[1] ELSE w END) FILTER (WHERE stem <> '{}'), $1)
		FROM unnest($1::text[]) w, ts_lexize('english_stem', w) stem`, strings.Fields(clean(text))).Scan(&words)
	for i, word := range words {
		words[i] = containing(word)
	}
	return words, err
}

// Similar is a near-identical finding in the same repository. Its state, dismissal and PR say what was decided.
type Similar struct {
	Finding
	Similarity float64 `json:"similarity"`
}

// minSimilarity is the cosine from which two findings of one rule are near-identical.
const minSimilarity = 0.9

// similar only informs a person: nothing is hidden or refused for being near something else.
func (s *Store) similar(ctx context.Context, of Finding) ([]Similar, error) {
	return all[Similar](ctx, s.pool, `WITH near AS (
			SELECT f.id, CASE WHEN d.text_hash = mine.text_hash THEN 1 ELSE (
				SELECT max(1 - (a.embedding <=> b.embedding)) FROM embeddings a JOIN embeddings b USING (repository_id, model)
				WHERE a.repository_id = $2 AND a.hash = mine.text_hash AND b.hash = d.text_hash) END AS similarity
			FROM finding_details mine, findings f JOIN finding_details d ON d.finding_id = f.id
			WHERE mine.finding_id = $1 AND f.repository_id = $2 AND f.rule = $3 AND f.id <> $1)
		SELECT `+findingColumns+`, similarity FROM near JOIN findings f USING (id)`+findingJoins+`
		WHERE similarity >= $4 ORDER BY f.state = 'open' AND f.pull_request = 0, similarity DESC, f.id LIMIT 5`,
		of.ID, of.RepositoryID, of.Rule, minSimilarity)
}
