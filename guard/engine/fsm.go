package engine

import (
	"context"
	"errors"
	"slices"

	"sentinel/guard/policy"
)

// fsm holds replies to a workflow without asking any model.
type fsm struct {
	idle
	machine
	classifier *classifier
}

func (b *builder) fsm(settings policy.Engine) (Engine, error) {
	c, err := b.classifier(settings)
	return &fsm{machine: b.machine(settings), classifier: c}, err
}

func (f *fsm) Response(ctx context.Context, t Turn) (Verdict, error) {
	var failures error
	verdict := f.each(t, func(p Place, choice int) (Place, []Violation) {
		states, err := f.classifier.classify(ctx, t.Replies[choice])
		failures = errors.Join(failures, err)
		return f.walk(p, states, t.Request.Metadata)
	})
	return verdict, failures
}

// Watch looks for the patterns of states that would be blocked now. Likeness
// shows only in a whole text, so if such a state has exemplars, all is held.
func (f *fsm) Watch(t Turn) func(string) bool {
	var barred []policy.Pattern
	p := f.place(t)
	for _, state := range f.States {
		if _, violations := f.step(p, state.Name, t.Request.Metadata); (Verdict{Violations: violations}).Action() != Block {
			continue
		}
		if barred = append(barred, state.Signs.Patterns...); len(state.Signs.Exemplars) > 0 {
			return holding(true)
		}
	}
	return func(tail string) bool {
		subject := policy.NewSubject(tail)
		return slices.ContainsFunc(barred, func(pattern policy.Pattern) bool {
			found, err := pattern.Match(subject)
			return found || err != nil
		})
	}
}

func (f *fsm) Warm(ctx context.Context) error { return f.classifier.exemplars.warm(ctx) }
func (f *fsm) Close()                         { f.classifier.exemplars.close() }
