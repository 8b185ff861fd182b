package ghpr

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"sentinel/audit"
)

// Hooks let the caller take part in Apply. Each may be nil.
type Hooks struct {
	Gate Gate
	// Reserve is asked before a new PR is written, so that workers can share the
	// daily cap. It may be asked twice for one branch, which must count once.
	Reserve func(ctx context.Context, branch string) (bool, error)
	// Record is told of a PR as soon as it is written, before its labels are.
	Record func(context.Context, audit.PullRequest) error
}

// Result is where Apply left things, also when it failed.
type Result struct {
	PullRequests []audit.PullRequest // ours on the base, by number
	Outcomes     map[string]Outcome  // by finding ID
	// Warnings tell of labels and reviewers that could not be set.
	Warnings []string
}

// Apply makes a plan's writes, one at a time. A change that turns out not to be
// writable gives its place to the next. After an error it is safe to read the
// state, plan and apply again: nothing is written twice.
func (r *Repo) Apply(ctx context.Context, plan Plan, hooks Hooks) (Result, error) {
	in := plan.input
	w := &writer{Repo: r.named(in.State.Repository), in: in, hooks: hooks, prs: map[int]audit.PullRequest{}, done: map[string]Outcome{}}
	w.base = &baseTree{Repo: w.Repo, commit: in.State.Head}
	for _, pr := range in.State.PullRequests() {
		w.prs[pr.Number] = pr
	}
	plan, err := w.run(withGate(ctx, hooks.Gate), plan)
	return w.result(plan), err
}

// writer carries out one plan.
type writer struct {
	*Repo
	in       Input
	hooks    Hooks
	base     *baseTree
	prs      map[int]audit.PullRequest
	done     map[string]Outcome // by step key
	warnings []string
}

// run returns the plan that it ended on.
func (w *writer) run(ctx context.Context, plan Plan) (Plan, error) {
	failed := map[string]Outcome{}
	for {
		i := slices.IndexFunc(plan.Steps, func(s Step) bool { _, done := w.done[s.key()]; return !done })
		if i < 0 {
			return plan, nil
		}
		step := plan.Steps[i]
		err := w.take(ctx, step)
		no, isDeclined := errors.AsType[declined](err)
		switch {
		case isDeclined && no.Kind == Stale:
			for _, rest := range plan.Steps[i:] {
				w.done[rest.key()] = no.Outcome
			}
		case errors.Is(err, errMadePublic):
			w.in.State.Repository.Private = false
			plan = replan(w.in, failed)
		case isDeclined:
			failed[step.key()] = no.Outcome
			plan = replan(w.in, failed)
		case err != nil:
			return plan, explain("write to "+w.in.State.Repository.FullName, err)
		}
	}
}

// take marks the step done unless it returns an error.
func (w *writer) take(ctx context.Context, step Step) error {
	if err := w.stillHead(ctx); err != nil {
		return err
	}
	if err := w.stillPrivate(ctx); err != nil {
		return err
	}
	switch step.Action {
	case Open:
		return w.open(ctx, step)
	case Rebuild:
		return w.rebuild(ctx, step)
	case Withdraw:
		return w.withdraw(ctx, step)
	}
	w.done[step.key()] = Outcome{}
	added, err := w.decorate(ctx, step.PR.Number, step.PR.LacksLabels, step.PR.LacksReviewers)
	if err != nil || !added {
		return err
	}
	return w.record(ctx, step, step.PR.PullRequest, Outcome{})
}

func (w *writer) stillHead(ctx context.Context) error {
	head, err := w.tip(ctx, w.in.State.Base)
	if err == nil && head != w.in.State.Head {
		return declined{stale(w.in.State.Base)}
	}
	return err
}

// errMadePublic asks for a new plan, in which security fixes are held.
var errMadePublic = errors.New("the repository has been made public")

func (w *writer) stillPrivate(ctx context.Context) error {
	if !w.in.State.Repository.Private || w.in.Disclose {
		return nil
	}
	now, _, err := w.api.Repositories.Get(ctx, w.owner, w.name)
	if err == nil && !now.GetPrivate() {
		return errMadePublic
	}
	return err
}

// record notes a step as done, and tells the caller.
func (w *writer) record(ctx context.Context, step Step, pr audit.PullRequest, outcome Outcome) error {
	pr.Action = string(step.Action)
	w.prs[pr.Number], w.done[step.key()] = pr, outcome
	audit.Emit(ctx, audit.Event{Kind: audit.Wrote, Name: pr.Action, Text: fmt.Sprintf("%s #%d: %s", pr.Action, pr.Number, pr.Title)})
	if w.hooks.Record == nil {
		return nil
	}
	return w.hooks.Record(ctx, pr)
}

func (w *writer) result(plan Plan) Result {
	result := Result{PullRequests: []audit.PullRequest{}, Outcomes: maps.Clone(plan.Outcomes), Warnings: w.warnings}
	for _, step := range plan.Steps {
		outcome, done := w.done[step.key()]
		if !done {
			outcome = because(Unfinished, "no PR yet: the audit stopped before writing it")
		}
		for _, id := range step.Proposal.Change.Findings {
			result.Outcomes[id] = outcome
		}
	}
	local := map[string]string{}
	for _, f := range w.in.Findings {
		local[w.in.State.id(f)] = f.ID
	}
	for _, number := range slices.Sorted(maps.Keys(w.prs)) {
		pr := w.prs[number]
		pr.Findings = slices.Clone(pr.Findings)
		for i, id := range pr.Findings {
			if own, ok := local[id]; ok {
				pr.Findings[i] = own
			}
		}
		result.PullRequests = append(result.PullRequests, pr)
	}
	return result
}
