package ghpr

import (
	"fmt"
	"slices"
	"strings"

	"sentinel/audit"
	"sentinel/internal/repo"
)

// withdrawFixed closes each PR of ours whose findings are all known to be gone.
func (p *planner) withdrawFixed() {
	present := map[string]bool{}
	for _, f := range slices.Concat(p.Findings, p.Unreported) {
		present[site(p.State.id(f))] = true
	}
	for _, pr := range p.State.PRs {
		if !p.State.writable(pr) || len(pr.Marker.Findings) == 0 ||
			slices.ContainsFunc(pr.Marker.Findings, func(r Record) bool { return present[site(r.ID)] || !p.gone(r) }) {
			continue
		}
		step := Step{Action: Withdraw, PR: pr, Reason: fmt.Sprintf("What it fixes is no longer found at %.12s.", p.State.Head)}
		for _, record := range pr.Marker.Findings {
			for _, file := range record.Files {
				step.Files = append(step.Files, strings.TrimPrefix(file, p.State.Prefix))
			}
		}
		if _, failed := p.failed[step.key()]; !failed {
			p.add(step)
			p.left.use(pr.Marker, -1)
		}
	}
}

// gone reports whether this audit would have seen the finding, had it still been there.
func (p *planner) gone(r Record) bool {
	if p.Snapshot == nil || len(r.Files) == 0 || !p.Config.Reports(audit.Finding{Rule: r.Rule, Severity: r.Severity}) {
		return false
	}
	if _, withheld := p.Withheld[r.ID]; withheld {
		return false
	}
	if r.Passage != nil {
		return p.passageGone(r)
	}
	i := slices.IndexFunc(p.Checks, func(c audit.Check) bool { return c.Name == r.Check })
	return i >= 0 && !slices.ContainsFunc(r.Files, func(path string) bool {
		file, inside := strings.CutPrefix(path, p.State.Prefix)
		return !inside || !p.Checks[i].Covers(file) || !slices.Contains(p.Scope, file) && !p.deleted(file)
	})
}

// passageGone looks at the file itself, since a model's silence proves nothing.
func (p *planner) passageGone(r Record) bool {
	file, inside := strings.CutPrefix(r.Files[0], p.State.Prefix)
	if !inside || p.deleted(file) {
		return inside
	}
	content, err := p.Snapshot.Read(file)
	return err == nil && !r.Passage.in(repo.Text(content))
}

func (p *planner) deleted(file string) bool {
	for unreadable := range p.Snapshot.Unreadable() {
		if unreadable == "." || strings.HasPrefix(file+"/", unreadable+"/") {
			return false
		}
	}
	_, there := p.Snapshot.Stat(file)
	return !there
}
