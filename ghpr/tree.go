package ghpr

import (
	"context"
	"crypto/sha1"
	"errors"
	"fmt"
	"io/fs"
	"path"

	"github.com/google/go-github/v60/github"
)

// baseTree reads the base commit's files from GitHub, a folder at a time.
type baseTree struct {
	*Repo
	commit  string
	root    string                       // the commit's tree
	entries map[string]*github.TreeEntry // by path, for the folders in listed
	listed  map[string]bool
}

// entry is nil for a path that the base does not have.
func (b *baseTree) entry(ctx context.Context, name string) (*github.TreeEntry, error) {
	if b.root == "" {
		commit, _, err := b.api.Git.GetCommit(ctx, b.owner, b.name, b.commit)
		if err != nil {
			return nil, err
		}
		b.root, b.listed = commit.GetTree().GetSHA(), map[string]bool{}
		b.entries = map[string]*github.TreeEntry{".": {Type: new("tree"), SHA: &b.root}}
	}
	dir := path.Dir(name)
	if name == dir || b.listed[dir] {
		return b.entries[name], nil
	}
	parent, err := b.entry(ctx, dir)
	if err != nil || parent.GetType() != "tree" {
		return nil, err
	}
	tree, _, err := b.api.Git.GetTree(ctx, b.owner, b.name, parent.GetSHA(), false)
	if err != nil {
		return nil, err
	} else if tree.GetTruncated() {
		return nil, declined{because(Unwritable, "no PR: %s has too many files for GitHub's API; use the patch instead", dir)}
	}
	for _, entry := range tree.Entries {
		b.entries[path.Join(dir, entry.GetPath())] = entry
	}
	b.listed[dir] = true
	return b.entries[name], nil
}

// regular is false for a symbolic link, a submodule, a folder and nothing.
func regular(entry *github.TreeEntry) bool {
	return entry.GetMode() == "100644" || entry.GetMode() == "100755"
}

// matches declines unless each file is on GitHub as it was audited, or is in neither place.
func (b *baseTree) matches(ctx context.Context, in Input, files []string) error {
	for _, file := range files {
		name := in.State.Prefix + file
		entry, err := b.entry(ctx, name)
		if err != nil {
			return err
		}
		content, err := in.Snapshot.Read(file)
		switch {
		case entry == nil && errors.Is(err, fs.ErrNotExist):
		case entry != nil && !regular(entry):
			return declined{because(Unwritable, "no PR: on GitHub %s is a link or a submodule, not a file", name)}
		case err != nil || entry.GetSHA() != blobID(content):
			return declined{because(Differs, "no PR: %s differs from %s on GitHub; push or pull, then audit again", name, in.State.Base)}
		}
	}
	return nil
}

// blobID is git's name for a file's content.
func blobID(content []byte) string {
	return fmt.Sprintf("%x", sha1.Sum(append(fmt.Appendf(nil, "blob %d\x00", len(content)), content...)))
}
