package graph

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"sentinel/audit"
	"sentinel/internal/brakes"
	"sentinel/internal/mask"
)

// node is one step of the graph.
type node struct {
	name    audit.Node
	timeout time.Duration
	// run reads the state that earlier stages left. With an error it still returns what it found.
	run   func(*run, context.Context, State) (Output, error)
	blank func() Output
}

func declare[T any, P interface {
	*T
	Output
}](name audit.Node, timeout time.Duration, work func(*run, context.Context, State) (T, error)) node {
	return node{name, timeout, func(r *run, ctx context.Context, s State) (Output, error) {
		output, err := work(r, ctx, s)
		return P(&output), err
	}, func() Output { return P(new(T)) }}
}

// stages lists the nodes; those of one stage run in parallel.
func stages() [][]node {
	return [][]node{
		{declare(audit.NodeIngest, 15*time.Minute, (*run).ingest)},
		{declare(audit.NodeScope, 15*time.Minute, (*run).scope)},
		{analyst(audit.Security), analyst(audit.Quality), analyst(audit.Tests)},
		{declare(audit.NodeDiagnose, 15*time.Minute, (*run).diagnose)},
		{declare(audit.NodePropose, 2*time.Hour, (*run).propose)},
		{declare(audit.NodeValidate, 2*time.Hour, (*run).validate)},
		{declare(audit.NodePR, 30*time.Minute, (*run).pullRequests)},
	}
}

// run is one run of a graph, which may resume an earlier one.
type run struct {
	*Graph
	workspace
	masker *mask.Masker
	// securing lasts while the security analyst works. The other agents wait for it, since it may find secrets to hide from them.
	securing sync.WaitGroup

	mu    sync.Mutex // guards state, and makes events come one at a time
	state State
}

// Run runs the nodes that have no checkpoint. It returns the state also with an
// error, which is the context's cause if that ended, wraps brakes.ErrHalted if
// the switch went on, and otherwise says why a node other than an analyst failed.
func (g *Graph) Run(ctx context.Context) (State, error) {
	ctx, stop := brakes.Watch(ctx, g.Switch)
	defer stop()
	r := &run{Graph: g, masker: mask.New(slices.Concat(g.Settings.Secrets(), g.Secrets)...), state: State{}}
	defer r.close()
	err := r.resume(ctx)
	if err == nil {
		err = r.runStages(ctx)
	}
	if r.snapshot != nil && g.Finished != nil {
		err = errors.Join(err, g.Finished(context.WithoutCancel(ctx), r.snapshot, r.state.Report()))
	}
	if err != nil {
		err = maskedError{r.masker.Mask(err.Error()), err}
	}
	return r.state, err
}

func (r *run) runStages(ctx context.Context) error {
	resuming := true
	for _, stage := range stages() {
		pending := slices.DeleteFunc(stage, func(n node) bool { return resuming && r.state[n.name].Done })
		if resuming && len(pending) > 0 {
			resuming = false
			r.forgetAfter(pending[len(pending)-1].name)
		}
		before, errs := maps.Clone(r.state), make([]error, len(pending))
		var group sync.WaitGroup
		for i, n := range pending {
			work := func() { errs[i] = r.runNode(ctx, n, before) }
			if n.name == audit.NodeSecurity { // the first of its stage
				r.securing.Go(work)
				work = r.securing.Wait
			}
			group.Go(work)
		}
		group.Wait()
		for _, err := range errs {
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *run) runNode(ctx context.Context, n node, before State) error {
	started := time.Now()
	c := Checkpoint{Node: n.name, Usage: before[n.name].Usage}
	ctx = audit.WithEvents(ctx, func(e audit.Event) { r.emit(&c, e) })
	audit.Emit(ctx, audit.Event{Kind: audit.NodeStarted})
	output, err := r.guarded(ctx, n, before)
	stopped := ctx.Err() != nil || errors.Is(err, brakes.ErrHalted)
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	if err != nil {
		notes := output.notes()
		notes.Checks = append(withoutFailure(notes.Checks, n.name), audit.Check{Name: audit.CheckName(n.name), Status: audit.Failed, Reason: reasonFor(err)})
	}
	if isAnalyst(n.name) && !stopped {
		err = nil
	}
	r.maskOutput(output)
	r.mu.Lock()
	c.Output, c.Done, c.Stamp = output, err == nil, r.stamp(r.pin.Commit)
	done := c
	r.state[n.name] = done
	r.mu.Unlock()
	if saveErr := r.save(ctx, done); err == nil {
		err = saveErr
	}
	audit.Emit(ctx, audit.Event{Kind: audit.NodeEnded, Status: worst(output.notes().Checks), Took: time.Since(started)})
	return err
}

// guarded runs a node behind the kill switch, its timeout and panic recovery.
func (r *run) guarded(ctx context.Context, n node, before State) (output Output, err error) {
	output = n.blank()
	if err := r.gate(ctx); err != nil {
		return cmp.Or(before[n.name].Output, output).clone(), err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, n.timeout, fmt.Errorf("%s did not end within %v", n.name, n.timeout))
	defer cancel()
	defer recoverTo(&err)
	// What a stopped run of this node left is not to be built on: its outcomes would pass for decisions.
	before = maps.Clone(before)
	before[n.name] = Checkpoint{Node: n.name, Usage: before[n.name].Usage}
	if output, err = n.run(r, ctx, before); ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return output, err
}

func (r *run) gate(ctx context.Context) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return r.Switch.Check(ctx)
}

func recoverTo(err *error) {
	if cause := recover(); cause != nil {
		slog.Error("recovered from a panic", "stack", string(debug.Stack()))
		*err = fmt.Errorf("a fault in Sentinel, please report it: %v", cause)
	}
}

func reasonFor(err error) string {
	if errors.Is(err, context.Canceled) {
		return "stopped before it ended"
	}
	return err.Error()
}

func (r *run) emit(c *Checkpoint, e audit.Event) {
	e.Time, e.Node, e.Name, e.Text = time.Now(), c.Node, r.masker.Mask(e.Name), r.masker.Mask(e.Text)
	r.mu.Lock()
	defer r.mu.Unlock()
	c.Usage = c.Usage.Plus(e.Usage)
	if r.Emit != nil {
		r.Emit(e)
	}
}
