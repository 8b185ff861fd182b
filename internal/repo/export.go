package repo

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
)

// blob is one entry of a git tree.
type blob struct {
	mode, id, path string
	size           int64
}

const (
	modeExecutable = "100755"
	modeLink       = "120000"
	maxLinkLength  = 4096
)

// snapshot writes a tree's blobs, byte for byte, to a new folder in parent that
// lasts until the snapshot is closed.
func (g git) snapshot(ctx context.Context, tree, parent string) (*Snapshot, error) {
	blobs, err := g.list(ctx, tree)
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(parent, "sentinel-tree-")
	if err != nil {
		return nil, err
	}
	if err := g.export(ctx, blobs, dir); err != nil {
		return nil, errors.Join(fmt.Errorf("unpack the commit: %w", err), os.RemoveAll(dir))
	}
	s, err := open(ctx, dir, nil)
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	s.temporary = true
	return s, nil
}

// list streams the tree, since a small pack can describe billions of files.
func (g git) list(ctx context.Context, tree string) ([]blob, error) {
	var blobs []blob
	var total int64
	err := g.stream(ctx, nil, func(out *bufio.Reader) error {
		for {
			record, err := out.ReadString(0)
			if err != nil {
				return nil // the end; a failure shows in git's status
			}
			meta, name, _ := strings.Cut(strings.TrimSuffix(record, "\x00"), "\t")
			fields := strings.Fields(meta)
			if len(fields) != 4 || fields[1] != "blob" || slices.Contains(strings.Split(strings.ToLower(name), "/"), ".git") {
				continue
			}
			size, _ := strconv.ParseInt(fields[3], 10, 64)
			blobs, total = append(blobs, blob{fields[0], fields[2], name, size}), total+size
			if len(blobs) > MaxFiles {
				return errTooMany
			} else if total > MaxTotalSize {
				return errTooLarge
			}
		}
	}, "ls-tree", "-r", "-l", "-z", "--full-tree", tree)
	return blobs, err
}

func (g git) export(ctx context.Context, blobs []blob, dir string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	var ids strings.Builder
	for _, b := range blobs {
		ids.WriteString(b.id + "\n")
	}
	return g.stream(ctx, strings.NewReader(ids.String()), func(out *bufio.Reader) error {
		for _, b := range blobs {
			if header, err := out.ReadString('\n'); err != nil || !strings.Contains(header, " blob ") {
				return fmt.Errorf("git has no content for %q", b.path)
			}
			content := io.LimitReader(out, b.size)
			if err := b.write(root, content); err != nil {
				return err
			}
			if _, err := io.Copy(io.Discard, io.MultiReader(content, io.LimitReader(out, 1))); err != nil {
				return err
			}
		}
		return nil
	}, "cat-file", "--batch", "--buffer")
}

func (b blob) write(root *os.Root, content io.Reader) error {
	if err := root.MkdirAll(path.Dir(b.path), 0o755); err != nil {
		return err
	}
	if b.mode == modeLink {
		target, err := io.ReadAll(io.LimitReader(content, maxLinkLength))
		_ = root.Symlink(string(target), b.path) // a link that cannot be made leads nowhere
		return err
	}
	mode := fs.FileMode(0o644)
	if b.mode == modeExecutable {
		mode = 0o755
	}
	file, err := root.OpenFile(b.path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}

// stream runs git and stops it if read fails.
func (g git) stream(ctx context.Context, in io.Reader, read func(*bufio.Reader) error, args ...string) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	cmd := g.command(ctx, args...)
	var stderr strings.Builder
	cmd.Stdin, cmd.Stderr = in, &stderr
	out, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	if err := read(bufio.NewReaderSize(out, 64<<10)); err != nil {
		stop()
		_ = cmd.Wait()
		return err
	}
	if err := cmd.Wait(); err != nil {
		return fmt.Errorf("git %s: %w: %.400s", args[0], err, strings.TrimSpace(stderr.String()))
	}
	return nil
}
