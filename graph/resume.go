package graph

import (
	"context"
	"fmt"
	"slices"
	"time"

	"sentinel/audit"
)

// resume takes up the checkpoints that were made from the same commit, build
// and settings. Of the others it keeps only what they spent.
func (r *run) resume(ctx context.Context) error {
	if r.Checkpoints == nil {
		return nil
	}
	checkpoints, err := r.Checkpoints.Load(ctx)
	if err != nil {
		return fmt.Errorf("read the checkpoints: %w", err)
	}
	r.state = StateOf(checkpoints)
	if ingest := r.state[audit.NodeIngest]; ingest.Done && ingest.Stamp == r.stamp(ingest.Stamp.Commit) {
		if err := r.gate(ctx); err != nil {
			return err
		}
		if err := r.open(ctx, r.state.Ingested().Pin); err != nil {
			return err
		}
	}
	for name, c := range r.state {
		if r.snapshot == nil || c.Stamp != r.stamp(r.pin.Commit) {
			r.state[name] = Checkpoint{Node: name, Usage: c.Usage}
		}
	}
	return nil
}

// save also saves a node that was stopped, so that its findings are kept.
func (r *run) save(ctx context.Context, c Checkpoint) error {
	if r.Checkpoints == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	if err := r.Checkpoints.Save(ctx, c); err != nil {
		return fmt.Errorf("save the checkpoint of %s: %w", c.Node, err)
	}
	return nil
}

// withoutFailure leaves out the check that says how an earlier run of a node ended.
func withoutFailure(checks []audit.Check, name audit.Node) []audit.Check {
	return slices.DeleteFunc(slices.Clone(checks), func(c audit.Check) bool {
		return c.Name == audit.CheckName(name) && c.Status == audit.Failed
	})
}

// forgetAfter drops the output of the stages that follow a node which runs again.
func (r *run) forgetAfter(name audit.Node) {
	nodes := audit.Nodes()
	for _, later := range nodes[slices.Index(nodes, name)+1:] {
		if c, ok := r.state[later]; ok && (!isAnalyst(name) || !isAnalyst(later)) {
			r.state[later] = Checkpoint{Node: later, Usage: c.Usage}
		}
	}
}
