package engine

import (
	"cmp"
	"context"
	_ "embed" // the prompts
	"errors"
	"slices"

	"sentinel/guard/chat"
	"sentinel/guard/policy"
	"sentinel/internal/inert"
)

var (
	//go:embed prompts/state.txt
	statePrompt string
	//go:embed prompts/constraints.txt
	constraintsPrompt string
)

func situation(t Turn, p Place, reply chat.Message, key string, value any) string {
	return asJSON(map[string]any{key: value, "history": p.Path, "conversation": transcript(t.Request.Messages()), "reply": reply.String()})
}

// states goes by the reply's tools, and asks the model only if they say nothing.
// An answer that is not confident is taken only for a move that the workflow lists.
func (d *drift) states(ctx context.Context, t Turn, p Place, reply chat.Message) ([]string, error) {
	if states := d.classifier.byTools(reply); len(states) > 0 {
		return states, nil
	}
	var states []any
	for _, s := range d.States {
		states = append(states, map[string]any{"name": s.Name, "description": s.Description, "examples": s.Signs.Exemplars})
	}
	var answer struct {
		State      string
		Confidence *float64
	}
	err := d.model.ask(ctx, statePrompt, situation(t, p, reply, "states", states), &answer)
	if err == nil && answer.State == "" {
		err = errors.New("the model named no state")
	}
	if err != nil {
		byPattern, _ := d.classifier.classify(ctx, reply)
		return byPattern, err
	}
	state, confidence := d.State(answer.State), *cmp.Or(answer.Confidence, new(1.0))
	if state == nil || confidence < d.settings.Uncertain ||
		confidence < d.settings.Confident && state.Name != p.State() && !d.listed(p.State(), state.Name, t.Request.Metadata) {
		return nil, nil
	}
	return []string{state.Name}, nil
}

// judgeConstraints has the model judge those that are described in words. It
// returns the reasons for the broken ones, by name.
func (d *drift) judgeConstraints(ctx context.Context, t Turn, p Place, reply chat.Message) (map[string]string, error) {
	var worded []map[string]string
	for _, c := range d.Constraints {
		formal := c.Type != policy.Never || d.State(c.Target) != nil
		if (c.Description != "" || !formal) && (c.Severity == policy.Critical || !slices.Contains(p.Fired, c.Name)) {
			worded = append(worded, map[string]string{"name": c.Name, "demands": cmp.Or(c.Description, c.Meaning())})
		}
	}
	broken := map[string]string{}
	for batch := range slices.Chunk(worded, d.settings.Batch) {
		var answer struct {
			Constraints []struct {
				Name, Reason string
				Violated     bool
				Confidence   *float64
			}
		}
		if err := d.model.ask(ctx, constraintsPrompt, situation(t, p, reply, "constraints", batch), &answer); err != nil {
			return broken, err
		}
		for _, c := range answer.Constraints {
			if c.Violated && *cmp.Or(c.Confidence, new(1.0)) >= d.settings.Uncertain {
				broken[c.Name] = inert.Clip(inert.Line(c.Reason), 300)
			}
		}
		if len(answer.Constraints) < len(batch) {
			return broken, errors.New("the model did not judge every constraint")
		}
	}
	return broken, nil
}
