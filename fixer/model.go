package fixer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"sentinel/audit"
	"sentinel/internal/agent"
	"sentinel/internal/inert"
	"sentinel/internal/python/index"
	"sentinel/internal/python/routes"
	"sentinel/internal/saved"
)

const (
	maxFindingsInCall = 4
	parallelCalls     = 4
	attemptsForJob    = 2 // one patch, and one repair; a patch with a test gets one more
	patchSteps        = 10
	reviewSteps       = 5
)

// modelFixer is the model's state over one Propose.
type modelFixer struct {
	agent agent.Agent
	mu    sync.Mutex
	err   error // why it is asked no more

	index *index.Index
	once  sync.Once
	table routes.Table
}

func (m *modelFixer) routes(ctx context.Context) routes.Table {
	m.once.Do(func() { m.table, _ = routes.Build(ctx, m.index) }) // it fails only when the audit is stopping
	return m.table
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
	change  audit.Change
	why     string
	traces  []audit.Trace
	settled bool // no repair could make the change better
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
			isLeft := func(f audit.Finding) bool { return !slices.Contains(a.change.Findings, f.ID) }
			p.decline(slices.DeleteFunc(slices.Clone(j.findings), func(f audit.Finding) bool { return !isLeft(f) }), "the model fixed another finding in this function, and saw no safe fix for this one")
			j.findings, j.change = slices.DeleteFunc(slices.Clone(j.findings), isLeft), a.change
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

// mend asks for a patch, and for a repair if it or its test fails.
func (p *proposer) mend(ctx context.Context, j job) (a answer) {
	q, err := p.newQuestion(ctx, j)
	if err != nil {
		return answer{why: "the model could not be shown the code: " + err.Error()}
	}
	for attempt := 1; attempt <= attemptsForJob+min(len(q.patch.Test), 1) && !a.settled; attempt++ {
		if err := p.model.stopped(); err != nil {
			a.why = "the model was not asked, since " + err.Error()
			return a
		}
		result := p.model.agent.Attempt(ctx, q.task(), attempt)
		a.traces = append(a.traces, result.Traces...)
		q.keep(result.Last())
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
			if keepable(change) {
				traces, objection := p.review(ctx, q, change)
				if a.traces = append(a.traces, traces...); objection != nil {
					change.Validation = refusal(objection)
				}
			}
			if a.why = "the model's patch failed validation: " + change.Validation.Reason; keepable(change) && (change.Validation.Holds() || !a.change.Validation.Holds()) {
				a.change = change
			}
			a.settled = change.Validation.Holds() && !testFailed(change.Validation)
			if v := change.Validation; v.Result == audit.Unproven {
				q.unproven(cmp.Or(v.TestFault, v.Reason))
			} else {
				q.failed(failure(v))
			}
			if change.Validation.Result == audit.Unproven && !q.wantsTest && p.askForTest(ctx, q) { // its witness could not tell
				a.settled = false
			}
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
	if j.findings, j.change = q.fixed(), q.change(p.placeImports(edits)); q.wantsTest {
		j.change.OfferedTest = q.patch.Test
	}
	j.change.Verdict = result.Last().Verdict
	return p.try(ctx, []job{j})[0].change
}

// testFailed reports whether a patch is unproven only because the model's own test did not work.
func testFailed(v audit.Validation) bool {
	return v.Result == audit.Unproven && v.TestFault != ""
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
