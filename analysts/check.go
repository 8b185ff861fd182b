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

// check says what the agent did not reach, and why.
func (a *analyst) check(ctx context.Context, batches []*batch, verdicts map[string]verdict) audit.Check {
	c := audit.Check{Name: audit.AgentCheck(a.Analyst), Status: audit.OK}
	var candidates []audit.Finding
	var routes, allRoutes int
	for _, b := range batches {
		for _, f := range b.candidates {
			if _, ok := verdicts[f.ID]; !ok {
				candidates, c.Unread = append(candidates, f), append(c.Unread, f.File)
			}
		}
		if allRoutes += len(b.routes); !b.answered() && len(b.routes) > 0 {
			routes, c.Unread = routes+len(b.routes), append(c.Unread, b.routes[0].File)
		}
	}
	if len(c.Unread) == 0 {
		return c
	}
	var missed []string
	if len(candidates) > 0 {
		missed = append(missed, fmt.Sprintf("%d of %s (the worst is %s)", len(candidates), count(len(candidates)+len(verdicts), "candidate"), candidates[0].Severity))
	}
	if routes > 0 {
		missed = append(missed, fmt.Sprintf("%d of %s", routes, count(allRoutes, "route")))
	}
	c.Status, c.Unread = audit.Partial, slices.Compact(slices.Sorted(slices.Values(c.Unread)))
	cause := a.cause(ctx, batches)
	if len(verdicts) == 0 && !slices.ContainsFunc(batches, (*batch).answered) && unfit(cause) {
		c.Status = audit.Failed
		cause = fmt.Errorf("%s is too weak to call tools, or is served without them: %w", a.Client.Model(), cause)
	}
	where := c.Unread[0]
	if len(c.Unread) > 1 {
		where += " and " + count(len(c.Unread)-1, "other file")
	}
	c.Reason = a.Mask.Mask(fmt.Sprintf("did not judge %s, in %s, and kept the tools' findings: %v", strings.Join(missed, " or "), where, cause))
	return c
}

func unfit(err error) bool {
	return errors.Is(err, agent.ErrNoTools) || errors.Is(err, agent.ErrMalformed)
}

// cause prefers the error that ended the work to one that spoilt a batch.
func (a *analyst) cause(ctx context.Context, batches []*batch) error {
	var passing error
	for _, b := range batches {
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
