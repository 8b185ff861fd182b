package validate

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	"sentinel/audit"
	"sentinel/internal/memo"
	"sentinel/validate/suite"
)

// retryAfter is how long a suite that could not run is left alone. The cause may have been the machine's.
const retryAfter = time.Hour

// baseline is a suite's one traced run on the unpatched repository.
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

func (v *Validator) runBaseline(ctx context.Context, s suite.Suite) *baseline {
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
	case b.Stopped != "":
		return "they were stopped by " + b.Stopped
	case len(b.Passing()) > 0:
		return ""
	case len(b.Tests) == 0:
		return b.Name() + " reported no test (" + b.Problem + ")" + b.notes()
	}
	return "none passes without the change (" + cmp.Or(b.Tests[0].Message, b.Problem, "all are skipped") + ")" + b.notes()
}

func (b *baseline) notes() string {
	if b.Env.Notes == "" {
		return ""
	}
	return "; in their environment " + b.Env.Notes
}
