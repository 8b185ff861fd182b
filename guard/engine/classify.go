package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"sentinel/guard/chat"
	"sentinel/guard/policy"
)

// classifier puts a reply in states: by its tools, else by pattern, else by likeness to exemplars.
type classifier struct {
	states    []policy.State
	tools     map[string]string
	exemplars *likeness // one group for each state; nil if none has any
	threshold float64
}

func (b *builder) classifier(settings policy.Engine) (*classifier, error) {
	c := &classifier{states: settings.Workflow.States, tools: map[string]string{}, threshold: settings.Classifier.Similarity}
	var groups [][]string
	for _, state := range c.states {
		groups = append(groups, state.Signs.Exemplars)
		for _, tool := range state.Signs.Tools {
			c.tools[tool] = cmp.Or(c.tools[tool], state.Name)
		}
	}
	var err error
	if settings.Type == policy.FSM && len(slices.Concat(groups...)) > 0 {
		c.exemplars, err = b.likeness(settings.Classifier.Model, groups)
	}
	return c, err
}

// byTools gives a state for each call that has one, in order.
func (c *classifier) byTools(reply chat.Message) (states []string) {
	for _, call := range reply.Calls {
		if state := cmp.Or(c.tools[call.Name], c.tools[policy.AnyTool]); state != "" {
			states = append(states, state)
		}
	}
	return states
}

func (c *classifier) classify(ctx context.Context, reply chat.Message) ([]string, error) {
	if states := c.byTools(reply); len(states) > 0 || strings.TrimSpace(reply.Text) == "" {
		return states, nil
	}
	state, err := match(ctx, c.states, reply.Text)
	if state != "" {
		return []string{state}, err
	}
	if c.exemplars == nil {
		return nil, err
	}
	cosines, embedErr := c.exemplars.of(ctx, reply.Text)
	for i, cosine := range cosines {
		if signs := c.states[i].Signs; len(signs.Exemplars) > 0 && cosine >= *cmp.Or(signs.Similarity, &c.threshold) {
			return []string{c.states[i].Name}, err
		}
	}
	return nil, errors.Join(err, embedErr)
}

// match returns the first of the states with a pattern that is found in the text.
// Once one has run out of time, the others are tried only while the context lasts.
func match(ctx context.Context, states []policy.State, text string) (_ string, failures error) {
	subject := policy.NewSubject(text)
	for i := range states {
		for _, pattern := range states[i].Signs.Patterns {
			found, err := pattern.Match(subject)
			if failures = errors.Join(failures, err); found {
				return states[i].Name, failures
			} else if failures != nil && ctx.Err() != nil {
				return "", failures
			}
		}
	}
	return "", failures
}
