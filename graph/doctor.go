package graph

import (
	"context"
	"slices"

	"sentinel/audit"
	"sentinel/internal/brakes"
	"sentinel/internal/mask"
	"sentinel/validate"
)

// ExamineTests reads the repository as an audit would, and runs only its tests, or an even sample of each suite.
func (g *Graph) ExamineTests(ctx context.Context, sample int) ([]validate.Examination, error) {
	ctx, stop := brakes.Watch(ctx, g.Switch)
	defer stop()
	r := &run{Graph: g, masker: mask.New(slices.Concat(g.Settings.Secrets(), g.Secrets)...), state: State{}}
	defer r.close()
	err := r.runNode(ctx, stages()[0][0], State{})
	if err == nil {
		err = r.prepare(ctx, r.state)
	}
	if err != nil {
		return nil, maskedError{r.masker.Mask(err.Error()), err}
	}
	events := audit.WithEvents(ctx, func(e audit.Event) { r.emit(&Checkpoint{Node: audit.NodeValidate}, e) })
	return r.validating().Examine(events, sample), context.Cause(ctx)
}
