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
	"slices"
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
	root *os.Root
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
	folder, err := h.root.OpenRoot(path.Dir(names[0]))
	if err != nil { // it has gone since it was listed
		h.mu.Lock()
		defer h.mu.Unlock()
		h.snapshot.passOver(path.Dir(names[0]), err)
		return nil
	}
	defer folder.Close()
	for _, name := range names {
		if err := ctx.Err(); err != nil {
			return err
		}
		file, held, err := h.hash(folder, name)
		if errors.Is(err, errTooLarge) {
			return err
		}
		h.mu.Lock()
		h.snapshot.add(file, held, err)
		h.mu.Unlock()
	}
	return nil
}

func (h *hasher) hash(folder *os.Root, name string) (file File, held []byte, _ error) {
	file.Path = name
	in, err := openIn(folder, path.Base(name))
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
	held, err = file.digest(in)
	return file, held, err
}

// isHeld reports whether a snapshot keeps the file in memory.
func (f *File) isHeld() bool { return IsPython(f.Path) && f.Size <= MaxSourceSize }

// buffers serve the files that are not held, for fresh memory costs more than reading them.
var buffers = sync.Pool{New: func() any { return new([]byte) }}

// digest sets the file's hash, and returns its content if that is to be held.
func (f *File) digest(content io.Reader) (held []byte, err error) {
	if f.Size > MaxSourceSize {
		sum := sha256.New()
		_, err = io.Copy(sum, content)
		f.Hash = hex.EncodeToString(sum.Sum(nil))
	} else {
		if f.isHeld() {
			held = make([]byte, f.Size)
		} else {
			buffer := buffers.Get().(*[]byte)
			defer buffers.Put(buffer)
			*buffer = slices.Grow((*buffer)[:0], int(f.Size))
			held = (*buffer)[:f.Size]
		}
		_, err = io.ReadFull(content, held)
		f.Hash = audit.Hash(held)
	}
	f.Python = holdsPython(f.Path, held)
	switch {
	case err == nil && f.Python && !utf8.ValidString(f.Path):
		return nil, errOddName
	case f.isHeld():
		return held, err
	}
	return nil, err
}

// add takes in a file, or else the reason why it could not be read.
func (s *Snapshot) add(file File, held []byte, err error) {
	if err != nil {
		s.passOver(file.Path, err)
		return
	}
	if s.files = append(s.files, file); held != nil {
		s.held[file.Path] = held
	}
}
