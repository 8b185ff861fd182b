// Package fixer turns findings into changes: by codemod where one fits, by a
// bump for a dependency, and otherwise by a model. It changes no file, and
// keeps only what the injected validator has tried.
package fixer

import (
	"context"
	"math"
	"slices"

	"sentinel/audit"
	"sentinel/internal/agent"
	"sentinel/internal/llm"
	"sentinel/internal/mask"
	"sentinel/internal/project"
)

// Validator tries each of some changes alone. It must be safe for concurrent use.
type Validator interface {
	TryAll(ctx context.Context, changes []audit.Change, findings []audit.Finding) []audit.Validation
	// TestSetting says how a model's test would be run, and is empty if none can be.
	TestSetting(ctx context.Context, f audit.Finding) string
	// TestObjection says why a model's test would not be run, and is empty if it would be.
	TestObjection(ctx context.Context, text string) string
}

// Bumper raises vulnerable pins, and says by finding ID why it left any.
type Bumper interface {
	Changes(ctx context.Context, p *project.Project, findings []audit.Finding) ([]audit.Change, map[string]string)
	// Join makes the bumps of one project as one change.
	Join(ctx context.Context, p *project.Project, findings []audit.Finding) (audit.Change, error)
}

// Input is what Propose works on.
type Input struct {
	Project   *project.Project
	Findings  []audit.Finding // identified, worst first
	Validator Validator
	Bumper    Bumper
	Mask      *mask.Masker
	Client    *llm.Client    // nil when there is no model
	Overseer  agent.Overseer // needed with Client
	// Room is how many changes are wanted, of which BumpRoom may be bumps. All lifts both.
	Room, BumpRoom int
	All            bool
}

// Output is what Propose made.
type Output struct {
	// Changes are worst first, and their edits can all be made together. Each
	// is validated, or else risky and regressed.
	Changes  []audit.Change
	Outcomes map[string]string // for every finding, by ID
	// Suggestions are diffs of files that get no patch, by finding ID.
	Suggestions map[string]audit.Fix
	Deferred    []string // the IDs of findings that were not tried, for want of room
	Traces      []audit.Trace
}

// Propose fixes the worst findings first, and stops when the room is filled.
func Propose(ctx context.Context, in Input) Output {
	if in.All {
		in.Room, in.BumpRoom = math.MaxInt, math.MaxInt
	}
	p := &proposer{Input: in, rank: map[string]int{}, outcomes: map[string]string{}, suggestions: map[string]audit.Fix{}, waiting: map[string][]audit.Finding{}}
	for i, f := range in.Findings {
		p.rank[f.ID] = i
	}
	if in.Client != nil {
		p.model = &modelFixer{index: in.Project.Index, agent: agent.Agent{Name: "fixer", Client: in.Client, Overseer: in.Overseer, Code: agent.NewCode(in.Project, in.Mask.Mask)}}
	}
	p.plan(ctx)
	for ctx.Err() == nil {
		wave := p.nextWave()
		if len(wave) == 0 {
			break
		}
		p.work(ctx, wave)
	}
	p.joinBumps(ctx)
	return p.finish(ctx)
}

type proposer struct {
	Input
	rank        map[string]int // a finding's place in Findings, by ID
	queue       []job
	model       *modelFixer
	changes     []audit.Change
	waiting     map[string][]audit.Finding // those of the bumps that a change holds up, by its ID
	outcomes    map[string]string
	suggestions map[string]audit.Fix
	traces      []audit.Trace
}

// nextWave takes as many of the worst jobs as there is room for if all succeed. Suggestions
// open no PR, and so have as much room again of their own.
func (p *proposer) nextWave() []job {
	slices.SortStableFunc(p.queue, func(a, b job) int { return p.rank[a.findings[0].ID] - p.rank[b.findings[0].ID] })
	room, bumpRoom := p.Room-len(p.changes)+p.count(audit.Change.IsSuggestion), p.BumpRoom-p.count(isBump)
	crowded := p.count(audit.Change.IsSuggestion) >= p.Room
	var wave, later []job
	for _, j := range p.queue {
		if len(wave) >= room || j.author == audit.ByBump && bumpRoom <= 0 || crowded && j.basis() == audit.OnIntent {
			later = append(later, j)
			continue
		}
		if wave = append(wave, j); j.author == audit.ByBump {
			bumpRoom--
		}
	}
	p.queue = later
	return wave
}

func isBump(c audit.Change) bool { return c.Author == audit.ByBump }

func (p *proposer) count(is func(audit.Change) bool) (n int) {
	for _, c := range p.changes {
		if is(c) {
			n++
		}
	}
	return n
}

func (p *proposer) work(ctx context.Context, wave []job) {
	by := map[audit.Author][]job{}
	for _, j := range wave {
		by[j.author] = append(by[j.author], j)
	}
	tried := slices.Concat(by[audit.ByCodemod], p.bump(ctx, by[audit.ByBump]))
	for _, j := range p.try(ctx, tried) {
		p.settle(ctx, j)
	}
	p.askModel(ctx, by[audit.ByModel])
}

func (p *proposer) finish(ctx context.Context) Output {
	var deferred []string
	for _, j := range p.queue {
		for _, f := range j.findings {
			deferred = append(deferred, f.ID)
		}
		why := "there are already enough fixes to fill the cap on open PRs; --patches asks for all"
		if j.author == audit.ByBump && len(p.changes) < p.Room {
			why = "there are already enough bumps to fill the cap on open ones; --patches asks for all"
		}
		p.decline(j.findings, why)
	}
	if ctx.Err() != nil {
		p.decline(slices.DeleteFunc(slices.Clone(p.Findings), func(f audit.Finding) bool { return p.barred(f) != "" }), "the audit stopped first")
	}
	slices.SortStableFunc(p.changes, func(a, b audit.Change) int { return p.rank[a.Findings[0]] - p.rank[b.Findings[0]] })
	for _, c := range p.changes {
		for _, id := range c.Findings {
			p.outcomes[id] = c.Outcome()
		}
	}
	for id, outcome := range p.outcomes {
		p.outcomes[id] = p.Mask.Mask(outcome)
	}
	return Output{Changes: p.changes, Outcomes: p.outcomes, Suggestions: p.suggestions, Deferred: deferred, Traces: p.traces}
}
