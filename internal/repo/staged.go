package repo

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"strconv"
	"strings"
)

// Staged is a folder as git's index has it: what the next commit would hold.
type Staged struct {
	Folder
	Index string // in place of the repository's own, which git names to a hook in GIT_INDEX_FILE
}

// Open takes a snapshot of what is staged now.
func (s Staged) Open(ctx context.Context, _ Pin) (*Snapshot, Pin, error) {
	top, prefix, ok := WorkTree(string(s.Folder))
	if !ok {
		return nil, Pin{}, fmt.Errorf("%s is not in a git repository, so nothing is staged there", s.Folder)
	}
	g := git{dir: gitDir(top), folder: string(s.Folder), index: s.Index}
	blobs, err := g.staged(ctx, strings.TrimPrefix(prefix+"/", "./"))
	if err != nil {
		return nil, Pin{}, err
	}
	snapshot, err := assemble("", func(visit func(blob, io.Reader) error) error {
		return g.unpackBlobs(ctx, blobs, &bulk{files: len(blobs)}, visit)
	})
	if err != nil {
		return nil, Pin{}, err
	}
	return snapshot, Pin{Target: string(s.Folder), Commit: snapshot.Digest()}, nil
}

// At is Folder.At, except that before the first commit HEAD is empty.
func (s Staged) At(ctx context.Context, revision string) (*Snapshot, error) {
	top, _, _ := WorkTree(string(s.Folder))
	if _, err := (git{dir: gitDir(top)}).commit(ctx, revision); err != nil && revision == "HEAD" {
		return FromFiles(nil), ctx.Err()
	}
	return s.Folder.At(ctx, revision)
}

// staged lists the index's entries below a prefix. It writes no tree, since that would change the repository.
func (g git) staged(ctx context.Context, prefix string) ([]blob, error) {
	listing, err := g.run(ctx, "--bare", "ls-files", "--stage", "--full-name", "-z")
	if err != nil {
		return nil, err
	}
	var blobs []blob
	var ids strings.Builder
	for record := range strings.SplitSeq(listing, "\x00") {
		meta, name, _ := strings.Cut(record, "\t")
		name, inside := strings.CutPrefix(name, prefix)
		switch fields := strings.Fields(meta); {
		case len(fields) != 3 || !inside || !mayCheckOut(name):
		case fields[2] != "0":
			return nil, fmt.Errorf("%s has a conflict: resolve it, and stage the file", name)
		case len(blobs) == MaxFiles:
			return nil, errTooMany
		default:
			blobs = append(blobs, blob{mode: fields[0], id: fields[1], path: name})
			ids.WriteString(fields[1] + "\n")
		}
	}
	return blobs, g.stream(ctx, strings.NewReader(ids.String()), func(out *bufio.Reader) error {
		var total int64
		for i := range blobs {
			size, _ := out.ReadString('\n') // "ID missing" for a submodule
			blobs[i].size, _ = strconv.ParseInt(strings.TrimSpace(size), 10, 64)
			if total += blobs[i].size; total > MaxTotalSize {
				return errTooLarge
			}
		}
		return nil
	}, "cat-file", "--batch-check=%(objectsize)", "--buffer")
}
