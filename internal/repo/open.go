package repo

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"runtime"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"golang.org/x/sync/errgroup"

	"sentinel/audit"
)

// ErrOverLimit marks a repository past a stated limit.
var ErrOverLimit = errors.New("the repository is too large")

var (
	errTooMany  = fmt.Errorf("%w, with more than %d files: audit one of its folders", ErrOverLimit, MaxFiles)
	errTooLarge = fmt.Errorf("%w, with more than %d GB: audit one of its folders", ErrOverLimit, MaxTotalSize>>30)
)

// errOddName marks a file that no checkpoint, report or PR could name, since JSON would alter the name.
var errOddName = errors.New("its name is not UTF-8: rename it")

// Open takes a snapshot of a folder, without .git and the files that git would ignore.
func Open(ctx context.Context, dir string) (*Snapshot, error) {
	return open(ctx, dir, newIgnorer(dir))
}

// IsPython reports whether a path names a Python source file.
func IsPython(name string) bool {
	return strings.EqualFold(path.Ext(name), ".py") || strings.EqualFold(path.Ext(name), ".pyw")
}

func open(ctx context.Context, dir string, ignore *ignorer) (*Snapshot, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, fmt.Errorf("open the folder: %w", err)
	}
	w := &walker{ignore: ignore, snapshot: &Snapshot{
		root: root, held: map[string][]byte{}, links: map[string]string{}, unreadable: map[string]string{},
	}}
	w.group, ctx = errgroup.WithContext(ctx)
	w.group.SetLimit(2 * runtime.GOMAXPROCS(0))
	err = w.walk(ctx, ".", ignore.inherited())
	if waitErr := w.group.Wait(); waitErr != nil {
		err = waitErr
	}
	if err != nil {
		return nil, errors.Join(err, root.Close())
	}
	slices.SortFunc(w.snapshot.files, func(a, b File) int { return strings.Compare(a.Path, b.Path) })
	return w.snapshot, nil
}

// walker lists folders on one goroutine and hashes each folder's files on others.
type walker struct {
	ignore *ignorer
	group  *errgroup.Group
	count  int

	mu       sync.Mutex
	size     int64
	snapshot *Snapshot
}

func (w *walker) walk(ctx context.Context, dir string, rules patterns) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	folder, entries, err := list(w.snapshot.root, dir)
	if err != nil {
		w.passOver(dir, err)
		return nil
	}
	rules = w.ignore.extend(rules, folder, dir, entries)
	var files, folders []string
	for _, entry := range entries {
		name := path.Join(dir, entry.Name())
		switch {
		case w.ignore.skips(rules, name, entry.IsDir()):
		case entry.IsDir():
			folders = append(folders, name)
		case entry.Type().IsRegular():
			files = append(files, name)
		case entry.Type()&fs.ModeSymlink != 0:
			w.link(name)
		}
	}
	if w.count += len(files); w.count > MaxFiles {
		return errors.Join(errTooMany, folder.Close())
	}
	w.group.Go(func() error {
		defer folder.Close()
		return w.hashAll(ctx, folder, files)
	})
	for _, name := range folders {
		if err := w.walk(ctx, name, rules); err != nil {
			return err
		}
	}
	return nil
}

func list(root *os.Root, dir string) (*os.Root, []fs.DirEntry, error) {
	folder, err := root.OpenRoot(dir)
	if err != nil {
		return nil, nil, err
	}
	file, err := folder.Open(".")
	if err != nil {
		return nil, nil, errors.Join(err, folder.Close())
	}
	defer file.Close()
	entries, err := file.ReadDir(-1)
	if err != nil {
		return nil, nil, errors.Join(err, folder.Close())
	}
	return folder, entries, nil
}

// link keeps a symbolic link only if it resolves inside the folder.
func (w *walker) link(name string) {
	root := w.snapshot.root
	if _, err := root.Stat(name); err != nil {
		return
	}
	if target, err := root.Readlink(name); err == nil {
		w.snapshot.links[name] = target
	}
}

func (w *walker) passOver(name string, err error) {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.snapshot.unreadable[name] = err.Error()
}

func (w *walker) hashAll(ctx context.Context, folder *os.Root, names []string) error {
	for _, name := range names {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := w.hash(folder, name); errors.Is(err, errTooLarge) {
			return err
		} else if err != nil {
			w.passOver(name, err)
		}
	}
	return nil
}

func (w *walker) hash(folder *os.Root, name string) error {
	if IsPython(name) && !utf8.ValidString(name) {
		return errOddName
	}
	in, err := folder.Open(path.Base(name))
	if err != nil {
		return err
	}
	defer in.Close()
	info, err := in.Stat()
	if err != nil {
		return err
	}
	if !w.fits(info.Size()) {
		return errTooLarge
	}
	file := File{Path: name, Size: info.Size(), Executable: info.Mode()&0o100 != 0}
	var content []byte
	if file.Size <= MaxSourceSize {
		content = make([]byte, file.Size)
		_, err = io.ReadFull(in, content)
		file.Hash = audit.Hash(content)
	} else {
		sum := sha256.New()
		_, err = io.Copy(sum, in)
		file.Hash = hex.EncodeToString(sum.Sum(nil))
	}
	if err != nil {
		return err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.snapshot.files = append(w.snapshot.files, file)
	if content != nil && IsPython(name) {
		w.snapshot.held[name] = content
	}
	return nil
}

func (w *walker) fits(size int64) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.size += size
	return w.size <= MaxTotalSize
}
