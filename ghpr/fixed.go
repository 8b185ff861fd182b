package ghpr

import (
	"fmt"
	"slices"
	"strings"

	"sentinel/audit"
	"sentinel/internal/mask"
	"sentinel/internal/repo"
)

// withdrawFixed closes each PR of ours whose findings are all known to be gone or silenced.
func (p *planner) withdrawFixed() {
	reported, unreported := p.sites(p.Findings), p.sites(p.Unreported)
	remains := func(r Record) bool {
		return reported[site(r.ID)] || unreported[site(r.ID)] && !p.silenced(r) || !p.wouldSee(r, r.Passage.in)
	}
	for _, pr := range p.State.PRs {
		if !p.State.writable(pr) || len(pr.Marker.Findings) == 0 || slices.ContainsFunc(pr.Marker.Findings, remains) {
			continue
		}
		step := Step{Action: Withdraw, PR: pr, Reason: p.whyNeedless(pr.Marker.Findings)}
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

func (p *planner) sites(findings []audit.Finding) map[string]bool {
	sites := map[string]bool{}
	for _, f := range findings {
		sites[site(p.State.id(f))] = true
	}
	return sites
}

func (p *planner) whyNeedless(records []Record) string {
	switch gone := slices.DeleteFunc(slices.Clone(records), p.silenced); len(gone) {
	case len(records):
		return fmt.Sprintf("What it fixes is no longer found at %.12s.", p.State.Head)
	case 0:
		return fmt.Sprintf("What it fixes is still there at %.12s, but an ignore comment has silenced it.", p.State.Head)
	}
	return fmt.Sprintf("At %.12s an ignore comment has silenced some of what it fixes, and the rest is no longer found.", p.State.Head)
}

// Gone reports whether a finding of an earlier audit is known to be fixed or silenced:
// this audit did not report it, and would have. It needs no State.
func (in Input) Gone(earlier audit.Finding) bool {
	raised := func(f audit.Finding) bool { return site(f.ID) == site(earlier.ID) }
	if slices.ContainsFunc(in.Findings, raised) || slices.ContainsFunc(in.Unreported, raised) && !in.Silenced(earlier) {
		return false
	}
	return in.wouldSee(in.record(earlier), func(source string) bool {
		// What a mask hides cannot be looked for.
		return strings.Contains(earlier.Evidence, mask.Mark) || strings.Contains(unformatted(source), unformatted(earlier.Evidence))
	})
}

// wouldSee reports whether this audit's silence about a finding means that it is
// gone. A model's silence proves nothing, so for its finding hasEvidence reads the file.
func (in Input) wouldSee(r Record, hasEvidence func(source string) bool) bool {
	if in.Snapshot == nil || len(r.Files) == 0 || !in.Config.Reports(audit.Finding{Rule: r.Rule, Severity: r.Severity}) {
		return false
	}
	var files []string
	for _, path := range r.Files {
		file, inside := strings.CutPrefix(path, in.State.Prefix)
		if files = append(files, file); !inside {
			return false
		}
	}
	if r.Passage != nil {
		content, err := in.Snapshot.Read(files[0])
		return in.deleted(files[0]) || err == nil && !hasEvidence(repo.Text(content))
	}
	i := slices.IndexFunc(in.Checks, func(c audit.Check) bool { return c.Name == r.Check })
	return i >= 0 && !slices.ContainsFunc(files, func(file string) bool {
		return !in.Checks[i].Covers(file) || !in.deleted(file) && !slices.Contains(in.Scope, file)
	})
}

func (in Input) deleted(file string) bool {
	for unreadable := range in.Snapshot.Unreadable() {
		if unreadable == "." || strings.HasPrefix(file+"/", unreadable+"/") {
			return false
		}
	}
	_, there := in.Snapshot.Stat(file)
	return !there
}
