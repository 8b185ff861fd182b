package ghpr

import (
	"fmt"
	"slices"
	"strings"

	"sentinel/internal/track"
)

// withdrawFixed closes each PR of ours whose findings are all known to be gone or silenced.
func (p *planner) withdrawFixed() {
	for _, pr := range p.State.PRs {
		if !p.State.writable(pr) {
			continue
		}
		step, counts := Step{Action: Withdraw, PR: pr}, map[track.Standing]int{}
		for _, record := range pr.Marker.Findings {
			record = p.audited(record)
			counts[p.StandingOf(record)]++
			step.Files = append(step.Files, record.Files...)
		}
		step.Reason = whyNeedless(counts, p.State.Head)
		if _, failed := p.failed[step.key()]; step.Reason != "" && !failed {
			p.add(step)
			p.left.use(pr.Marker, -1)
		}
	}
}

// whyNeedless is empty for a PR that is still needed.
func whyNeedless(counts map[track.Standing]int, head string) string {
	switch fixed, silenced := counts[track.Fixed], counts[track.Silenced]; {
	case fixed+silenced == 0 || counts[track.Remains]+counts[track.Unknown] > 0:
		return ""
	case silenced == 0:
		return fmt.Sprintf("What it fixes is no longer found at %.12s.", head)
	case fixed == 0:
		return fmt.Sprintf("What it fixes is still there at %.12s, but an ignore comment has silenced it.", head)
	}
	return fmt.Sprintf("At %.12s an ignore comment has silenced some of what it fixes, and the rest is no longer found.", head)
}

// audited gives a marker's record the ID and paths of the audited folder. One that reaches outside it has no files.
func (p *planner) audited(r track.Record) track.Record {
	if p.State.Prefix == "" {
		return r
	}
	paths := r.Files
	r.Files = nil
	for _, path := range paths {
		file, inside := strings.CutPrefix(path, p.State.Prefix)
		if !inside {
			return track.Record{}
		}
		r.Files = append(r.Files, file)
	}
	for _, f := range slices.Concat(p.Findings, p.Unreported) {
		if track.Key(p.State.id(f)) == track.Key(r.ID) {
			r.ID = f.ID
			break
		}
	}
	return r
}
