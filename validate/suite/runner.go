package suite

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"sentinel/internal/repo"
	"sentinel/internal/sandbox"
	"sentinel/validate/environment"
)

const (
	maxReport     = 256 << 20
	maxConcurrent = 4
)

// Runner runs suites, several at a time. Close it to delete its scratch copies.
type Runner struct {
	builder  *environment.Builder
	cacheDir string
	show     func(string) string
	turns    chan struct{}

	mu   sync.Mutex
	idle []*workspace // the last one is the warmest
}

// NewRunner runs suites in the builder's environments and sandbox. mask hides secrets in what tests say.
func NewRunner(builder *environment.Builder, cacheDir string, mask func(string) string) *Runner {
	return &Runner{builder: builder, cacheDir: cacheDir, show: shown(mask), turns: make(chan struct{}, min(runtime.GOMAXPROCS(0), maxConcurrent))}
}

// Close deletes the scratch copies. No run may be in flight.
func (r *Runner) Close() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	var err error
	for _, w := range r.idle {
		err = errors.Join(err, w.close())
	}
	r.idle = nil
	return err
}

// Request says what to run.
type Request struct {
	Snapshot *repo.Snapshot
	Only     []Test        // nil for all
	Trace    bool          // record the lines that each test executes
	Explain  bool          // let pytest spell out failed assertions, which slows its start
	Time     time.Duration // by default, and at most, the operator's limit
}

// Run runs tests. An error means that they could not be started.
func (r *Runner) Run(ctx context.Context, s Setup, request Request) (Report, error) {
	w, err := r.take(ctx)
	if err != nil {
		return Report{}, err
	}
	defer r.give(w)
	report, err := r.runIn(ctx, w, s, request)
	s.Env.Compile(ctx, report.imported)
	report.imported = nil
	return report, err
}

func (r *Runner) take(ctx context.Context) (*workspace, error) {
	select {
	case r.turns <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.idle) == 0 {
		return &workspace{}, nil
	}
	w := r.idle[len(r.idle)-1]
	r.idle = r.idle[:len(r.idle)-1]
	return w, nil
}

func (r *Runner) give(w *workspace) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.idle = append(r.idle, w)
	<-r.turns
}

func (r *Runner) runIn(ctx context.Context, w *workspace, s Setup, request Request) (Report, error) {
	if err := w.prepare(ctx, request.Snapshot, s.extra); err != nil {
		return Report{}, err
	}
	if s.Runner == Pytest && !request.Explain {
		s.Args = append(slices.Clone(s.Args), "--assert=plain")
	}
	c := s.command(w.dir)
	c.Env = append(c.Env, "SENTINEL_PROBE="+w.dir+"/order", "PYTEST_PLUGINS=sentinel_pytest")
	c.Limits = r.builder.Limits
	c.Limits.Time = min(cmp.Or(request.Time, c.Limits.Time), c.Limits.Time)
	if err := s.writeOrder(w.dir, request, c.Limits.Time); err != nil {
		return Report{}, err
	}
	start := time.Now()
	result, err := r.watched(ctx, c)
	if err != nil {
		return Report{}, err
	}
	report := r.read(w.dir, result)
	report.Took = time.Since(start)
	return report, nil
}

// read gathers what a run left. Without a report there are no tests, and the output says why.
func (r *Runner) read(scratch string, result sandbox.Result) Report {
	report := Report{Stopped: result.Stopped}
	if result.Stopped == "" {
		content, _ := sandbox.ReadFile(scratch, "report", maxReport)
		if report, _ = parse(content, r.show); report.Stopped != "" || len(report.Tests) > 0 {
			return report
		}
	}
	if report.During = running(scratch, r.show); report.During.Key != "" {
		report.Stopped = cmp.Or(report.Stopped, "the death of their process") + ", in " + report.During.Name
	} else if len(report.Problems) == 0 {
		report.Problems = []string{r.show(environment.LastWords(strings.NewReplacer(scratch+"/repo/", "", scratch, "").Replace(result.Output)))}
	}
	return report
}
