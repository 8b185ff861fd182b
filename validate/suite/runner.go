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
	mask     func(string) string
	show     func(string) string
	// Runs of tests take turns, and so do scripts, but neither waits for the other: a script may search for minutes.
	turns, scripts chan struct{}

	mu   sync.Mutex
	idle []*workspace // the last one is the warmest
}

// NewRunner runs suites in the builder's environments and sandbox. mask hides secrets in what tests say.
func NewRunner(builder *environment.Builder, cacheDir string, mask func(string) string) *Runner {
	cores := min(runtime.GOMAXPROCS(0), maxConcurrent)
	return &Runner{builder: builder, cacheDir: cacheDir, mask: mask, show: shown(mask), turns: make(chan struct{}, cores), scripts: make(chan struct{}, cores)}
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

// Run runs tests. An error means that they could not be started.
func (r *Runner) Run(ctx context.Context, s Setup, request Request) (Report, error) {
	cores := r.Cores()
	if sandbox.Available() != nil {
		cores = 1 // the shares would meet in this machine's ports and folders
	}
	shares, start := request.shares(cores), time.Now()
	reports, errs, progress := make([]Report, len(shares)), make([]error, len(shares)), newProgress(request.Purpose)
	var group sync.WaitGroup
	for i, share := range shares {
		group.Go(func() {
			reports[i], errs[i] = r.runShare(ctx, s, share, func(at position) { progress.tell(ctx, i, at) })
		})
	}
	group.Wait()
	report := reports[0]
	for _, more := range reports[1:] {
		started := report.Started && more.Started
		report = report.Plus(more)
		report.Started = started
	}
	s.Env.Compile(ctx, distinct(report.imported))
	report.imported, report.Took = nil, time.Since(start)
	return report, cmp.Or(errs...)
}

// Cores is how many runs can be under way at once.
func (r *Runner) Cores() int { return cap(r.turns) }

func (r *Runner) take(ctx context.Context, turns chan struct{}) (*workspace, error) {
	select {
	case turns <- struct{}{}:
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

func (r *Runner) give(w *workspace, turns chan struct{}) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.idle = append(r.idle, w)
	<-turns
}

func (r *Runner) runShare(ctx context.Context, s Setup, request Request, tell func(position)) (Report, error) {
	w, err := r.take(ctx, r.turns)
	if err != nil {
		return Report{}, err
	}
	defer r.give(w, r.turns)
	if err := w.prepare(ctx, request.Snapshot, s.extra); err != nil {
		return Report{}, err
	}
	if s.Runner == Pytest {
		if s.Args = append(slices.Clip(s.Args), "-p", "sentinel_plugins"); !request.Explain {
			s.Args = append(s.Args, "--assert=plain")
		}
	}
	c, err := s.command(w.dir, r.builder.Limits, "SENTINEL_PROBE="+w.dir+"/order", "PYTEST_PLUGINS=sentinel_pytest", "SENTINEL_ABSENT="+strings.Join(s.Absent, " "))
	start, limit := time.Now(), r.builder.Limits.Time
	c.Limits.Time = min(cmp.Or(request.Time, limit), limit)
	// What is left of the operator's limit is for the test that is running then.
	if err := cmp.Or(err, s.writeOrder(w.dir, request, start.Add(limit*85/100))); err != nil {
		return Report{}, err
	}
	result, err := r.watched(ctx, c, tell)
	if err != nil {
		return Report{}, err
	}
	report := r.read(w.dir, result)
	report.Faults, report.Startup = s.faults(w.dir, r.show), max(0, time.Since(start)-Duration(report.Tests))
	digest := request.Snapshot.Digest()
	for i := range report.Tests {
		report.Tests[i].Snapshot = digest
	}
	return report, nil
}

// read gathers what a run left. Without a report there are only the tests that it had saved on its way, and the output says why.
func (r *Runner) read(scratch string, result sandbox.Result) (report Report) {
	var unknown []string
	show := func(text string) string {
		unknown = append(unknown, unknownName.FindAllString(text, 1)...)
		return r.show(text)
	}
	defer func() { report.unknown = distinct(unknown) }()
	content, _ := sandbox.ReadFile(scratch, "report", maxReport)
	report, _ = parse(content, show)
	if result.Stopped == "" && len(report.Tests) > 0 {
		return report
	}
	if result.Stopped != "" || len(content) == 0 {
		content, _ = sandbox.ReadFile(scratch, "partial", maxReport)
		report, _ = parse(content, show)
		report = report.Keep(func(t Test) bool { return t.Outcome != "" })
	}
	report.Stopped, report.TimedOut = result.Stopped, result.TimedOut
	if at := positionOf(scratch); at.key != "" {
		report.During = Test{Key: at.key, Name: r.show(at.name)}
		report.Stopped = cmp.Or(report.Stopped, "the death of their process") + ", in " + report.During.Name
	} else if len(report.Problems) == 0 && !report.Started {
		report.Problems = []string{show(environment.LastWords(strings.NewReplacer(scratch+"/repo/", "", scratch, "").Replace(result.Output)))}
	}
	return report
}
