package repo

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// blob is one entry of a git tree.
type blob struct {
	mode, id, path string
	size           int64
}

// bulk is how much has been listed, of a tree and its submodules together.
type bulk struct {
	files int
	size  int64
}

const (
	modeExecutable = "100755"
	modeLink       = "120000"
	modeSubmodule  = "160000"
	maxLinkLength  = 4096
)

// snapshot reads a tree's blobs, byte for byte. Those that are not held in memory
// go to a spool in dir, or for an empty dir among the temporary files.
func (g git) snapshot(ctx context.Context, tree, dir string) (*Snapshot, error) {
	s, err := assemble(dir, func(visit func(blob, io.Reader) error) error { return g.unpack(ctx, tree, "", new(bulk), visit) })
	if err == nil {
		s.history, s.revision = g, tree
	}
	return s, err
}

func assemble(dir string, unpack func(visit func(blob, io.Reader) error) error) (*Snapshot, error) {
	spool, err := newSpool(dir)
	if err != nil {
		return nil, err
	}
	s := newSnapshot(spool)
	err = unpack(func(b blob, content io.Reader) error { return s.addBlob(b, content, spool) })
	if err = errors.Join(err, spool.Flush()); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	slices.SortFunc(s.files, func(a, b File) int { return strings.Compare(a.Path, b.Path) })
	maps.DeleteFunc(s.links, func(name, target string) bool { return !s.leadsInside(name, target) })
	return s, nil
}

// unpack passes on a tree's blobs as if it stood at prefix, with those of the submodules that are checked out.
func (g git) unpack(ctx context.Context, tree, prefix string, listed *bulk, visit func(blob, io.Reader) error) error {
	blobs, err := g.list(ctx, tree, prefix, listed)
	if err != nil {
		return err
	}
	return g.unpackBlobs(ctx, blobs, listed, visit)
}

func (g git) unpackBlobs(ctx context.Context, blobs []blob, listed *bulk, visit func(blob, io.Reader) error) error {
	for _, b := range blobs {
		if inner, ok := g.submodule(ctx, b); ok {
			if err := inner.unpack(ctx, b.id, b.path+"/", listed, visit); err != nil {
				return err
			}
		}
	}
	if err := g.each(ctx, slices.DeleteFunc(blobs, func(b blob) bool { return b.mode == modeSubmodule }), visit); err != nil {
		return fmt.Errorf("unpack the commit: %w", err)
	}
	return nil
}

// submodule finds the repository in the audited folder that has a submodule's commit.
func (g git) submodule(ctx context.Context, b blob) (git, bool) {
	if b.mode != modeSubmodule || g.folder == "" {
		return git{}, false
	}
	inner := git{dir: gitDir(filepath.Join(g.folder, b.path)), folder: g.folder}
	_, err := inner.commit(ctx, b.id)
	return inner, err == nil
}

// list streams the tree, since a small pack can describe billions of files.
func (g git) list(ctx context.Context, tree, prefix string, listed *bulk) ([]blob, error) {
	var blobs []blob
	err := g.stream(ctx, nil, func(out *bufio.Reader) error {
		for {
			record, err := out.ReadString(0)
			if err != nil {
				return nil // the end; a failure shows in git's status
			}
			meta, name, _ := strings.Cut(strings.TrimSuffix(record, "\x00"), "\t")
			fields := strings.Fields(meta)
			if len(fields) != 4 || !mayCheckOut(name) {
				continue
			}
			size, _ := strconv.ParseInt(fields[3], 10, 64)
			blobs = append(blobs, blob{fields[0], fields[2], prefix + name, size})
			listed.files, listed.size = listed.files+1, listed.size+size
			if listed.files > MaxFiles {
				return errTooMany
			} else if listed.size > MaxTotalSize {
				return errTooLarge
			}
		}
	}, "ls-tree", "-r", "-l", "-z", "--full-tree", tree)
	slices.SortStableFunc(blobs, func(a, b blob) int { return strings.Compare(a.path, b.path) })
	return slices.CompactFunc(blobs, func(a, b blob) bool { return a.path == b.path }), err
}

// mayCheckOut refuses the paths that only a forged tree has.
func mayCheckOut(name string) bool {
	return filepath.IsLocal(name) && name == path.Clean(name) && name != "." && !slices.Contains(strings.Split(strings.ToLower(name), "/"), ".git")
}

// each passes on the blobs' contents, which visit need not read to their end.
func (g git) each(ctx context.Context, blobs []blob, visit func(blob, io.Reader) error) error {
	var ids strings.Builder
	for _, b := range blobs {
		ids.WriteString(b.id + "\n")
	}
	return g.stream(ctx, strings.NewReader(ids.String()), func(out *bufio.Reader) error {
		for _, b := range blobs {
			if header, err := out.ReadString('\n'); err != nil || !strings.Contains(header, " blob ") {
				return fmt.Errorf("git has no content for %q", b.path)
			}
			content := &io.LimitedReader{R: out, N: b.size}
			if err := visit(b, content); err != nil {
				return err
			}
			if _, err := out.Discard(int(content.N) + 1); err != nil {
				return err
			}
		}
		return nil
	}, "cat-file", "--batch", "--buffer")
}

func (s *Snapshot) addBlob(b blob, content io.Reader, spool *spool) error {
	file := File{Path: b.path, Size: b.size, Executable: b.mode == modeExecutable}
	switch {
	case strings.Count(b.path, "/") > MaxDepth:
		s.passOver(strings.Join(strings.SplitN(b.path, "/", MaxDepth+2)[:MaxDepth+1], "/"), errTooDeep)
		return nil
	case b.mode == modeLink:
		target, err := io.ReadAll(io.LimitReader(content, maxLinkLength))
		s.links[b.path] = string(target)
		return err
	case !file.isHeld():
		content = io.TeeReader(content, spool.add(file))
	}
	held, err := file.digest(content)
	if s.add(file, held, err); errors.Is(err, errOddName) {
		return nil
	}
	return err
}

// leadsInside reports whether a link names one of the snapshot's files or folders, by way of no other link.
func (s *Snapshot) leadsInside(name, target string) bool {
	to := path.Join(path.Dir(name), target)
	_, isFile := s.find(to)
	plain := !path.IsAbs(target) && path.Clean(target) == strings.TrimPrefix(strings.TrimSuffix(target, "/"), "./")
	return plain && !s.HoldsUnder(name) && (isFile || to == "." || s.HoldsUnder(to))
}
