package repo

import (
	"context"
	"fmt"
	"strings"
)

// MergeBase gives the last commit that a revision shares with the one that is checked out.
// Where git knows none, as in a shallow clone, it gives the revision itself.
func (f Folder) MergeBase(ctx context.Context, revision string, _ Pin) (string, error) {
	top, _, _ := WorkTree(string(f))
	return git{dir: gitDir(top)}.mergeBase(ctx, revision, "HEAD", revision), ctx.Err()
}

// MergeBase is Folder.MergeBase for a pinned commit. It looks 2,000 commits back.
func (r Remote) MergeBase(ctx context.Context, revision string, head Pin) (string, error) {
	g, err := r.git(ctx)
	if err != nil {
		return "", err
	}
	tip, err := r.fetch(ctx, g, strings.TrimPrefix(revision, "origin/"))
	if err != nil {
		return "", err
	}
	unlock, err := r.lock(ctx)
	if err != nil {
		return "", err
	}
	defer unlock()
	base := g.mergeBase(ctx, tip, head.Commit, "")
	for _, depth := range []int{20, 200, 2000} {
		if base != "" {
			return base, nil
		}
		if _, err := g.run(ctx, "fetch", "--quiet", fmt.Sprint("--depth=", depth), "--no-tags", "--no-recurse-submodules", "--", r.Target.URL(), tip, head.Commit); err != nil {
			return "", r.explain(err)
		}
		base = g.mergeBase(ctx, tip, head.Commit, "")
	}
	return g.mergeBase(ctx, tip, head.Commit, revision), nil
}

// mergeBase gives otherwise when there is none, or when it is the revision itself.
func (g git) mergeBase(ctx context.Context, revision, head, otherwise string) string {
	base, err := g.run(ctx, "merge-base", "--end-of-options", revision, head)
	if tip, _ := g.commit(ctx, revision); err != nil || base == tip && otherwise != "" {
		return otherwise
	}
	return base
}
