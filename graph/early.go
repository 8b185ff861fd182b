package graph

import (
	"context"
	"maps"
	"slices"
	"time"

	"sentinel/audit"
	"sentinel/fixer"
)

// headStart is how long a search for witnesses may take before the fixes that need none begin.
const headStart = 2 * time.Second

// meanwhile tries the mechanical fixes while witnesses are sought, so that a long search does not hold up the first proof.
// The validator keeps what is learnt, and the fixer's own pass repeats no test. finish ends the work, and gives that pass's
// result or, if the audit was stopped before that had proven anything, the early one.
func meanwhile(ctx context.Context, in fixer.Input, searched <-chan struct{}) (finish func(fixer.Output) fixer.Output) {
	in.Client, in.Findings = nil, slices.DeleteFunc(slices.Clone(in.Findings), func(f audit.Finding) bool { return f.Check != audit.CheckQuality })
	own, stop := context.WithCancel(ctx)
	result := make(chan fixer.Output, 1)
	go func() {
		defer close(result)
		select {
		case <-time.After(headStart):
			result <- fixer.Propose(own, in)
		case <-searched:
		}
	}()
	return func(made fixer.Output) fixer.Output {
		stop()
		proven := func(c audit.Change) bool { return c.Validation.Validated() }
		if early := <-result; ctx.Err() != nil && slices.ContainsFunc(early.Changes, proven) && !slices.ContainsFunc(made.Changes, proven) {
			for _, c := range made.Changes {
				for _, id := range c.Findings {
					made.Outcomes[id] = "The audit was stopped before its fix was proven."
				}
			}
			made.Changes = early.Changes
			maps.Copy(made.Outcomes, early.Outcomes)
		}
		return made
	}
}
