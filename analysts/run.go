// Package analysts holds the three agents, which weigh the findings of the
// detectors in its subpackages and look for what those cannot see. They read the
// masked snapshot and call the model, and can add to findings but erase none.
package analysts

import (
	"context"
	"embed"
	"slices"
	"strings"
	"sync"

	"sentinel/audit"
	"sentinel/internal/agent"
	"sentinel/internal/llm"
	"sentinel/internal/mask"
	"sentinel/internal/project"
	"sentinel/internal/python/routes"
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
	SkipReview bool         // the security agent only weighs
	NoFix      bool         // no fixer follows, so none of the budget is kept for it
	// Gate says that a build or a change passes by the findings. Its author could sway a model, so no dispute lowers one.
	Gate bool
	// Unchanged is optional, and says whether some lines are as they were in the
	// revision that the audit compares with. Only the others are reviewed.
	Unchanged func(audit.Read) bool
}

// Output is an agent's work.
type Output struct {
	// Findings are every candidate, in order and with any dispute or change of confidence,
	// then the agent's own, which have no ID yet.
	Findings []audit.Finding
	Check    audit.Check
	Traces   []audit.Trace
}

// Run has an analyst's agent weigh the candidates, and the security
// agent then review the code. Whatever the model does, every candidate is returned.
func Run(ctx context.Context, in Input) Output {
	out := Output{Findings: slices.Clone(in.Candidates)}
	if in.Client == nil {
		out.Check = audit.Check{Name: audit.AgentCheck(in.Analyst), Status: audit.Skipped, Reason: "no model is configured"}
		return out
	}
	a := newAnalyst(in)
	var r *review
	var failure error
	if in.Analyst == audit.Security {
		if a.routes, failure = routes.Build(ctx, in.Project.Index); failure == nil && !in.SkipReview {
			r = a.newReview(ctx)
		}
	}
	weighed := slices.Clone(in.Candidates)
	a.apply(a.weigh(ctx, a.triage, a.worthWeighing(r)), weighed)
	if r != nil {
		r.read(ctx, weighed)
		a.apply(r.weighObjections(ctx, weighed), weighed)
	}
	for _, b := range a.batches { // the review may have found secrets that their replies hold
		a.agent.Scrub(ctx, b.result)
		out.Traces = append(out.Traces, b.result.Traces...)
	}
	if i := slices.IndexFunc(a.batches, (*batch).cheated); i >= 0 {
		out.Check = audit.Check{Name: audit.AgentCheck(in.Analyst), Status: audit.Failed, Reason: in.Mask.Mask(
			"the agent's findings and disputes were dropped, and the tools' findings kept: " + a.batches[i].result.Err.Error())}
		return out
	}
	a.remember(ctx)
	if out.Findings = weighed; r != nil {
		r.remember(ctx)
		own := r.mergeRepeats(weighed)
		keepIdentities(own)
		out.Findings = append(out.Findings, own...)
	}
	out.Check = a.check(ctx, r, failure)
	return out
}

// apply notes the verdicts on the tools' findings that have one.
func (a *analyst) apply(verdicts map[string]verdict, findings []audit.Finding) {
	for i := range findings {
		f := &findings[i]
		v, reached := verdicts[f.ID]
		if !reached {
			continue
		}
		if v.apply(f); f.Dispute != "" && a.mayLower() {
			f.Support = ""
			f.Lower("The model disputes it, and quotes the line that shows why.")
		}
	}
}

type analyst struct {
	Input
	agent  agent.Agent
	tools  []agent.Tool
	rules  []audit.Rule  // those that it may raise
	digest func() string // of the snapshot
	// triage weighs the tools' findings, and refuter the agent's own.
	triage, refuter judge
	reviewShare     float64
	routes          routes.Table
	known           []audit.Finding         // those that need no second report
	protections     map[string][]audit.Read // by rule, the lines that name what it says is absent

	mu         sync.Mutex
	batches    []*batch // those that were tried
	spent      float64
	stop       bool
	candidates int
	unweighed  []audit.Finding
}

// Shares of the audit's cap, each with all that its agent spent before. The fixer has what the analysts leave.
const (
	triageShare         = 0.1
	securityTriageShare = 0.15
	reviewShare         = 0.6
	reviewAloneShare    = 0.75
)

func newAnalyst(in Input) *analyst {
	code := agent.NewCode(in.Project, in.Mask.Mask)
	a := &analyst{Input: in, tools: code.Tools(in.Search), protections: map[string][]audit.Read{}, digest: sync.OnceValue(in.Project.Snapshot.Digest)}
	a.agent = agent.Agent{Name: string(in.Analyst), Client: in.Client, Overseer: in.Overseer, Code: code}
	// The refuter has no share of its own: findings that have been paid for are worth a second look.
	a.refuter = judge{prompt("refute.txt", "weigh.txt", "conduct.txt"), 1}
	a.triage = judge{prompt(string(in.Analyst)+".txt", "weigh.txt", "conduct.txt"), triageShare}
	if in.Analyst != audit.Security {
		return a
	}
	a.rules, a.known, a.triage.share, a.reviewShare = raisable(), settled(in.Candidates), securityTriageShare, reviewShare
	if in.NoFix {
		a.reviewShare = reviewAloneShare
	}
	if in.Semgrep != nil {
		a.tools = append(a.tools, code.Semgrep(in.Semgrep))
	}
	return a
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
