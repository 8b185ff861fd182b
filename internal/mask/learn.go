package mask

import (
	"context"
	"fmt"
	"maps"
	"path"
	"runtime"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"sentinel/internal/repo"
	"sentinel/internal/saved"
)

// MaxFileSize is the size of the largest file that is searched for secrets.
const MaxFileSize = 32 << 20

// Learned is what Learn found in a snapshot.
type Learned struct {
	Secrets map[string][]Secret // by path
	Unread  map[string]string   // the cause, by path
}

// Learn finds the secrets in every text file of a snapshot, in scope or not,
// and hides them from then on. A file that this masker or the cache in cacheDir
// has seen is not searched again. It fails only when ctx ends, and then the
// masker must not be trusted with the snapshot's text.
func (m *Masker) Learn(ctx context.Context, snapshot *repo.Snapshot, cacheDir string) (Learned, error) {
	m.scanning.Lock()
	defer m.scanning.Unlock()
	m.learnNames(snapshot)
	l := lesson{masker: m, snapshot: snapshot, fresh: places{}, Learned: Learned{map[string][]Secret{}, map[string]string{}}}
	l.cached = sync.OnceValue(func() places { return loadPlaces(cacheDir) })
	var group errgroup.Group
	files, workers := snapshot.Files(), runtime.GOMAXPROCS(0)
	for worker := range workers {
		group.Go(func() error {
			for i := worker; i < len(files) && ctx.Err() == nil; i += workers {
				l.study(files[i])
			}
			return ctx.Err()
		})
	}
	if err := group.Wait(); err != nil {
		return Learned{}, err
	}
	if l.searched && len(m.scanned) == 0 {
		l.fresh.save(cacheDir)
	}
	maps.Copy(m.scanned, l.fresh)
	return l.Learned, nil
}

// lesson is one run of Learn.
type lesson struct {
	masker   *Masker
	snapshot *repo.Snapshot
	cached   func() places

	mu sync.Mutex
	Learned
	fresh    places
	searched bool
}

func (l *lesson) study(file repo.File) {
	if isOpaque(file.Path) {
		return
	}
	key := placeKey(file)
	secrets, known := l.masker.scanned[key]
	var err error
	if !known {
		secrets, err = l.search(file, key)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if err != nil {
		l.Unread[file.Path] = err.Error()
		return
	}
	l.fresh[key] = secrets
	if len(secrets) > 0 {
		l.Secrets[file.Path] = secrets
	}
}

func (l *lesson) search(file repo.File, key string) ([]Secret, error) {
	secrets, cached := l.cached()[key]
	if cached && len(secrets) == 0 {
		return nil, nil
	}
	if file.Size > MaxFileSize {
		return nil, fmt.Errorf("larger than %d MB", MaxFileSize>>20)
	}
	content, err := l.snapshot.Read(file.Path)
	if err != nil {
		return nil, err
	}
	text := textOf(content)
	if !cached {
		secrets = Find(file.Path, text)
		l.mu.Lock()
		l.searched = true
		l.mu.Unlock()
	}
	l.masker.mu.Lock()
	defer l.masker.mu.Unlock()
	for _, s := range secrets {
		l.masker.learn(file.Path, text, s)
	}
	return secrets, nil
}

// textOf gives no text for a binary file: one with more than a stray zero byte near its start.
func textOf(content []byte) string {
	text := saved.Open(content).Text
	if strings.Count(text[:min(len(text), 1024)], "\x00") > 2 {
		return ""
	}
	return text
}

// isOpaque knows by their names the files that are not text, and translations, which only repeat the source.
func isOpaque(file string) bool {
	const endings = " .po .mo .pyc .so .dll .exe .png .jpg .jpeg .gif .ico .webp .pdf .woff .woff2 .ttf .otf .eot .mp3 .mp4 .wav" +
		" .zip .gz .bz2 .xz .zst .tar .whl .jar .sqlite .sqlite3 .db .parquet .npy .npz .pt .pkl .h5 .onnx .safetensors .bin "
	return strings.Contains(endings, " "+strings.ToLower(path.Ext(file))+" ")
}
