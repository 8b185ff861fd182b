package fixer

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"sentinel/audit"
	"sentinel/internal/agent"
	"sentinel/internal/inert"
	"sentinel/internal/saved"
)

const (
	maxFindingsInCall = 4
	parallelCalls     = 4
	callsForJob       = 2 // one patch, and one repair
)

// modelFixer is the model's state over one Propose.
type modelFixer struct {
	agent agent.Agent
	mu    sync.Mutex
	err   error // why it is asked no more
}

func (m *modelFixer) stopped() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.err
}

// stop notes an error that the next job would meet too. Cheating outranks the rest.
func (m *modelFixer) stop(err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if agent.Lasting(err) && (m.err == nil || errors.Is(err, agent.ErrCheated)) {
		m.err = err
	}
}

// answer is how a model's job ended: with a change worth keeping, or with why there is none.
type answer struct {
	change audit.Change
	why    string
	traces []audit.Trace
}

// askModel works on jobs in parallel and takes their answers in order.
func (p *proposer) askModel(ctx context.Context, jobs []job) {
	if len(jobs) == 0 {
		return
	}
	answers := make([]answer, len(jobs))
	var group errgroup.Group
	group.SetLimit(parallelCalls)
	for i, j := range jobs {
		group.Go(func() error {
			answers[i] = p.mend(ctx, j)
			return nil
		})
	}
	_ = group.Wait()
	for i, j := range jobs {
		a := answers[i]
		p.traces = append(p.traces, a.traces...)
		switch {
		case ctx.Err() != nil:
		case a.change.Validation.Holds() || keepable(a.change) && !keepable(j.change):
			j.change = a.change
			p.accept(j)
		default:
			p.giveUp(j, a.why)
		}
	}
	p.withdrawIfCheated()
}

// withdrawIfCheated drops every patch of a fixer that cheated on any.
func (p *proposer) withdrawIfCheated() {
	err := p.model.stopped()
	p.changes = slices.DeleteFunc(p.changes, func(c audit.Change) bool {
		if c.Author != audit.ByModel || !errors.Is(err, agent.ErrCheated) {
			return false
		}
		for _, id := range c.Findings {
			p.decline([]audit.Finding{p.Findings[p.rank[id]]}, "the model's patch was dropped, since on another finding "+err.Error())
		}
		return true
	})
}

// mend asks for a patch, and for one repair if it fails.
func (p *proposer) mend(ctx context.Context, j job) (a answer) {
	q, err := newQuestion(p.model.agent.Code, j)
	if err != nil {
		return answer{why: "the model could not be shown the code: " + err.Error()}
	}
	for calls := 0; calls < callsForJob && !a.change.Validation.Holds(); {
		if err := p.model.stopped(); err != nil {
			a.why = "the model was not asked, since " + err.Error()
			return a
		}
		result := p.model.agent.Attempt(ctx, q.task(callsForJob-calls), len(a.traces)+1)
		calls, a.traces = calls+max(result.Turns, 1), append(a.traces, result.Traces...)
		switch {
		case errors.Is(result.Err, agent.ErrLazy):
			a.why = "the model gave no patch: " + result.Err.Error()
			q.failed(result.Err.Error())
		case result.Err != nil:
			p.model.stop(result.Err)
			a.why = "the model gave no patch: " + result.Err.Error()
			return a
		case len(q.patch.Edits) == 0:
			a.why = "the model declined: " + inert.Clip(inert.Line(q.patch.Summary), 400)
			return a
		default:
			change := p.tryPatch(ctx, j, q, result)
			if a.why = "the model's patch failed validation: " + change.Validation.Reason; keepable(change) {
				a.change = change
			}
			q.failed(failure(change.Validation))
		}
	}
	return a
}

func (p *proposer) tryPatch(ctx context.Context, j job, q *question, result agent.Result) audit.Change {
	if len(result.Rejected) > 0 { // the rest of a patch is no patch
		return audit.Change{Validation: refusal(errors.New(result.Rejected[0]))}
	}
	edits, err := p.resolve(result.Claims, q.open)
	if err != nil {
		return audit.Change{Validation: refusal(err)}
	}
	j.change = q.change(edits)
	j.change.Verdict = result.Last().Verdict
	return p.try(ctx, []job{j})[0].change
}

// resolve turns a model's snippets into edits of the files that are open to it.
func (p *proposer) resolve(claims []audit.Claim, open []string) (edits []audit.Edit, err error) {
	for _, claim := range claims {
		if !slices.Contains(open, claim.File) {
			return nil, fmt.Errorf("it changes %.200q, which is not one of its finding's files", claim.File)
		}
		shown, errShown := p.model.agent.Code.Text(claim.File)
		content, errStored := p.Project.Snapshot.Read(claim.File)
		if err := errors.Join(errShown, errStored); err != nil {
			return nil, err
		}
		replacements, err := shownFile{claim.File, shown, saved.Open(content)}.replace(claim.Quote, claim.Replacement)
		if err != nil {
			return nil, err
		}
		for _, r := range replacements {
			edits = append(edits, p.Project.Snapshot.Edit(claim.File, r.Span, r.text))
		}
	}
	if len(edits) == 0 {
		return nil, errors.New("it changes nothing")
	}
	return edits, nil
}
