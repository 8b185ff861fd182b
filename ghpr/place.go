package ghpr

import (
	"cmp"
	"slices"

	"sentinel/audit"
)

// place gives a change a step if it may have one, and its findings their outcome.
func (p *planner) place(change audit.Change) {
	findings := p.findingsOf(change)
	if len(findings) == 0 {
		return
	}
	outcome := p.decide(change, findings)
	for _, f := range findings {
		// That a finding has a conflicting PR says more than why its new fix went nowhere.
		minor := p.plan.Outcomes[f.ID].Kind == AlreadyOpen && outcome.PR == 0 && outcome.Kind != Opened && outcome.Kind != Held
		if !p.settled(f) && !minor {
			p.plan.Outcomes[f.ID] = outcome
		}
	}
}

// settled reports whether the finding is blocked, or another change has a step for it.
func (p *planner) settled(f audit.Finding) bool {
	_, blocked := p.blocks(f)
	kind := p.plan.Outcomes[f.ID].Kind
	return blocked || kind == Opened || kind == Rebuilt
}

func (p *planner) decide(change audit.Change, findings []audit.Finding) Outcome {
	if outcome, ok := p.bars(change, findings); ok {
		return outcome
	}
	proposal := p.propose(change, findings)
	old, conflicting := p.conflicting(findings)
	switch {
	case len(proposal.Marker.String()) > maxMarker:
		return because(Unwritable, "no PR: its fix covers %d findings, too many for one PR; use the patch instead", len(findings))
	case conflicting && (old.Draft || !proposal.Draft):
		p.add(Step{Action: Rebuild, PR: old, Proposal: proposal})
		return rebuilt(old.Number)
	case proposal.Draft && p.State.NoDrafts:
		return noDrafts()
	}
	if outcome, ok := p.branchInUse(proposal.Branch, old); ok {
		return outcome
	}
	return p.open(proposal, old, conflicting)
}

func rebuilt(number int) Outcome {
	return about(Rebuilt, number, "rebuilt PR #%d, which conflicted")
}

// bars says why the change may not be written at all.
func (p *planner) bars(change audit.Change, findings []audit.Finding) (Outcome, bool) {
	result := change.Validation.Result
	switch {
	case len(findings) < len(change.Findings) || slices.ContainsFunc(findings, p.settled):
		return because(Withheld, "no PR: its fix also changes a finding that has a PR or may not get one"), true
	case !change.Validation.Holds() && (result != audit.Regressed || !risky(change, findings)):
		return because(NotProven, "no PR: the fix failed validation: %s", cmp.Or(change.Validation.Reason, "it was not checked")), true
	case change.IsSuggestion():
		return because(NotProven, "%s", change.Outcome()), true
	case slices.ContainsFunc(findings, func(f audit.Finding) bool { return p.State.secret(f, p.Consent) }):
		return because(Held, "held: a PR would disclose this on a public repository; a maintainer can release it on the dashboard"), true
	case p.State.Repository.Archived:
		return because(Unwritable, "no PR: the repository is archived"), true
	case p.State.NoPRs:
		return because(Unwritable, "no PR: the repository has pull requests turned off; use the patch instead"), true
	case p.stale():
		return stale(p.State.Base), true
	}
	outcome, failed := p.failed[change.ID]
	return outcome, failed
}

// secret reports whether a PR for the finding would tell the public of a weakness that nobody chose to publish.
func (s State) secret(f audit.Finding, c Consent) bool {
	if s.Repository.Private || c.Disclose || c.Released[f.ID] || f.Analyst == audit.Quality || f.Analyst == audit.Tests {
		return false
	}
	pr, _ := s.openFor(f)
	published := f.Facts.Advisory != nil && !f.ByModel
	return !published && !slices.Contains(pr.Findings, s.id(f))
}

// Waits reports whether the finding's fix would be held, or needs a draft where
// there are none. Such a fix takes no place under the caps, so it must not use
// up the Room of others.
func (s State) Waits(f audit.Finding, c Consent) bool {
	return s.secret(f, c) || s.NoDrafts && audit.TierOf(f.Analyst, f.Tier) == audit.Risky
}

// risky asks the tier table again, so that no field of a change can lower its tier.
func risky(change audit.Change, findings []audit.Finding) bool {
	return change.Tier == audit.Risky ||
		slices.ContainsFunc(findings, func(f audit.Finding) bool { return audit.TierOf(f.Analyst, f.Tier) == audit.Risky })
}

// conflicting finds the PR that a change for these findings would take the place of.
func (p *planner) conflicting(findings []audit.Finding) (PR, bool) {
	for _, f := range findings {
		if pr, ok := p.State.openFor(f); ok && !p.taken[pr.Number] {
			return pr, true
		}
	}
	return PR{}, false
}

// branchInUse recognises a PR by its branch, for when a person has edited the marker away.
func (p *planner) branchInUse(branch string, replaced PR) (Outcome, bool) {
	for _, pr := range p.State.PRs {
		switch {
		case pr.Branch != branch || pr.Number == replaced.Number:
		case pr.State == audit.PRRefused:
			return refusedIn(pr.Number), true
		case pr.State == audit.PROpen:
			return about(AlreadyOpen, pr.Number, "PR #%d is open"), true
		}
	}
	return Outcome{}, false
}

// open adds a new PR if the caps allow. GitHub's REST API cannot turn a PR into
// a draft, so a conflicting PR whose new fix must be one is replaced.
func (p *planner) open(proposal Proposal, old PR, replace bool) Outcome {
	left := p.left
	withdrawal := Step{Action: Withdraw, PR: old, Files: proposal.files(),
		Reason: "It conflicted with the base branch, and the new fix needs review as a draft, which takes its place."}
	if outcome, failed := p.failed[withdrawal.key()]; replace && failed {
		return outcome
	} else if replace {
		left.use(old.Marker, -1)
	}
	switch {
	case left.OpenPRs <= 0:
		return because(Capped, "waits: the limit of %d open PRs is reached; merge or close one", p.Limits.OpenPRs)
	case left.OpenBumps <= 0 && proposal.Marker.Package != "":
		return because(Capped, "waits: the limit of %d open dependency PRs is reached; merge or close one", p.Limits.OpenBumps)
	case left.DailyPRs <= 0:
		return dailyCap(p.Limits)
	}
	if replace {
		p.add(withdrawal)
	}
	left.use(proposal.Marker, 1)
	left.DailyPRs--
	p.left = left
	p.add(Step{Action: Open, Proposal: proposal})
	return because(Opened, "gets a %s", proposal.kind())
}

func dailyCap(limits Limits) Outcome {
	return because(Capped, "waits: the limit of %d new PRs a day is reached", limits.DailyPRs)
}
