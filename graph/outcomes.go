package graph

import (
	"sentinel/audit"
	"sentinel/ghpr"
)

// Outcomes says what became of each finding of an audit that has ended, by ID, with or without GitHub.
func (s State) Outcomes() map[string]ghpr.Outcome {
	published, decided := s.Published(), outputOf[Diagnosed](s, audit.NodeDiagnose).Outcomes
	outcomes := map[string]ghpr.Outcome{}
	for _, f := range s.Report().Findings {
		o := ghpr.Outcome{Kind: published.Kinds[f.ID], Text: f.Outcome, PR: published.About[f.ID]}
		switch {
		case o.Kind != "":
		case decided[f.ID] != "":
			o.Kind = ghpr.Withheld
		case f.Fix == nil:
			o.Kind = ghpr.NoFix
		default:
			o.Kind = ghpr.Unasked
		}
		outcomes[f.ID] = o
	}
	for _, id := range outputOf[Fixed](s, audit.NodePropose).Deferred {
		if o := outcomes[id]; o.Kind == ghpr.NoFix {
			outcomes[id] = ghpr.Outcome{Kind: ghpr.Capped, Text: o.Text}
		}
	}
	return outcomes
}

// Interrupted lists the checks of the nodes that began and did not end.
func (s State) Interrupted() (checks []audit.Check) {
	for _, c := range s {
		if !c.Done && c.Output != nil {
			checks = append(checks, c.Output.notes().Checks...)
		}
	}
	return checks
}
