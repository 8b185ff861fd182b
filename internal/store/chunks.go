package store

import (
	"cmp"
	"context"

	"github.com/jackc/pgx/v5"
)

// Chunk is a function, a class or a run of module code, masked.
type Chunk struct {
	File      string `json:"file"`
	FirstLine int    `json:"first_line"`
	LastLine  int    `json:"last_line"`
	Symbol    string `json:"symbol"`
	Text      string `json:"text"`
}

// Version is a file with the hash of its masked text.
type Version struct{ File, Hash string }

// Index is a commit's files, as a change to those that are stored.
type Index struct {
	Commit string
	Kept   []Version // whose chunks are stored already
	Added  []Version
	Chunks []Chunk // of Added
}

// Indexed reports whether the repository's chunks are those of the commit.
func (s *Store) Indexed(ctx context.Context, repository int64, commit string) (bool, error) {
	return value[bool](ctx, s.pool, `SELECT indexed_commit = $2 FROM repositories WHERE id = $1`, repository, commit)
}

// IndexedFiles lists the files whose chunks are stored.
func (s *Store) IndexedFiles(ctx context.Context, repository int64) ([]Version, error) {
	return all[Version](ctx, s.pool, `SELECT file, hash FROM indexed_files WHERE repository_id = $1`, repository)
}

// SaveIndex replaces the repository's chunks, unless an audit that pinned its commit later has.
// It may come after the audit's end, but not after another worker has taken the audit over.
func (l *Lease) SaveIndex(ctx context.Context, index Index) error {
	repository := l.Audit.RepositoryID
	return l.store.tx(ctx, func(tx pgx.Tx) error {
		// Writers of chunks queue here, so that the repository's row is locked only at the end.
		if err := exec(ctx, tx, `SELECT pg_advisory_xact_lock($1)`, repository); err != nil {
			return err
		}
		current, err := value[bool](ctx, tx, `SELECT (r.history_at > a.pinned_at) IS NOT TRUE OR r.head = $3
			FROM audits a JOIN repositories r ON r.id = a.repository_id WHERE a.id = $1 AND a.run = $2`, l.Audit.ID, l.Audit.Run, index.Commit)
		if !current {
			return lost(err)
		}
		if err := cmp.Or(keepOnly(ctx, tx, repository, index.Kept), addFiles(ctx, tx, repository, index)); err != nil {
			return err
		}
		// Another audit may have replaced a file that this one meant to keep. The next one then brings it back.
		return exec(ctx, tx, `UPDATE repositories SET indexed_commit = CASE (SELECT count(*) FROM indexed_files WHERE repository_id = $1)
			WHEN $3 THEN $2 ELSE '' END WHERE id = $1`, repository, index.Commit, len(index.Kept)+len(index.Added))
	})
}

func columnsOf(versions []Version) (files, hashes []string) {
	for _, v := range versions {
		files, hashes = append(files, clean(v.File)), append(hashes, v.Hash)
	}
	return files, hashes
}

func keepOnly(ctx context.Context, tx pgx.Tx, repository int64, kept []Version) error {
	files, hashes := columnsOf(kept)
	return cmp.Or(
		exec(ctx, tx, `DELETE FROM indexed_files WHERE repository_id = $1 AND (file, hash) NOT IN (SELECT * FROM unnest($2::text[], $3::text[]))`,
			repository, files, hashes),
		exec(ctx, tx, `DELETE FROM chunks WHERE repository_id = $1 AND file NOT IN (SELECT file FROM indexed_files WHERE repository_id = $1)`, repository))
}

func addFiles(ctx context.Context, tx pgx.Tx, repository int64, index Index) error {
	files, hashes := columnsOf(index.Added)
	err := cmp.Or(
		exec(ctx, tx, `SET LOCAL plan_cache_mode = auto`), // or the check of each row's foreign key is planned anew
		exec(ctx, tx, `INSERT INTO indexed_files SELECT $1, * FROM unnest($2::text[], $3::text[]) ON CONFLICT DO NOTHING`, repository, files, hashes))
	if err != nil {
		return err
	}
	_, err = tx.CopyFrom(ctx, pgx.Identifier{"chunks"}, []string{"repository_id", "file", "first_line", "last_line", "symbol", "hash", "text"},
		pgx.CopyFromSlice(len(index.Chunks), func(i int) ([]any, error) {
			c := index.Chunks[i]
			return storable([]any{repository, c.File, c.FirstLine, c.LastLine, c.Symbol, textOf(c.Text).Hash, c.Text}), nil
		}))
	return err
}
