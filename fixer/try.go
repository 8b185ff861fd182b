package fixer

import (
	"context"
	"errors"
	"slices"

	"sentinel/audit"
	"sentinel/fixer/codemod"
	"sentinel/internal/repo"
)

// try completes each job's change and validates them in one batch. It changes nothing in p.
func (p *proposer) try(ctx context.Context, jobs []job) []job {
	jobs = slices.Clone(jobs)
	var changes []audit.Change
	var findings []audit.Finding
	var tried []*audit.Change
	for i := range jobs {
		j := &jobs[i]
		if ctx.Err() != nil {
			j.change.Validation = refusal(ctx.Err())
			continue
		}
		if err := p.complete(j); err != nil {
			j.change.Validation = refusal(err)
			continue
		}
		changes, findings, tried = append(changes, j.change), append(findings, j.findings...), append(tried, &j.change)
	}
	if len(changes) > 0 {
		for i, v := range p.Validator.TryAll(ctx, changes, findings) {
			tried[i].Validation = v
		}
	}
	return jobs
}

func refusal(err error) audit.Validation {
	return audit.Validation{Result: audit.Refused, Reason: err.Error()}
}

// complete fills in all that code decides about a change.
func (p *proposer) complete(j *job) (err error) {
	c := &j.change
	c.Author, c.Tier, c.Basis, c.Findings = j.author, audit.Mechanical, j.basis(), nil
	for _, f := range j.findings {
		c.Findings = append(c.Findings, f.ID)
		if audit.TierOf(f.Analyst, f.Tier) == audit.Risky {
			c.Tier = audit.Risky
		}
	}
	c.ID = audit.ChangeID(c.Findings)
	c.Title, c.Summary, c.BeforeMerge = p.Mask.Mask(c.Title), p.Mask.Mask(c.Summary), slices.Clone(c.BeforeMerge)
	for i, step := range c.BeforeMerge {
		c.BeforeMerge[i] = p.Mask.Mask(step)
	}
	if slices.ContainsFunc(c.Edits, func(e audit.Edit) bool { return repo.IsTest(e.Path) }) && j.author != audit.ByBump {
		return errors.New("the patch would change a test")
	}
	if c.Edits, err = p.withoutSecrets(c.Edits); err != nil {
		return err
	}
	c.Diff, err = p.shown(c.Edits)
	return err
}

// shown gives the masked diff of some edits.
func (p *proposer) shown(edits []audit.Edit) (string, error) {
	return p.Project.Snapshot.Diff(edits, func(raw string) string { return p.Mask.Mask(repo.Text([]byte(raw))) })
}

// basis is that of the job's rules, whoever writes the patch.
func (j job) basis() audit.Basis {
	if slices.ContainsFunc(j.findings, func(f audit.Finding) bool { return codemod.For(f.Rule).Basis == audit.OnIntent }) {
		return audit.OnIntent
	}
	return audit.OnCode
}

// keepable follows the table from validation to a PR.
func keepable(c audit.Change) bool {
	return c.Validation.Holds() || c.Validation.Result == audit.Regressed && c.Tier == audit.Risky
}

// settle decides what follows from the validation of a codemod's or a bump's change.
func (p *proposer) settle(ctx context.Context, j job) {
	v := j.change.Validation
	j.why = "the fix failed validation: " + v.Reason
	switch {
	case v.Holds() || keepable(j.change) && (j.author == audit.ByBump || j.needsSetup()):
		p.accept(j)
	case ctx.Err() != nil: // there is no time for another try
	case j.change.Tier == audit.Mechanical && len(j.findings) > 1 && !j.sifted:
		p.sift(ctx, j)
	case len(j.members) > 1 && j.change.Tier == audit.Risky && j.halvings < maxHalvings:
		p.halve(j)
	case j.author == audit.ByBump || (j.sifted || len(j.members) > 1) && len(j.findings) > 1 || j.change.Tier == audit.Mechanical && v.Result == audit.Regressed:
		p.decline(j.findings, j.why)
	default:
		p.handToModel(j)
	}
}

// needsSetup reports whether a job's tests may fail until a person has followed its steps.
func (j job) needsSetup() bool {
	return !slices.ContainsFunc(j.findings, func(f audit.Finding) bool { return !codemod.For(f.Rule).NeedsSetup })
}

// accept keeps a change, unless it must wait for another that changes the same bytes.
func (p *proposer) accept(j job) {
	same := slices.IndexFunc(p.changes, func(other audit.Change) bool {
		return sameEdits(other.Edits, j.change.Edits) && other.Tier == j.change.Tier && other.Validation.Result == j.change.Validation.Result
	})
	switch blocker := p.blocker(j.change); {
	case same >= 0:
		p.changes[same].Findings = slices.Concat(p.changes[same].Findings, j.change.Findings)
		p.changes[same].ID = audit.ChangeID(p.changes[same].Findings)
	case blocker < 0:
		p.changes = append(p.changes, j.change)
	case j.change.Validation.Holds() && !p.changes[blocker].Validation.Holds(): // a draft that fails its checks gives way
		draft := p.changes[blocker]
		p.changes = slices.Delete(p.changes, blocker, blocker+1)
		p.decline(findingsOf(draft, p.Findings), "its fix fails its checks, and changes the same lines as \""+j.change.Title+"\": "+draft.Validation.Reason)
		p.accept(j)
	default:
		p.wait(j.findings, blocker)
		if id := p.changes[blocker].ID; p.All && j.author == audit.ByBump && j.change.Validation.Holds() {
			p.waiting[id] = append(p.waiting[id], j.findings...)
		}
	}
}

// blocker gives the index of a kept change that cannot be made together with another, or -1. One that holds comes first.
func (p *proposer) blocker(c audit.Change) int {
	files := audit.ByPath(c.Edits)
	overlaps := func(other audit.Change) bool {
		return slices.ContainsFunc(other.Edits, func(e audit.Edit) bool { return files[e.Path] != nil }) && audit.Overlap(slices.Concat(other.Edits, c.Edits))
	}
	if i := slices.IndexFunc(p.changes, func(other audit.Change) bool { return other.Validation.Holds() && overlaps(other) }); i >= 0 {
		return i
	}
	return slices.IndexFunc(p.changes, overlaps)
}

func findingsOf(c audit.Change, among []audit.Finding) []audit.Finding {
	return slices.DeleteFunc(slices.Clone(among), func(f audit.Finding) bool { return !slices.Contains(c.Findings, f.ID) })
}

func (p *proposer) wait(findings []audit.Finding, blocker int) {
	p.decline(findings, "its fix changes the same lines as \""+p.changes[blocker].Title+"\", and waits until that is merged")
}

func sameEdits(a, b []audit.Edit) bool {
	return slices.EqualFunc(a, b, func(x, y audit.Edit) bool {
		return x.Path == y.Path && x.Start == y.Start && x.End == y.End && slices.Equal(x.Text, y.Text)
	})
}
