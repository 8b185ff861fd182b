package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"time"

	"sentinel/audit"
	"sentinel/internal/brakes"
	"sentinel/internal/embed"
	"sentinel/internal/store"
	"sentinel/internal/toolchain"
)

// embedder embeds what audits have left unembedded, a repository at a time and
// in turns. No audit waits for it, and what it drops the next audit brings again.
type embedder struct {
	*Worker
	more chan struct{}

	mu      sync.Mutex
	waiting []*store.Lease // whose audit pays; one for a repository
}

// embeddingTurn is how many texts make a repository's turn.
const embeddingTurn = 128

func (e *embedder) add(lease *store.Lease) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if !slices.ContainsFunc(e.waiting, func(l *store.Lease) bool { return l.Audit.RepositoryID == lease.Audit.RepositoryID }) {
		e.waiting = append(e.waiting, lease)
	}
	nudge(e.more)
}

func (e *embedder) take() (leases []*store.Lease) {
	e.mu.Lock()
	defer e.mu.Unlock()
	leases, e.waiting = e.waiting, nil
	return leases
}

func (e *embedder) run(ctx context.Context) {
	ctx = audit.WithEvents(ctx, e.Telemetry.Count)
	for {
		select {
		case <-ctx.Done():
			return
		case <-e.more:
		}
		for _, lease := range e.take() {
			more, err := e.turn(ctx, lease)
			if more && err == nil {
				e.add(lease)
			}
			if !errors.Is(err, brakes.ErrHalted) && !errors.Is(err, toolchain.ErrNotInstalled) {
				warn(ctx, "embed "+lease.Audit.Repository+", so its search matches text alone", err)
			}
		}
	}
}

func (e *embedder) turn(ctx context.Context, lease *store.Lease) (more bool, err error) {
	model, err := e.embedding(lease.SideBudget(e.caps()))
	if model == nil {
		return false, err
	}
	ctx, stop := brakes.Watch(ctx, e.Service)
	defer stop()
	e.giveWay(ctx)
	repository := lease.Audit.RepositoryID
	unlock, err := e.lock(ctx, fmt.Sprint("embedding:", repository)) // so that two workers do not pay for one text
	if err != nil {
		return false, err
	}
	defer unlock()
	texts, err := e.Store.Unembedded(ctx, repository, model.Name(), embeddingTurn)
	if err != nil {
		return false, err
	}
	size := embeddingTurn
	if e.embeddingModel() == localEmbedding {
		size = runtime.GOMAXPROCS(0) // a text for each core, so that a new audit waits for one at most
	}
	for batch := range slices.Chunk(texts, size) {
		e.giveWay(ctx)
		if err := e.embed(ctx, model, repository, batch); err != nil {
			return false, cmp.Or(context.Cause(ctx), err)
		}
	}
	return len(texts) > 0, nil
}

// giveWay keeps the local model waiting while the worker has an audit, which needs the processor first.
func (e *embedder) giveWay(ctx context.Context) {
	for e.embeddingModel() == localEmbedding && e.auditing() && ctx.Err() == nil {
		time.Sleep(100 * time.Millisecond)
	}
}

func (e *embedder) embed(ctx context.Context, model embed.Embedder, repository int64, batch []store.Text) error {
	texts := make([]string, len(batch))
	for i, text := range batch {
		texts[i] = text.Text
	}
	vectors, err := model.Embed(ctx, texts)
	if err != nil {
		return err
	}
	return e.Store.SaveEmbeddings(ctx, repository, model.Name(), batch, vectors)
}
