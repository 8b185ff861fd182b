package embed

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"sync"

	"golang.org/x/sync/errgroup"
)

const (
	// LocalName is the local embedder's model.
	LocalName = "all-MiniLM-L6-v2"
	// LocalDimensions is the length of its vectors.
	LocalDimensions = 384
)

// Local embeds in process with all-MiniLM-L6-v2, which reads the first 256
// tokens of a text. The first call fetches the model, 90 MB, into toolsDir;
// offline, it fails with toolchain.ErrNotInstalled if the model is absent.
func Local(toolsDir string, offline bool) Embedder {
	return &local{dir: filepath.Join(toolsDir, LocalName), offline: offline}
}

type local struct {
	dir     string
	offline bool

	mu    sync.Mutex
	words vocabulary
	model *bert
}

func (*local) Name() string { return LocalName }

func (l *local) Embed(ctx context.Context, texts []string) ([][]float32, error) {
	if err := l.load(ctx); err != nil {
		return nil, fmt.Errorf("the embedding model %s: %w", LocalName, err)
	}
	vectors := make([][]float32, len(texts))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, text := range texts {
		group.Go(func() error {
			if ctx.Err() == nil {
				vectors[i] = l.model.embed(l.words.tokens(text))
			}
			return ctx.Err()
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return vectors, nil
}

// load does not remember a failure, since the network may come back.
func (l *local) load(ctx context.Context) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.model != nil {
		return nil
	}
	if err := fetch(ctx, l.dir, l.offline); err != nil {
		return err
	}
	words, err := os.ReadFile(filepath.Join(l.dir, vocabularyFile))
	if err == nil {
		l.words = newVocabulary(string(words))
		l.model, err = openBERT(filepath.Join(l.dir, weightsFile))
	}
	if err != nil {
		return fmt.Errorf("%w: delete %s to fetch it again", err, l.dir)
	}
	return nil
}
