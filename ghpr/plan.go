package ghpr

import (
	"cmp"
	"slices"

	"sentinel/audit"
	"sentinel/internal/track"
)

// Input is all that a plan follows from. Its zero values write the least.
type Input struct {
	// Look's Mask is applied to every text before it goes into a PR or a commit
	// message. A finding that has no change keeps the words in its Outcome.
	track.Look
	Consent
	State  State
	Limits Limits
	// Commit is the audited commit. For a local folder set Folder instead: then
	// each file is compared with GitHub's before anything is written about it.
	Commit string
	Folder bool

	Changes []audit.Change
	// Withheld gives the reason, by ID, for findings that must get no PR, such as dismissed ones.
	Withheld map[string]string
}

// Consent says which security fixes may be opened on a public repository.
type Consent struct {
	Disclose bool            // all: a person ran the command, or opted the repository in
	Released map[string]bool // by finding ID
}

// Action is what a step does, and what a PR's Action says once it is done.
type Action string

// The actions.
const (
	Open     Action = "opened"
	Rebuild  Action = "rebuilt"
	Withdraw Action = "closed"
	Decorate Action = "labelled" // add the labels and reviewers that an earlier audit could not
)

// Step is one thing to do to one PR.
type Step struct {
	Action   Action
	PR       PR       // the existing one, for any action but Open
	Proposal Proposal // for Open and Rebuild
	// For Withdraw: why, and the files that must be on GitHub as they were audited.
	Reason string
	Files  []string
}

// Plan is the writes that bring GitHub in line with an audit.
type Plan struct {
	Steps []Step
	// Outcomes has every finding's outcome, by ID, if all the steps succeed.
	Outcomes map[string]Outcome
	input    Input
}

// NewPlan decides what to write. It is a pure function of its input.
func NewPlan(in Input) Plan { return replan(in, nil) }

// replan plans without the steps that have been declined, given by key.
func replan(in Input, failed map[string]Outcome) Plan {
	p := planner{
		Input: in, failed: failed, left: in.State.left(in.Limits), taken: map[int]bool{},
		byID: map[string]audit.Finding{}, plan: Plan{Outcomes: map[string]Outcome{}, input: in},
	}
	for _, f := range in.Findings {
		p.byID[f.ID] = f
		p.plan.Outcomes[f.ID] = p.withoutChange(f)
	}
	if !p.stale() {
		p.withdrawFixed()
	}
	for _, change := range p.worstFirst() {
		p.place(change)
	}
	if !p.stale() {
		p.decorateRest()
	}
	return p.plan
}

// key identifies a step across plans.
func (s Step) key() string {
	if s.Action == Open || s.Action == Rebuild {
		return s.Proposal.Change.ID
	}
	return string(s.Action) + " " + s.PR.Branch
}

type planner struct {
	Input
	failed map[string]Outcome
	byID   map[string]audit.Finding
	left   Limits
	taken  map[int]bool // PRs that have a step
	plan   Plan
}

func (p *planner) stale() bool { return !p.Folder && p.Commit != p.State.Head }

func (p *planner) add(step Step) {
	p.plan.Steps = append(p.plan.Steps, step)
	p.taken[step.PR.Number] = true
}

// blocks says why no change may include the finding.
func (p *planner) blocks(f audit.Finding) (Outcome, bool) {
	if outcome, ok := p.State.blocks(f); ok {
		return outcome, true
	}
	if reason, ok := p.Withheld[f.ID]; ok {
		return because(Withheld, "%s", cmp.Or(reason, "no PR: it was dismissed")), true
	}
	if !f.Confidence.AtLeast(p.Config.MinConfidence) {
		return because(Withheld, "no PR: its confidence is %s, below the minimum", cmp.Or(f.Confidence, audit.HighConfidence)), true
	}
	if f.Dispute != "" {
		return because(Withheld, "no PR: the model disputes this finding"), true
	}
	return Outcome{}, false
}

func (p *planner) withoutChange(f audit.Finding) Outcome {
	if outcome, ok := p.blocks(f); ok {
		return outcome
	}
	if pr, ok := p.State.openFor(f); ok {
		return p.State.standing(pr, f)
	}
	return because(NoFix, "%s", cmp.Or(f.Outcome, f.Facts.NoFix, "no PR: no fix was proposed"))
}

// findingsOf gives a change's reported findings, worst first.
func (p *planner) findingsOf(change audit.Change) []audit.Finding {
	var findings []audit.Finding
	for _, id := range change.Findings {
		if f, ok := p.byID[id]; ok {
			findings = append(findings, f)
		}
	}
	audit.SortFindings(findings)
	return findings
}

// worstFirst puts the changes for confirmed findings first, then goes by the worst finding, and then by proof.
func (p *planner) worstFirst() []audit.Change {
	surest, worst := map[string]int{}, map[string]int{}
	for _, change := range p.Changes {
		for _, id := range change.Findings {
			surest[change.ID] = max(surest[change.ID], p.byID[id].Confidence.Rank())
			worst[change.ID] = max(worst[change.ID], p.byID[id].Severity.Rank())
		}
	}
	proof := []audit.Result{audit.Regressed, audit.Unproven, audit.Passed}
	return slices.SortedStableFunc(slices.Values(p.Changes), func(a, b audit.Change) int {
		return cmp.Or(cmp.Compare(surest[b.ID], surest[a.ID]), cmp.Compare(worst[b.ID], worst[a.ID]),
			cmp.Compare(slices.Index(proof, b.Validation.Result), slices.Index(proof, a.Validation.Result)))
	})
}

func (p *planner) decorateRest() {
	for _, pr := range p.State.PRs {
		if p.State.writable(pr) && !p.taken[pr.Number] && len(pr.LacksLabels)+len(pr.LacksReviewers) > 0 {
			p.add(Step{Action: Decorate, PR: pr})
		}
	}
}
