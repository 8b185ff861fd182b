package repo

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"
)

// ErrOverLimit marks a repository past a stated limit.
var ErrOverLimit = errors.New("the repository is too large")

var (
	errTooMany  = fmt.Errorf("%w, with more than %d files: audit one of its folders", ErrOverLimit, MaxFiles)
	errTooLarge = fmt.Errorf("%w, with more than %d GB: audit one of its folders", ErrOverLimit, MaxTotalSize>>30)
	errTooDeep  = fmt.Errorf("it is more than %d folders deep: move it up, or have git ignore it", MaxDepth)
)

// Open takes a snapshot of a folder, without .git and the files that git would ignore.
// It lists everything before it reads anything, so that too many files are refused at little cost.
func Open(ctx context.Context, dir string) (*Snapshot, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, fmt.Errorf("open the folder: %w", err)
	}
	s := newSnapshot(root)
	w := &walker{root: root, ignore: newIgnorer(dir), snapshot: s}
	if err = w.walk(ctx, root, ".", w.ignore.inherited()); err == nil {
		err = (&hasher{root: root, snapshot: s}).hashAll(ctx, w.batches)
	}
	if err != nil {
		return nil, errors.Join(err, root.Close())
	}
	slices.SortFunc(s.files, func(a, b File) int { return strings.Compare(a.Path, b.Path) })
	return s, nil
}

// walker lists a snapshot's files.
type walker struct {
	root     *os.Root
	ignore   *ignorer
	snapshot *Snapshot

	batches        [][]string // each of one folder's files
	files, folders int
}

// batchSize lets several goroutines share a large folder.
const batchSize = 256

// walk lists a folder and all below it. Each is opened from its parent, as a longer path costs a system call for each part.
func (w *walker) walk(ctx context.Context, parent *os.Root, dir string, rules patterns) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	folder, err := parent.OpenRoot(path.Base(dir))
	if err != nil {
		w.snapshot.passOver(dir, err)
		return nil
	}
	defer folder.Close()
	entries, rules, err := w.list(folder, dir, rules)
	if err != nil {
		w.snapshot.passOver(dir, err)
		return nil
	}
	var files, folders, links []string
	for _, entry := range entries {
		name := path.Join(dir, entry.Name())
		switch {
		case w.ignore.skips(rules, name, entry.IsDir()):
		case entry.IsDir() && strings.Count(name, "/") >= MaxDepth:
			w.snapshot.passOver(name, errTooDeep)
		case entry.IsDir():
			folders = append(folders, name)
		case entry.Type().IsRegular():
			files = append(files, name)
		case entry.Type()&fs.ModeSymlink != 0:
			links = append(links, name)
		}
	}
	if w.files, w.folders = w.files+len(files)+len(links), w.folders+len(folders); max(w.files, w.folders) > MaxFiles {
		return errTooMany
	}
	w.batches = slices.AppendSeq(w.batches, slices.Chunk(files, batchSize))
	for _, name := range links {
		w.link(name)
	}
	for _, name := range folders {
		if err := w.walk(ctx, folder, name, rules); err != nil {
			return err
		}
	}
	return nil
}

// list returns a folder's entries, and the patterns that apply to them.
func (w *walker) list(folder *os.Root, dir string, rules patterns) ([]fs.DirEntry, patterns, error) {
	file, err := openIn(folder, ".")
	if err != nil {
		return nil, nil, err
	}
	defer file.Close()
	entries, err := file.ReadDir(-1)
	return entries, w.ignore.extend(rules, folder, dir, entries), err
}

// openIn opens a file to read. The flag spares four system calls, with which Go would set it and clear it again.
func openIn(folder *os.Root, name string) (*os.File, error) {
	return folder.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
}

// link keeps a symbolic link only if it resolves inside the folder.
func (w *walker) link(name string) {
	if _, err := w.root.Stat(name); err != nil {
		return
	}
	if target, err := w.root.Readlink(name); err == nil {
		w.snapshot.links[name] = target
	}
}

func (s *Snapshot) passOver(name string, err error) {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	s.unreadable[name] = err.Error()
}
