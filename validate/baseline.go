package validate

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"sentinel/audit"
	"sentinel/internal/memo"
	"sentinel/validate/suite"
)

// retryAfter is how long a suite that could not run is left alone. The cause may have been the machine's.
const retryAfter = time.Hour

// maxRemedies bounds how often a suite is adjusted and run again.
const maxRemedies = 4

// baseline is a suite's traced run on the unpatched repository.
type baseline struct {
	suite.Setup
	suite.Report
	key    string // of all that it depends on
	cannot string // why the suite can prove nothing, or ""
}

// baselines holds each suite's, by root.
type baselines struct {
	mu     sync.Mutex
	byRoot map[string]chan *baseline // holds the baseline, or nil before it is known, unless someone is using it
}

// baseline runs a suite the first time that it is asked for. A cancelled run is not kept.
func (v *Validator) baseline(ctx context.Context, s suite.Suite) *baseline {
	slot := v.baselines.slot(s.Root)
	select {
	case known := <-slot:
		defer func() { slot <- known }()
		if known == nil {
			if b := v.runBaseline(ctx, s); ctx.Err() == nil {
				known = b
			}
		}
		return cmp.Or(known, &baseline{cannot: "they were stopped"})
	case <-ctx.Done():
		return &baseline{cannot: "they were stopped"}
	}
}

func (b *baselines) slot(root string) chan *baseline {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.byRoot == nil {
		b.byRoot = map[string]chan *baseline{}
	}
	if b.byRoot[root] == nil {
		b.byRoot[root] = make(chan *baseline, 1)
		b.byRoot[root] <- nil
	}
	return b.byRoot[root]
}

// runBaseline adjusts the suite for as long as its failures suggest a way and the time limit
// lasts, and keeps the run in which most tests pass.
func (v *Validator) runBaseline(ctx context.Context, s suite.Suite) *baseline {
	best := v.runOnce(ctx, s)
	last, spent := best, best.Took
	for remedies := 0; last.key != "" && remedies < maxRemedies && spent < v.builder.Limits.Time; remedies++ {
		adjusted, ok := last.Remedy(last.Report, v.Project.Snapshot, v.manifests())
		if !ok {
			break
		}
		last = v.runOnce(ctx, adjusted)
		spent += last.Took
		if gain := len(last.Passing()) - len(best.Passing()); gain > 0 || gain == 0 && best.cannot != "" && last.Env.Python == best.Env.Python {
			best = last
		}
	}
	return best
}

func (v *Validator) runOnce(ctx context.Context, s suite.Suite) *baseline {
	setup, err := v.runner.Prepare(ctx, s, v.Project.Snapshot, v.manifests())
	if err != nil {
		return &baseline{cannot: v.Mask(err.Error())}
	}
	b := &baseline{Setup: setup, key: v.Project.Snapshot.Digest() + setup.Fingerprint()}
	entry := memo.In(v.Project.CacheDir, "baselines", memo.Build(), b.key, fmt.Sprint(v.Settings))
	if !entry.Load(&b.Report, memo.Forever) || b.obstacle() != "" && !entry.Load(new(suite.Report), retryAfter) {
		audit.Emit(ctx, audit.Event{Kind: audit.Progress, Text: "running the tests before any change, with " + s.Name()})
		if b.Report, err = v.runner.Run(ctx, setup, suite.Request{Snapshot: v.Project.Snapshot, Trace: true}); err != nil {
			return &baseline{cannot: v.Mask(err.Error())}
		}
		entry.Save(b.Report)
	}
	b.cannot = b.obstacle()
	return b
}

func (b *baseline) obstacle() string {
	switch {
	case strings.HasPrefix(b.Stopped, "the time limit"):
		return "they were stopped by " + b.Stopped + "; name a quicker `test` command in .sentinel.yml, or raise SENTINEL_TEST_TIMEOUT"
	case b.Stopped != "":
		return "they were stopped by " + b.Stopped
	case len(b.Passing()) > 0:
		return ""
	case len(b.Tests) == 0:
		return b.Name() + " reported no test (" + b.Problem() + ")" + b.notes()
	}
	cause := cmp.Or(b.Problem(), "all are skipped")
	if i := slices.IndexFunc(b.Tests, func(t suite.Test) bool { return t.Outcome == suite.Failed }); i >= 0 {
		cause = cmp.Or(b.Tests[i].Message, "they fail")
	}
	return "none passes without the change (" + cause + ")" + b.notes()
}

func (b *baseline) notes() string {
	notes := append([]string{""}, b.Notes...)
	if b.Env.Notes != "" {
		notes = append(notes, "in their environment "+b.Env.Notes)
	}
	return strings.Join(notes, "; ")
}
