package analysts

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"sentinel/audit"
	"sentinel/internal/agent"
)

// check says what the agent did not reach, and why. The review is nil if there was none.
func (a *analyst) check(ctx context.Context, r *review, failure error) audit.Check {
	c := audit.Check{Name: audit.AgentCheck(a.Analyst), Status: audit.OK}
	var missed []string
	if audit.SortFindings(a.unweighed); len(a.unweighed) > 0 {
		missed = append(missed, fmt.Sprintf("judge %d of %s (the first is %s)", len(a.unweighed), count(a.candidates, "candidate"), a.unweighed[0].Severity))
	}
	for _, f := range a.unweighed {
		c.Unread = append(c.Unread, f.File)
	}
	if r != nil && len(r.all) > 0 {
		coverage, unread := r.coverage()
		c.Coverage, c.Unread, c.Reason = &coverage, append(c.Unread, unread...), fmt.Sprintf("reviewed all %d lines", coverage.Lines)
		if r.skipped > 0 {
			c.Reason += ", but left " + count(r.skipped, "function") + " on its checklist unanswered"
		}
		if len(unread) > 0 {
			missed = append(missed, fmt.Sprintf("review all the code (%d%% of %d lines so far; the next audit goes on from there)", coverage.Percent(), coverage.Lines))
		}
	}
	if failure != nil {
		missed = append(missed, "review the code")
	}
	if len(missed) == 0 {
		return c
	}
	c.Status, c.Unread = audit.Partial, slices.Compact(slices.Sorted(slices.Values(c.Unread)))
	cause := cmp.Or(failure, a.cause(ctx))
	if len(a.unweighed) == a.candidates && !slices.ContainsFunc(a.batches, (*batch).answered) && unfit(cause) {
		c.Status = audit.Failed
		cause = fmt.Errorf("%s is too weak to call tools, or is served without them: %w", a.Client.Model(), cause)
	}
	c.Reason = a.Mask.Mask(fmt.Sprintf("did not %s, and kept the tools' findings: %v", strings.Join(missed, " or "), cause))
	return c
}

func unfit(err error) bool {
	return errors.Is(err, agent.ErrNoTools) || errors.Is(err, agent.ErrMalformed)
}

// cause prefers the error that ended the work to one that spoilt a batch.
func (a *analyst) cause(ctx context.Context) error {
	var passing error
	for _, b := range a.batches {
		if agent.Lasting(b.result.Err) {
			return b.result.Err
		}
		passing = cmp.Or(passing, b.result.Err)
		if len(b.result.Rejected) > 0 {
			passing = cmp.Or(passing, errors.New("the overseer rejected a claim: "+b.result.Rejected[0]))
		}
	}
	return cmp.Or(context.Cause(ctx), passing, errors.New("its answer was incomplete"))
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
