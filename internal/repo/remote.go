package repo

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

// Remote is a repository on GitHub, fetched a commit at a time.
type Remote struct {
	Target Target
	// Dir holds this repository's fetched commits. It may be
	// shared between processes, and deleted whenever no audit is running.
	Dir string
	// Token, if set, gives a token that can read the repository, or "" for none.
	Token func(context.Context) (string, error)
}

// ErrNotFound marks a repository or branch that asking again will not bring.
var ErrNotFound = errors.New("not found")

// ErrUnavailable marks a server that fails or does not answer. A later try may work.
var ErrUnavailable = errors.New("is unavailable")

// listPatience bounds the listing of a few refs, which is the first that is heard of a server.
const listPatience = 20 * time.Second

// Open takes a snapshot of the pinned commit. With no commit in want, it pins
// the head of want's branch, the target's branch or the default branch.
func (r Remote) Open(ctx context.Context, want Pin) (*Snapshot, Pin, error) {
	g, err := r.git(ctx)
	if err != nil {
		return nil, Pin{}, err
	}
	if want.Commit == "" {
		if want, err = r.head(ctx, g, want.Branch); err != nil {
			return nil, Pin{}, err
		}
	}
	s, err := r.snapshot(ctx, g, want.Commit)
	return s, want, err
}

// At takes a snapshot of a branch, a tag or a full commit ID.
func (r Remote) At(ctx context.Context, revision string) (*Snapshot, error) {
	revision = strings.TrimPrefix(revision, "origin/") // as a clone names its branches
	if err := CheckBranch(revision); err != nil {
		return nil, fmt.Errorf("for a URL, give a branch, a tag or a full commit ID: %w", err)
	}
	g, err := r.git(ctx)
	if err != nil {
		return nil, err
	}
	return r.snapshot(ctx, g, revision)
}

func (r Remote) git(ctx context.Context) (git, error) {
	scheme, _, _ := strings.Cut(r.Target.Server, ":")
	g := git{dir: filepath.Join(r.Dir, "git"), protocols: scheme}
	if r.Token == nil {
		return g, nil
	}
	token, err := r.Token(ctx)
	if token != "" {
		basic := base64.StdEncoding.EncodeToString([]byte("x-access-token:" + token))
		g.config = [][2]string{{"http." + r.Target.Server + "/.extraHeader", "Authorization: Basic " + basic}}
	}
	return g, err
}

func (r Remote) head(ctx context.Context, g git, branch string) (Pin, error) {
	pasted := branch == "" && r.Target.Pasted
	if branch == "" {
		branch = r.Target.Branch
	}
	var wanted []string
	for name := branch; name != "" && name != "." && (pasted || name == branch); name = path.Dir(name) {
		if err := CheckBranch(name); err != nil {
			return Pin{}, err
		}
		wanted = append(wanted, "refs/heads/"+name)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, listPatience, r.unavailable("no answer in "+listPatience.String()))
	defer cancel()
	listing, err := g.run(ctx, append([]string{"ls-remote", "--symref", "--", r.Target.URL(), "HEAD"}, wanted...)...)
	if err != nil {
		return Pin{}, r.explain(err)
	}
	commits, head := map[string]string{}, ""
	for line := range strings.SplitSeq(listing, "\n") {
		value, ref, _ := strings.Cut(line, "\t")
		if to, ok := strings.CutPrefix(value, "ref: "); !ok {
			commits[ref] = value
		} else if ref == "HEAD" {
			head = strings.TrimPrefix(to, "refs/heads/")
		}
	}
	if branch == "" && commits["HEAD"] != "" {
		return Pin{Target: r.Target.FullName(), Branch: head, Commit: commits["HEAD"], Default: true}, nil
	}
	for _, ref := range wanted {
		if commit := commits[ref]; commit != "" {
			return Pin{Target: r.Target.FullName(), Branch: strings.TrimPrefix(ref, "refs/heads/"), Commit: commit}, nil
		}
	}
	if branch == "" {
		return Pin{}, fmt.Errorf("a commit in %s was %w: push one first", r.Target.FullName(), ErrNotFound)
	}
	return Pin{}, fmt.Errorf("branch %q was %w in %s: check its name", branch, ErrNotFound, r.Target.FullName())
}

// explain rewords git's answer to a repository that is absent or private, which GitHub does not tell apart.
func (r Remote) explain(err error) error {
	for _, sign := range []string{"not found", "could not read Username", "Authentication failed"} {
		if strings.Contains(err.Error(), sign) {
			return fmt.Errorf("%s was %w on %s: check its name, and for a private repository the token",
				r.Target.FullName(), ErrNotFound, r.Target.Server)
		}
	}
	if _, status, ok := strings.Cut(err.Error(), "returned error: 5"); ok {
		return r.unavailable(fmt.Sprintf("it answered 5%.2s", status))
	}
	if errors.Is(err, ErrUnavailable) {
		return err
	}
	return fmt.Errorf("reach %s: %w", r.Target.FullName(), err)
}

func (r Remote) unavailable(how string) error {
	return fmt.Errorf("%s %w (%s): try again later", r.Target.Server, ErrUnavailable, how)
}

func (r Remote) snapshot(ctx context.Context, g git, revision string) (*Snapshot, error) {
	commit, err := r.fetch(ctx, g, revision)
	if err != nil {
		return nil, err
	}
	return g.snapshot(ctx, commit, r.Dir)
}

func (r Remote) fetch(ctx context.Context, g git, revision string) (string, error) {
	if err := os.MkdirAll(r.Dir, 0o700); err != nil {
		return "", err
	}
	// A ref is written only after its objects, so it vouches for a whole commit.
	if commit, err := g.commit(ctx, "refs/fetched/"+revision); err == nil && commit == revision {
		return commit, nil
	}
	unlock, err := r.lock(ctx)
	if err != nil {
		return "", err
	}
	defer unlock()
	for _, stale := range []string{"shallow", "config", "HEAD", "refs/fetched/" + revision} {
		_ = os.Remove(filepath.Join(g.dir, stale+".lock")) // left by a killed fetch
	}
	if _, err := g.run(ctx, "init", "--quiet", "--bare", "--template="); err != nil {
		return "", err
	}
	ref := "refs/fetched/" + revision
	if _, err := g.run(ctx, "fetch", "--quiet", "--depth=1", "--no-tags", "--no-recurse-submodules", "--", r.Target.URL(), "+"+revision+":"+ref); err != nil {
		return "", r.explain(err)
	}
	return g.commit(ctx, ref)
}

// lock waits for the right to fetch into the folder.
func (r Remote) lock(ctx context.Context) (unlock func(), err error) {
	lock := flock.New(filepath.Join(r.Dir, "lock"))
	_, err = lock.TryLockContext(ctx, 20*time.Millisecond)
	return func() { _ = lock.Close() }, err
}
