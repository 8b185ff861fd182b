package ghpr

import (
	"fmt"
	"slices"
	"strings"

	"sentinel/audit"
	"sentinel/internal/mask"
	"sentinel/internal/repo"
)

// withdrawFixed closes each PR of ours whose findings are all known to be gone.
func (p *planner) withdrawFixed() {
	present := map[string]bool{}
	for _, f := range slices.Concat(p.Findings, p.Unreported) {
		present[site(p.State.id(f))] = true
	}
	remains := func(r Record) bool { return present[site(r.ID)] || !p.wouldSee(r, r.Passage.in) }
	for _, pr := range p.State.PRs {
		if !p.State.writable(pr) || len(pr.Marker.Findings) == 0 || slices.ContainsFunc(pr.Marker.Findings, remains) {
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

// Gone reports whether a finding of an earlier audit is known to be fixed: this
// audit did not raise it, and would have. It needs no State.
func (in Input) Gone(earlier audit.Finding) bool {
	raised := func(f audit.Finding) bool { return site(f.ID) == site(earlier.ID) }
	if slices.ContainsFunc(in.Findings, raised) || slices.ContainsFunc(in.Unreported, raised) {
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
