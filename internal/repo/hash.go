package repo

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"os"
	"path"
	"runtime"
	"sync"
	"sync/atomic"
	"unicode/utf8"

	"golang.org/x/sync/errgroup"

	"sentinel/audit"
)

// errOddName marks a file that no checkpoint, report or PR could name, since JSON would alter the name.
var errOddName = errors.New("its name is not UTF-8: rename it")

// hasher reads listed files into a snapshot.
type hasher struct {
	size atomic.Int64

	mu       sync.Mutex
	snapshot *Snapshot
}

func (h *hasher) hashAll(ctx context.Context, batches [][]string) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(2 * runtime.GOMAXPROCS(0))
	for _, names := range batches {
		group.Go(func() error { return h.hashBatch(ctx, names) })
	}
	return group.Wait()
}

func (h *hasher) hashBatch(ctx context.Context, names []string) error {
	folder, err := h.snapshot.root.OpenRoot(path.Dir(names[0]))
	if err != nil {
		return err
	}
	defer folder.Close()
	for _, name := range names {
		if err := ctx.Err(); err != nil {
			return err
		}
		file, content, err := h.hash(folder, name)
		if errors.Is(err, errTooLarge) {
			return err
		}
		h.keep(file, content, err)
	}
	return nil
}

// hash also returns the content of a file that is no larger than a source may be.
func (h *hasher) hash(folder *os.Root, name string) (file File, content []byte, _ error) {
	if file.Path = name; IsPython(name) && !utf8.ValidString(name) {
		return file, nil, errOddName
	}
	in, err := folder.Open(path.Base(name))
	if err != nil {
		return file, nil, err
	}
	defer in.Close()
	info, err := in.Stat()
	if err != nil {
		return file, nil, err
	}
	file.Size, file.Executable = info.Size(), info.Mode()&0o100 != 0
	if h.size.Add(file.Size) > MaxTotalSize {
		return file, nil, errTooLarge
	}
	if file.Size > MaxSourceSize {
		sum := sha256.New()
		_, err = io.Copy(sum, in)
		file.Hash = hex.EncodeToString(sum.Sum(nil))
		return file, nil, err
	}
	content = make([]byte, file.Size)
	_, err = io.ReadFull(in, content)
	file.Hash = audit.Hash(content)
	return file, content, err
}

func (h *hasher) keep(file File, content []byte, err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if err != nil {
		h.snapshot.passOver(file.Path, err)
		return
	}
	h.snapshot.files = append(h.snapshot.files, file)
	if content != nil && IsPython(file.Path) {
		h.snapshot.held[file.Path] = content
	}
}
