package repo

import (
	"context"
	"fmt"
	"strings"
)

// Pin names one version of a repository.
type Pin struct {
	Target string `json:"target"` // "owner/name", or a folder
	Branch string `json:"branch,omitempty"`
	Commit string `json:"commit"` // for a folder, a hash of its content
	// Default is set when nobody named the branch, so the repository's base_branch may.
	Default bool `json:"default,omitempty"`
}

// Folder is a local folder, which need not be a git repository.
type Folder string

// Open takes a snapshot of what the folder holds now, whatever was pinned before.
func (f Folder) Open(ctx context.Context, _ Pin) (*Snapshot, Pin, error) {
	s, err := Open(ctx, string(f))
	if err != nil {
		return nil, Pin{}, err
	}
	if top, _, ok := WorkTree(string(f)); ok {
		s.history, s.revision = git{dir: gitDir(top), folder: string(f)}, "HEAD"
	}
	return s, Pin{Target: string(f), Commit: s.Digest()}, nil
}

// At takes a snapshot of the folder as a revision of its git repository had it.
func (f Folder) At(ctx context.Context, revision string) (*Snapshot, error) {
	top, prefix, ok := WorkTree(string(f))
	if !ok {
		return nil, fmt.Errorf("%s is not in a git repository, so it has no revision %q", f, revision)
	}
	g := git{dir: gitDir(top), folder: string(f)}
	commit, err := g.commit(ctx, revision)
	if err != nil {
		return nil, fmt.Errorf("git has no commit %q in %s: fetch it first (a shallow clone may lack it)", revision, top)
	}
	tree := commit
	if prefix != "." {
		if tree, err = g.run(ctx, "rev-parse", "--verify", "--quiet", commit+":"+prefix); err != nil {
			return FromFiles(nil), ctx.Err() // the folder is newer than the revision
		}
	}
	return g.snapshot(ctx, tree, "")
}

// Origin finds the GitHub repository that the folder was cloned from, and the folder's path in it.
func (f Folder) Origin(ctx context.Context, server string) (target Target, prefix string, err error) {
	top, prefix, ok := WorkTree(string(f))
	if !ok {
		return Target{}, "", fmt.Errorf("%s is not a git clone: audit the repository's URL instead", f)
	}
	address, err := git{dir: gitDir(top)}.run(ctx, "config", "--get", "remote.origin.url")
	if err != nil {
		return Target{}, "", fmt.Errorf("%s has no remote named origin: add one, or audit the repository's URL", f)
	}
	if scheme, rest, ok := strings.Cut(address, "://"); ok && scheme != "ssh" {
		address = scheme + "://" + rest[strings.LastIndex(rest, "@")+1:] // without stored credentials
	}
	if target, err = ParseTarget(address, "", server); err != nil {
		return Target{}, "", fmt.Errorf("the origin of %s: %w", f, err)
	}
	return target, strings.TrimPrefix(prefix+"/", "./"), nil
}
