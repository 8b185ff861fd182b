package engine

import (
	"context"
	"errors"
	"slices"
	"strings"

	"sentinel/guard/policy"
)

// fsm holds replies to a workflow without asking any model.
type fsm struct {
	idle
	machine
	classifier *classifier
	forbidden  []policy.State // those that are blocked whatever came before
}

func (b *builder) fsm(settings policy.Engine) (Engine, error) {
	c, err := b.classifier(settings)
	f := &fsm{machine: b.machine(settings), classifier: c}
	for _, state := range f.States {
		if slices.ContainsFunc(f.Constraints, func(c policy.Constraint) bool {
			return c.Severity == policy.Critical && (c.Type == policy.Never && c.Target == state.Name || c.Condition == "!"+state.Name)
		}) {
			f.forbidden = append(f.forbidden, state)
		}
	}
	return f, err
}

func (f *fsm) Response(ctx context.Context, t Turn) (Verdict, error) {
	var failures error
	verdict := f.each(t, func(p Place, choice int) (Place, []Violation) {
		states, err := f.classifier.classify(ctx, t.Replies[choice])
		end, violations := f.walk(p, states, t.Request.Metadata)
		hidden, hiddenErr := f.hidden(ctx, t, choice, p, end)
		for _, state := range hidden {
			_, more := f.step(end, state, t.Request.Metadata)
			violations = append(violations, more...)
		}
		failures = errors.Join(failures, err, hiddenErr)
		return end, violations
	})
	return verdict, failures
}

// hidden finds blocked states that a reply shows and its classification passes over. These move the
// session nowhere. A forbidden state's patterns count wherever they stand, also in reasoning and
// arguments. Another's count beside a tool call, unless that call is what allows the state.
func (f *fsm) hidden(ctx context.Context, t Turn, choice int, start, end Place) (states []string, err error) {
	reply := t.Replies[choice]
	if t.Replay {
		return nil, nil
	}
	if len(f.forbidden) > 0 {
		for _, text := range []string{reply.Text, reply.Unspoken()} {
			state, failure := match(ctx, f.forbidden, text)
			if err = errors.Join(err, failure); state != "" && strings.TrimSpace(text) != "" {
				return []string{state}, err
			}
		}
	}
	if len(f.classifier.byTools(reply)) == 0 || strings.TrimSpace(reply.Text) == "" {
		return nil, err
	}
	state, failure := match(ctx, f.States, reply.Text)
	if state != "" && f.blocks(start, state, t) && f.blocks(end, state, t) {
		states = []string{state}
	}
	return states, errors.Join(err, failure)
}

func (f *fsm) blocks(p Place, state string, t Turn) bool {
	_, violations := f.step(p, state, t.Request.Metadata)
	return Verdict{Violations: violations}.Action() == Block
}

// Watch names the patterns of states that would be blocked now. Likeness
// shows only in a whole text, so if such a state has exemplars, all is held.
func (f *fsm) Watch(t Turn) (w Watch) {
	p := f.place(t)
	for _, state := range f.States {
		if f.blocks(p, state.Name, t) {
			w.All, w.Text = w.All || len(state.Signs.Exemplars) > 0, append(w.Text, state.Signs.Patterns...)
		}
	}
	for _, state := range f.forbidden {
		w.Aside = append(w.Aside, state.Signs.Patterns...)
	}
	return w
}

func (f *fsm) Warm(ctx context.Context) error { return f.classifier.exemplars.warm(ctx) }
func (f *fsm) Close()                         { f.classifier.exemplars.close() }
