// Package analysts holds the three agents, which weigh the findings of the
// detectors in its subpackages and look for what those cannot see. They read the
// masked snapshot and call the model, and can add to findings but erase none.
package analysts

import (
	"context"
	"embed"
	"errors"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"sentinel/audit"
	"sentinel/internal/agent"
	"sentinel/internal/llm"
	"sentinel/internal/mask"
	"sentinel/internal/project"
)

// Input is what an analyst's agent works on.
type Input struct {
	Analyst    audit.Analyst
	Project    *project.Project
	Candidates []audit.Finding // the tools' findings, identified
	Client     *llm.Client     // nil when there is no model; the agent takes its own share of the budget
	Overseer   agent.Overseer
	Mask       *mask.Masker
	Semgrep    agent.Finder // optional: finds the matches of a pattern
	Search     agent.Finder // optional: finds the code nearest in meaning to a text
	SkipRoutes bool         // the security agent only weighs
	// Unchanged is optional, and says whether some lines are as they were in the
	// revision that the audit compares with. A route that rests on no others is passed over.
	Unchanged func(audit.Read) bool
}

// Output is an agent's work.
type Output struct {
	// Findings are every candidate, in order and with any dispute, then the
	// agent's own, which have no ID yet.
	Findings []audit.Finding
	Check    audit.Check
	Traces   []audit.Trace
}

// Run has an analyst's agent weigh the candidates, most severe first, and the
// security agent then go through the routes. Whatever the model does, every
// candidate is returned.
func Run(ctx context.Context, in Input) Output {
	out := Output{Findings: slices.Clone(in.Candidates)}
	if in.Client == nil {
		out.Check = audit.Check{Name: audit.AgentCheck(in.Analyst), Status: audit.Skipped, Reason: "no model is configured"}
		return out
	}
	a := newAnalyst(in)
	verdicts, open := a.recall(ctx)
	batches := a.weighings(open)
	var routesErr error
	if in.Analyst == audit.Security && !in.SkipRoutes {
		var hunts []*batch
		hunts, routesErr = a.hunts(ctx)
		batches = append(batches, hunts...)
	}
	a.work(ctx, batches)
	for _, b := range batches {
		out.Traces = append(out.Traces, b.result.Traces...)
	}
	if i := slices.IndexFunc(batches, (*batch).cheated); i >= 0 {
		out.Check = audit.Check{Name: audit.AgentCheck(in.Analyst), Status: audit.Failed, Reason: in.Mask.Mask(
			"the agent's findings and disputes were dropped, and the tools' findings kept: " + batches[i].result.Err.Error())}
		return out
	}
	a.remember(ctx, batches, verdicts)
	for i := range out.Findings {
		out.Findings[i].Dispute = verdicts[out.Findings[i].ID].Dispute
	}
	out.Findings = append(out.Findings, a.raised(batches)...)
	if out.Check = a.check(ctx, batches, verdicts); routesErr != nil && out.Check.Status == audit.OK {
		out.Check.Status, out.Check.Reason = audit.Partial, in.Mask.Mask("the routes could not be listed: "+routesErr.Error())
	}
	return out
}

type analyst struct {
	Input
	agent  agent.Agent
	tools  []agent.Tool
	digest func() string // of the snapshot
}

func newAnalyst(in Input) *analyst {
	code := agent.NewCode(in.Project, in.Mask.Mask)
	a, share := &analyst{Input: in, tools: code.Tools(in.Search), digest: sync.OnceValue(in.Project.Snapshot.Digest)}, 0.1
	if in.Analyst == audit.Security {
		share = 0.5 // the fixer has what the analysts leave
		if in.Semgrep != nil {
			a.tools = append(a.tools, code.Semgrep(in.Semgrep))
		}
	}
	a.agent = agent.Agent{Name: string(in.Analyst), Client: in.Client.WithShare(share), Overseer: in.Overseer, Code: code}
	return a
}

// batch is the work of one conversation.
type batch struct {
	candidates []audit.Finding
	routes     []route
	task       func() (agent.Task, error)
	result     agent.Result // with no traces if it was not reached
}

func (b *batch) cheated() bool  { return errors.Is(b.result.Err, agent.ErrCheated) }
func (b *batch) answered() bool { return len(b.result.Traces) > 0 && b.result.Err == nil }

const parallelBatches = 3

// work starts batches in order until one fails in a way that the next would too.
// The first goes alone, so that a model that is unfit or unreachable is tried once.
func (a *analyst) work(ctx context.Context, batches []*batch) {
	var stop atomic.Bool
	var group errgroup.Group
	group.SetLimit(parallelBatches)
	for i, b := range batches {
		group.Go(func() error {
			if stop.Load() || ctx.Err() != nil {
				return nil
			}
			task, err := b.task()
			if b.result.Err = err; err == nil {
				b.result = a.agent.Run(ctx, task)
				if agent.Lasting(b.result.Err) || i == 0 && agent.Incapable(b.result.Err) {
					stop.Store(true)
				}
			}
			return nil
		})
		if i == 0 {
			_ = group.Wait()
		}
	}
	_ = group.Wait()
}

//go:embed prompts
var prompts embed.FS

// prompt joins embedded files.
func prompt(names ...string) string {
	var parts []string
	for _, name := range names {
		text, _ := prompts.ReadFile("prompts/" + name)
		parts = append(parts, string(text))
	}
	return strings.Join(parts, "\n")
}
