package suite

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"sentinel/internal/repo"
	"sentinel/internal/sandbox"
	"sentinel/validate/environment"
)

// workspace is a scratch copy that serves one run after another. Between runs
// it is put back to a snapshot, keeping only the bytecode of untouched files,
// which is most of a short run's cost.
type workspace struct {
	dir    string
	placed map[string]stamp // by path below dir
}

// stamp tells whether a file is still as we wrote it.
type stamp struct {
	hash     string
	size     int64
	mode     fs.FileMode
	modified time.Time
}

func stampOf(hash string, info fs.FileInfo) stamp {
	return stamp{hash, info.Size(), info.Mode(), info.ModTime()}
}

// prepare makes the workspace hold the snapshot under "repo", the extra files, and nothing else.
func (w *workspace) prepare(ctx context.Context, snapshot *repo.Snapshot, extra *repo.Snapshot) error {
	if w.placed != nil && w.restore(ctx, snapshot, extra) == nil {
		return nil
	}
	if err := errors.Join(ctx.Err(), w.close()); err != nil {
		return err
	}
	var err error
	if w.dir, err = sandbox.NewScratch(); err != nil {
		return err
	}
	w.placed = map[string]stamp{}
	return w.fill(ctx, snapshot, extra, nil)
}

func (w *workspace) close() error {
	if w.placed = nil; w.dir == "" {
		return nil
	}
	return sandbox.Remove(w.dir)
}

func (w *workspace) restore(ctx context.Context, snapshot, extra *repo.Snapshot) error {
	root, err := os.OpenRoot(w.dir)
	if err != nil {
		return err
	}
	defer root.Close()
	intact := map[string]stamp{}
	var others, folders []string
	err = fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		switch hash := hashOf(name, snapshot, extra); {
		case err != nil:
		case entry.IsDir():
			folders = append(folders, name)
		case w.placed[name] == stampOf(hash, info):
			intact[name] = w.placed[name]
		default:
			others = append(others, name)
		}
		return err
	})
	for _, name := range others {
		if _, keep := intact[sourceOf(name)]; !keep {
			err = errors.Join(err, root.Remove(name))
		}
	}
	for i := len(folders) - 1; i > 0; i-- {
		_ = root.Remove(folders[i]) // only an empty one goes
	}
	for name, was := range w.placed {
		if _, ok := intact[name]; !ok && was.mode&fs.ModeSymlink != 0 {
			return errors.New("a link was changed") // only a whole copy brings links back
		}
	}
	if w.placed = intact; err != nil {
		return err
	}
	return w.fill(ctx, snapshot, extra, maps.Clone(intact))
}

// fill writes the files that are not among those present, or all for nil.
func (w *workspace) fill(ctx context.Context, snapshot, extra *repo.Snapshot, present map[string]stamp) error {
	var missing func(string) bool
	if present != nil {
		missing = func(name string) bool { _, ok := present["repo/"+name]; return !ok }
	}
	tree := filepath.Join(w.dir, "repo")
	if err := errors.Join(os.MkdirAll(tree, 0o755), environment.Furnish(w.dir)); err != nil {
		return err
	}
	if err := extra.CopyTo(ctx, w.dir, func(name string) bool { _, ok := present[name]; return !ok }); err != nil {
		return err
	}
	if err := snapshot.CopyTo(ctx, tree, missing); err != nil {
		return err
	}
	return filepath.WalkDir(w.dir, func(file string, entry fs.DirEntry, err error) error {
		name := strings.TrimPrefix(file, w.dir+"/")
		if _, ok := present[name]; err != nil || ok || entry.IsDir() || sourceOf(name) != "" {
			return err
		}
		info, err := entry.Info()
		if err == nil && path.Dir(name) == "bin" {
			if err = os.Chmod(file, 0o755); err == nil {
				info, err = os.Lstat(file)
			}
		}
		if err == nil {
			w.placed[name] = stampOf(hashOf(name, snapshot, extra), info)
		}
		return err
	})
}

func hashOf(name string, snapshot, extra *repo.Snapshot) string {
	file, ok := snapshot.Stat(strings.TrimPrefix(name, "repo/"))
	if !ok || !strings.HasPrefix(name, "repo/") {
		file, _ = extra.Stat(name)
	}
	return file.Hash
}

// sourceOf gives the source of a cached bytecode file, and "" for any other file.
func sourceOf(name string) string {
	dir := path.Dir(name)
	if path.Base(dir) != "__pycache__" || path.Ext(name) != ".pyc" {
		return ""
	}
	stem, _, _ := strings.Cut(path.Base(name), ".")
	return path.Join(path.Dir(dir), stem+".py")
}
