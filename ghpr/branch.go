package ghpr

import (
	"cmp"
	"context"
	"encoding/base64"
	"slices"
	"strings"

	"github.com/google/go-github/v60/github"
)

// sealTrailer names a commit's own tree in its message. A commit added on top,
// amended or rebased no longer has a matching one, whichever account made it.
const sealTrailer = "\n\nSentinel-Tree: "

func sealed(commit *github.Commit) bool {
	return strings.HasSuffix(strings.TrimSpace(commit.GetMessage()), sealTrailer+commit.GetTree().GetSHA())
}

func reference(branch, commit string) *github.Reference {
	return &github.Reference{Ref: new("refs/heads/" + branch), Object: &github.GitObject{SHA: &commit}}
}

// commit writes the base with the proposal's edits. Push protection may refuse a file that holds a secret.
func (w *writer) commit(ctx context.Context, p Proposal, parents ...string) (*github.Commit, error) {
	commit, err := w.createCommit(ctx, p, parents)
	if rejected(err) {
		return nil, declined{because(Unwritable, "no PR: GitHub refused the commit (%s); use the patch instead", said(err))}
	}
	return commit, err
}

// createCommit names no author, so that GitHub signs the commit.
func (w *writer) createCommit(ctx context.Context, p Proposal, parents []string) (*github.Commit, error) {
	entries, err := w.blobs(ctx, p)
	if err != nil {
		return nil, err
	}
	tree, _, err := w.api.Git.CreateTree(ctx, w.owner, w.name, w.base.root, entries)
	if err != nil {
		return nil, err
	}
	commit := &github.Commit{Message: new(p.Title + sealTrailer + tree.GetSHA()), Tree: tree}
	for _, parent := range parents {
		commit.Parents = append(commit.Parents, &github.Commit{SHA: &parent})
	}
	commit, _, err = w.api.Git.CreateCommit(ctx, w.owner, w.name, commit, nil)
	return commit, err
}

func (w *writer) blobs(ctx context.Context, p Proposal) ([]*github.TreeEntry, error) {
	patched, err := w.in.Snapshot.With(p.Change.Edits)
	if err != nil {
		return nil, declined{because(Unwritable, "no PR: %v", err)}
	} else if patched.Digest() == w.in.Snapshot.Digest() {
		return nil, declined{because(Unwritable, "no PR: the fix changes nothing")}
	}
	var entries []*github.TreeEntry
	for _, file := range p.files() {
		name := w.in.State.Prefix + file
		old, err := w.base.entry(ctx, name)
		if err != nil {
			return nil, err
		}
		content, err := patched.Read(file)
		if err != nil {
			return nil, err
		}
		blob, _, err := w.api.Git.CreateBlob(ctx, w.owner, w.name,
			&github.Blob{Content: new(base64.StdEncoding.EncodeToString(content)), Encoding: new("base64")})
		if err != nil {
			return nil, err
		}
		entries = append(entries, &github.TreeEntry{Path: &name, Mode: new(cmp.Or(old.GetMode(), "100644")), Type: new("blob"), SHA: blob.SHA})
	}
	return entries, nil
}

// pushBranch makes the proposal's branch. One left by an earlier run is kept if
// it holds this very fix, and replaced if it holds only an older one.
func (w *writer) pushBranch(ctx context.Context, p Proposal) error {
	taken := declined{because(TakenOver, "no PR: the branch %s holds someone else's work; delete it to get the fix", p.Branch)}
	left, err := w.tipCommit(ctx, p.Branch)
	if err != nil {
		return err
	} else if left != nil && !sealed(left) {
		return taken
	}
	commit, err := w.commit(ctx, p, w.in.State.Head)
	if err != nil {
		return err
	}
	if err := w.stillHead(ctx); err != nil {
		return err
	}
	if left != nil && !sameFix(left, commit) {
		if gone, err := w.deleteBranch(ctx, p.Branch); err != nil || !gone {
			return cmp.Or[error](err, taken)
		}
	} else if left != nil {
		return nil
	}
	return w.createBranch(ctx, p.Branch, commit)
}

func (w *writer) createBranch(ctx context.Context, branch string, commit *github.Commit) error {
	err := w.server.once(ctx, func() error {
		_, _, err := w.api.Git.CreateRef(ctx, w.owner, w.name, reference(branch, commit.GetSHA()))
		return err
	}, func() (bool, error) {
		tip, err := w.tipCommit(ctx, branch)
		return tip != nil && sameFix(tip, commit), err
	})
	if rejected(err) {
		return declined{because(Unwritable, "no PR: could not create the branch %s: GitHub answered %s. It does not say when a ruleset is the cause: "+
			"if one restricts branches, their names or their commits, exempt %s* from it", branch, said(err), BranchPrefix)}
	}
	return err
}

// sameFix reports whether a branch's tip is our commit, but for its time and title.
func sameFix(tip, ours *github.Commit) bool {
	return sealed(tip) && tip.GetTree().GetSHA() == ours.GetTree().GetSHA() &&
		slices.Equal(convert(tip.Parents, (*github.Commit).GetSHA), convert(ours.Parents, (*github.Commit).GetSHA))
}

// tipCommit is nil for a branch that does not exist.
func (w *writer) tipCommit(ctx context.Context, branch string) (*github.Commit, error) {
	tip, err := w.tip(ctx, branch)
	if err != nil || tip == "" {
		return nil, err
	}
	commit, _, err := w.api.Git.GetCommit(ctx, w.owner, w.name, tip)
	return commit, err
}

// deleteBranch leaves a branch that has a person's commit, or an open PR, which deleting would close.
func (w *writer) deleteBranch(ctx context.Context, branch string) (gone bool, err error) {
	settled := func() (bool, error) {
		tip, err := w.tipCommit(ctx, branch)
		if gone = tip == nil; err != nil || gone || !sealed(tip) {
			return true, err
		}
		open, _, err := w.api.PullRequests.List(ctx, w.owner, w.name, &github.PullRequestListOptions{State: "open", Head: w.owner + ":" + branch})
		return len(open) > 0, err
	}
	if leave, err := settled(); leave || err != nil {
		return gone, err
	}
	err = w.server.once(ctx, func() error {
		_, err := w.api.Git.DeleteRef(ctx, w.owner, w.name, "heads/"+branch)
		gone = err == nil
		return err
	}, settled)
	if rejected(err) {
		return false, nil // a rule of the repository protects it
	}
	return gone, err
}
