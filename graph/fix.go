package graph

import (
	"context"
	"slices"

	"sentinel/audit"
	"sentinel/fixer"
	"sentinel/fixer/bump"
	"sentinel/internal/project"
	"sentinel/validate"
)

func (r *run) propose(ctx context.Context, s State) (Fixed, error) {
	settled := s.outcomes()
	findings := slices.DeleteFunc(s.findings(), func(f audit.Finding) bool { return settled[f.ID] != "" })
	if r.NoFix || len(findings) == 0 {
		out := Fixed{Notes: Notes{Outcomes: map[string]string{}}}
		for _, f := range findings {
			out.Outcomes[f.ID] = "No fix was asked for."
		}
		return out, nil
	}
	if err := r.prepare(ctx, s); err != nil {
		return Fixed{}, err
	}
	room := Room{PRs: r.Settings.MaxOpenPRs, Bumps: r.Settings.MaxOpenBumps}
	if known := outputOf[Diagnosed](s, audit.NodeDiagnose).Room; known != nil {
		room = *known
	}
	in := fixer.Input{
		Project: r.project, Findings: findings, Validator: r.validating(), Bumper: bump.New(r.Tools, r.Settings),
		Mask: r.masker, Client: r.client, Overseer: r.overseer, Room: room.PRs, BumpRoom: room.Bumps, All: r.AllFixes,
	}
	searched := make(chan struct{})
	finish := meanwhile(ctx, in, searched)
	in.Findings = r.validating().Witness(ctx, findings, r.Since != "")
	close(searched)
	audit.SortFindings(in.Findings)
	witnessed := slices.DeleteFunc(slices.Clone(in.Findings), func(f audit.Finding) bool { return f.Witness == nil })
	if len(room.Waiting) > 0 {
		in.Findings, in.Room = room.waitingLast(in.Findings), room.PRs+r.Settings.MaxOpenPRs
	}
	made := finish(fixer.Propose(ctx, in))
	return Fixed{Changes: made.Changes, Witnessed: witnessed, Suggestions: made.Suggestions, Deferred: made.Deferred, Notes: Notes{Outcomes: made.Outcomes, Traces: made.Traces}}, nil
}

// withWitnesses returns a sorted copy of the findings, with what their witnesses saw before and after the fixes.
func (s State) withWitnesses(findings []audit.Finding) []audit.Finding {
	witnessed := map[string]audit.Finding{}
	for _, f := range outputOf[Fixed](s, audit.NodePropose).Witnessed {
		f.Witness = new(*f.Witness)
		witnessed[f.ID] = f
	}
	for _, c := range outputOf[Fixed](s, audit.NodeValidate).Changes {
		for _, seen := range c.Validation.Witnessed {
			if w := witnessed[seen.Finding].Witness; w != nil {
				w.After, w.Test = seen.After, seen.Test
			}
		}
	}
	findings = append([]audit.Finding{}, findings...)
	for i := range findings {
		if f, ok := witnessed[findings[i].ID]; ok {
			findings[i] = f
		}
	}
	audit.SortFindings(findings)
	return findings
}

// waitingLast orders findings so that fixes which must wait for a release do not crowd out those that need not.
func (room Room) waitingLast(findings []audit.Finding) []audit.Finding {
	var free, held []audit.Finding
	for _, f := range findings {
		if room.Waiting[f.ID] {
			held = append(held, f)
		} else {
			free = append(free, f)
		}
	}
	return append(free, held...)
}

func (r *run) validate(ctx context.Context, s State) (Fixed, error) {
	changes := append([]audit.Change{}, outputOf[Fixed](s, audit.NodePropose).Changes...)
	if len(changes) == 0 {
		return Fixed{}, nil
	}
	if err := r.prepare(ctx, s); err != nil {
		return Fixed{}, err
	}
	out := Fixed{Changes: r.validating().Together(ctx, changes, s.findings()), Notes: Notes{Outcomes: map[string]string{}}}
	r.validating().AddTests(out.Changes)
	for _, c := range out.Changes {
		for _, id := range c.Findings {
			out.Outcomes[id] = c.Outcome()
		}
	}
	return out, nil
}

// validating returns the run's one validator, so that the baseline is measured once.
func (r *run) validating() *validate.Validator {
	if r.validator != nil {
		return r.validator
	}
	var detectors []project.Detector
	for _, d := range slices.Concat(r.detectors[audit.Security], r.detectors[audit.Quality]) {
		detectors = append(detectors, rechecker{d, r})
	}
	r.validator = validate.New(validate.Options{Project: r.project, Tools: r.Tools, Detectors: detectors, Settings: r.Settings.Validation, Mask: r.masker.Mask})
	r.closers = append(r.closers, func() { r.validator.Close() })
	return r.validator
}
