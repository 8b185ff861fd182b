package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"sentinel/audit"
	"sentinel/ghpr"
	"sentinel/graph"
	"sentinel/internal/llm"
	"sentinel/internal/memo"
	"sentinel/internal/repo"
	"sentinel/internal/store"
	"sentinel/internal/track"
)

const (
	// longestVerdict keeps one pull request from holding a slot that others' verdicts wait for.
	longestVerdict = 10 * time.Minute
	// reviewCacheLife is how long a pull request's cache outlasts its last review.
	reviewCacheLife = 48 * time.Hour
)

// errDetailsFollow puts back a review whose verdict is posted, so that its slow part runs where audits do.
var errDetailsFollow = errors.New("the verdict is posted, and witnesses and fixes follow")

// reviewRun is a run of a review. The first gives the verdict, on rules alone. If there is more to
// say, a second adds the model's work, the witnesses and the fixes.
type reviewRun struct {
	*run
	review store.Review
	diff   ghpr.Diff
}

func (r *run) attemptReview(ctx context.Context, emit func(audit.Event)) (state graph.State, err error) {
	v := &reviewRun{run: r}
	if v.review, err = r.Store.Review(ctx, store.Everything(), r.lease.Audit.ReviewID); err != nil {
		return nil, err
	}
	if err := r.findRepository(ctx); err != nil {
		return nil, err
	}
	switch {
	case v.review.AuditID != r.lease.Audit.ID:
		return nil, store.Cancelled{By: "a newer review"}
	case !r.writes():
		return nil, errNotWriting
	}
	state, err = v.attempt(ctx, emit)
	switch ending, _ := judge(r.lease.Audit, false, err); {
	case err == nil && !r.lease.Audit.Ruled:
		return state, v.askForDetails(ctx)
	case err != nil && ctx.Err() == nil && !r.lease.Audit.Ruled && (ending == store.Failed || r.lease.Audit.Setbacks >= store.MaxSetbacks-1):
		warn(ctx, "say why there is no review", v.postFailure(ctx, err))
	}
	return state, err
}

// askForDetails returns errDetailsFollow if a second run is worth its cost.
func (v *reviewRun) askForDetails(ctx context.Context) error {
	ruling, err := v.Store.Ruling(ctx, store.Everything(), v.review.ID)
	withModel := v.Settings.Model != "" && !v.Settings.Offline && v.review.Trusted()
	if ruling == nil || v.review.Own || !withModel && !slices.ContainsFunc(ruling.Findings, ruling.Remarks) {
		return err
	}
	return cmp.Or(v.lease.Ruled(ctx), errDetailsFollow)
}

var errNotWriting = errors.New("the repository is paused, or no longer served")

func (v *reviewRun) attempt(ctx context.Context, emit func(audit.Event)) (graph.State, error) {
	if !v.lease.Audit.Ruled {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, longestVerdict, BadRequest{fmt.Sprintf("the review did not end within %v", longestVerdict)})
		defer cancel()
	}
	g, err := v.graph(ctx)
	if err != nil {
		return nil, err
	}
	g.Emit = emit
	return g.Run(ctx)
}

// graph is an audit's, cut off from the history, the index and the default branch's caches.
func (v *reviewRun) graph(ctx context.Context) (*graph.Graph, error) {
	g, err := v.commonGraph(ctx, v.lease.Audit.Ruled && v.review.Trusted())
	if err != nil {
		return nil, err
	}
	github := v.app.repo(v.repository)
	if g.Since, err = github.Head(ctx, v.review.Base); err != nil {
		return nil, err
	}
	if v.diff, err = github.Compare(ctx, g.Since, v.review.Head); err != nil {
		return nil, err
	}
	g.Source = offered{g.Source, repo.Pin{Target: v.repository.Name, Branch: v.lease.Audit.Branch, Commit: v.review.Head}, v.diff.MergeBase}
	g.BaseCacheDir, g.CacheDir = g.CacheDir, v.ownCache(g.CacheDir)
	g.Answers, g.History, g.Reviewer, g.AllFixes = ownAnswers{v.lease, v.lease.Audit.Branch}, v, v.post, true
	if len(g.Only) == 0 {
		g.Only = audit.CheckNames()
	}
	g.Only = slices.DeleteFunc(g.Only, func(check audit.CheckName) bool { return check == audit.CheckTests && len(g.Only) > 1 })
	g.NoFix = !v.lease.Audit.Ruled
	g.Settings.UnsandboxedTests = g.Settings.UnsandboxedTests && !v.review.Stranger
	switch {
	case !v.lease.Audit.Ruled:
		g.NoModel = "the verdict rests on rules alone"
	case !v.review.Trusted():
		g.NoModel = "a pull request from outside gets the model once someone who may push asks for a review"
	}
	return g, nil
}

// ownCache gives the pull request a cache that starts as the default branch's, and that no other branch reads.
func (v *reviewRun) ownCache(shared string) string {
	dir := filepath.Join(filepath.Dir(shared), "reviews", strconv.Itoa(v.review.Number))
	if _, err := os.Stat(dir); err != nil {
		memo.Seed(dir, shared)
	}
	memo.Tidy(dir, reviewCacheLife)
	return dir
}

// offered is a pull request's head, with the merge base that GitHub's diff is of.
type offered struct {
	graph.Source
	head      repo.Pin
	mergeBase string
}

func (o offered) Open(ctx context.Context, _ repo.Pin) (*repo.Snapshot, repo.Pin, error) {
	return o.Source.Open(ctx, o.head)
}

func (o offered) MergeBase(context.Context, string, repo.Pin) (string, error) {
	return o.mergeBase, nil
}

// ownAnswers keeps a pull request's paid answers apart.
type ownAnswers struct {
	cache  llm.Cache
	prefix string
}

func (a ownAnswers) Get(ctx context.Context, key string) ([]byte, bool) {
	return a.cache.Get(ctx, a.prefix+key)
}

func (a ownAnswers) Put(ctx context.Context, key string, answer []byte) error {
	return a.cache.Put(ctx, a.prefix+key, answer)
}

// Decided implements graph.History, so that nothing is spent on a finding that is dismissed or gets no comment.
func (v *reviewRun) Decided(ctx context.Context, _ repo.Pin, findings []audit.Finding) (map[string]string, error) {
	reasons := map[string]string{}
	ruling, err := v.Store.Ruling(ctx, store.Everything(), v.review.ID)
	if err != nil || ruling == nil {
		return reasons, err
	}
	dismissals, err := v.Store.Dismissals(ctx, v.review.ID, findings)
	for _, f := range findings {
		if d, ok := dismissals[f.ID]; ok {
			reasons[f.ID] = fmt.Sprintf("%s dismissed it (%s)", d.By, d.Reason)
		} else if v.lease.Audit.Ruled && !ruling.Remarks(f) {
			reasons[f.ID] = "It is too slight for a comment, so no fix was tried."
		}
	}
	return reasons, err
}

// Record implements graph.History. A review leaves the history alone.
func (*reviewRun) Record(context.Context, repo.Pin, []audit.Finding, func(audit.Finding) track.Standing) error {
	return nil
}
