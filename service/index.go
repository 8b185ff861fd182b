package service

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"sentinel/audit"
	"sentinel/internal/agent"
	"sentinel/internal/inert"
	"sentinel/internal/mask"
	"sentinel/internal/project"
	"sentinel/internal/python/index"
	"sentinel/internal/repo"
	"sentinel/internal/store"
)

// maxChunk is how much of a chunk is kept, well within what providers embed.
const maxChunk = 6000

// indexer stores a commit's chunks beside the audit. It starts only after the
// security analyst, when every secret that a check can find is known to the masker.
type indexer struct {
	*run
	alive   context.Context // the run's, which outlasts the node that starts the work
	project *project.Project
	masker  *mask.Masker
	started bool
	working sync.WaitGroup
}

// scoped gives the agents a search. It ranks the chunks of the last commit that
// was indexed, and answers with where their symbols are now.
func (x *indexer) scoped(_ context.Context, p *project.Project, masker *mask.Masker) agent.Finder {
	x.project, x.masker = p, masker
	return func(ctx context.Context, text string) (places []audit.Read, err error) {
		query := store.Query{RepositoryID: x.repository.ID, Text: inert.Clip(masker.Mask(text), maxQuery), Limit: 8}
		hits, err := x.search(ctx, store.Everything(), query, x.lease.Budget(x.caps()))
		for _, hit := range hits {
			if module := p.Index.Module(hit.File); module != nil {
				chunks := module.Chunks()
				if i := slices.IndexFunc(chunks, func(c index.Chunk) bool { return c.Symbol == hit.Symbol }); i >= 0 {
					places = append(places, audit.Read{File: hit.File, First: chunks[i].Line, Last: chunks[i].EndLine})
				}
			}
		}
		return places, err
	}
}

func (x *indexer) start() {
	if !x.started && x.project != nil && x.followed() {
		x.started = true
		x.working.Go(func() { x.save(x.alive) })
	}
}

func (x *indexer) save(ctx context.Context) {
	indexed, err := x.Store.Indexed(ctx, x.repository.ID, x.pin.Commit)
	if err == nil && !indexed {
		err = x.update(ctx)
	}
	if !errors.Is(err, store.ErrLeaseLost) {
		warn(ctx, "index "+x.repository.Name, err)
	}
}

// finish keeps the snapshot open until its chunks are stored, and then has them and the findings embedded.
func (x *indexer) finish(context.Context, *repo.Snapshot, audit.Report) error {
	if x.working.Wait(); x.started {
		x.embedder.add(x.lease.Lease)
	}
	return nil
}

// update parses only the files that have changed. It masks each file whole, since a secret
// that is cut is no longer recognised, and a newly known secret so changes each file that has it.
func (x *indexer) update(ctx context.Context) error {
	versions, err := x.Store.IndexedFiles(ctx, x.repository.ID)
	if err != nil {
		return err
	}
	stored, next := map[store.Version]bool{}, store.Index{Commit: x.pin.Commit}
	for _, version := range versions {
		stored[version] = true
	}
	for _, module := range x.project.Index.Modules() {
		content, err := x.project.Snapshot.Read(module.Path)
		if err != nil || ctx.Err() != nil {
			continue // the checks report a file that cannot be read
		}
		text := x.masker.Mask(repo.Text(content))
		if version := (store.Version{File: module.Path, Hash: audit.Hash([]byte(text))}); stored[version] {
			next.Kept = append(next.Kept, version)
		} else {
			next.Added, next.Chunks = append(next.Added, version), append(next.Chunks, chunksOf(module, text)...)
		}
	}
	return x.lease.SaveIndex(ctx, next)
}

func chunksOf(module *index.Module, masked string) (chunks []store.Chunk) {
	lines := strings.SplitAfter(masked, "\n")
	for _, c := range module.Chunks() {
		text := strings.Join(lines[min(c.Line-1, len(lines)):min(c.EndLine, len(lines))], "")
		chunks = append(chunks, store.Chunk{File: module.Path, FirstLine: c.Line, LastLine: c.EndLine, Symbol: c.Symbol, Text: inert.Clip(text, maxChunk)})
	}
	return chunks
}
