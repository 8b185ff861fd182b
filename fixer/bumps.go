package fixer

import (
	"context"

	"sentinel/audit"
)

// bump returns a job for each change that the bumper makes.
func (p *proposer) bump(ctx context.Context, wanted []job) (jobs []job) {
	var findings []audit.Finding
	for _, j := range wanted {
		findings = append(findings, j.findings...)
	}
	p.decline(findings, "no bump was found")
	if len(findings) == 0 || p.Bumper == nil {
		return nil
	}
	changes, declined := p.Bumper.Changes(ctx, p.Project, findings)
	for _, f := range findings {
		if why, ok := declined[f.ID]; ok {
			p.decline([]audit.Finding{f}, why)
		}
	}
	for _, c := range changes {
		cleared := findingsOf(c, findings)
		switch blocker := p.blocker(c); {
		case len(cleared) == 0:
		case blocker >= 0 && !p.All && p.changes[blocker].Validation.Holds(): // testing it would be wasted
			p.wait(cleared, blocker)
		default:
			jobs = append(jobs, job{author: audit.ByBump, findings: p.worstFirst(cleared), change: c})
		}
	}
	return jobs
}

// joinBumps makes one change of a bump and those that wait for it, each of which is sound alone.
// Bumps that edit a manifest all rewrite its hash in the lock file, so no two could be applied together.
func (p *proposer) joinBumps(ctx context.Context) {
	for i, first := range p.changes {
		if len(p.waiting[first.ID]) == 0 {
			continue
		}
		j := job{author: audit.ByBump, findings: p.worstFirst(append(findingsOf(first, p.Findings), p.waiting[first.ID]...))}
		var err error
		if j.change, err = p.Bumper.Join(ctx, p.Project, j.findings); err != nil {
			continue
		}
		p.changes[i].Edits = nil
		if j = p.try(ctx, []job{j})[0]; j.change.Validation.Holds() && p.blocker(j.change) < 0 {
			first = j.change
		}
		p.changes[i] = first
	}
}
